"""The user's recordings: learn the kernel from `inputs` to `targets`."""

from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import COUNT, INTEGER, SWITCH, TEXT, one_of, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import read_array
from benchmark_utils.data.sizes import require_room_for_kernel
from benchmark_utils.data.synthesis import one_hot
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Logistic, Multinomial, Squared
from benchmark_utils.operators.convolution import Convolution


class Dataset(ProblemDataset):
    name = "signals"
    parameters = {
        "inputs": [None],
        "targets": [None],
        "taps": [32],
        "shift": [0],
        "loss": ["squared"],
        "intercept": [False],
        "penalty": ["l2"],
        "reg": [1e-3],
    }
    rules = {
        "inputs": optional(TEXT),
        "targets": optional(TEXT),
        "taps": COUNT,
        "shift": INTEGER,
        "loss": one_of("squared", "logistic", "multinomial"),
        "intercept": SWITCH,
    }

    def check(self) -> None:
        self.get_data()

    def get_data(self) -> dict[str, Any]:
        if self.inputs is None and self.targets is None:
            return {"problem": None}
        if self.inputs is None or self.targets is None:
            raise BadInput("signals: name a file for both inputs and targets.")
        inputs, targets = read_array(self.inputs), read_array(self.targets, as_labels=self.loss != "squared")
        if inputs.rate and targets.rate and inputs.rate != targets.rate:
            raise BadInput(f"{self.inputs} is sampled at {inputs.rate} Hz, but {self.targets} at {targets.rate} Hz.")
        x = self._shape_inputs(inputs.values)
        y = self._shape_targets(targets.values, x.shape, inputs.values.shape)
        classes, labels = (np.empty(0), y) if self.loss == "squared" else self._label(y)
        outputs = len(classes) if self.loss == "multinomial" else y.shape[1]
        cause = f"{self.inputs} with taps={self.taps} and {outputs} outputs"
        require_room_for_kernel(x.shape[0], x.shape[1], x.shape[2], self.taps, outputs, cause)

        signals = np.ascontiguousarray(x.transpose(0, 2, 1))
        design = Convolution(signals, self.taps, x.shape[1], outputs, self.shift, self.intercept)
        if self.loss == "multinomial":
            return self.pose(design, Multinomial(one_hot(labels, outputs)))
        return self.pose(design, (Squared if self.loss == "squared" else Logistic)(labels.T))

    def _shape_inputs(self, x: Array) -> Array:
        """To (signals, samples, channels)."""
        if x.ndim > 3:
            raise BadInput(f"{self.inputs} has shape {x.shape}; inputs are at most (signals, samples, channels).")
        if x.ndim == 3:
            return x
        if x.size == max(x.shape):
            return x.reshape(1, -1, 1)
        if x.shape[1] > x.shape[0]:
            raise BadInput(
                f"{self.inputs} has shape {x.shape} and looks transposed: rows must be samples, and columns channels. "
                "For several signals, or more channels than samples, save it as (signals, samples, channels)."
            )
        return x[None]

    def _shape_targets(self, y: Array, shape: tuple[int, ...], given: tuple[int, ...]) -> Array:
        """To a row per sample and a column per output."""
        signals, samples, channels = shape
        leading = [(signals, samples)] + [(samples,)] * (signals == 1)
        if any(y.shape[: len(axes)] == axes and y.ndim <= len(axes) + 1 for axes in leading):
            return y.reshape(signals * samples, -1)
        is_transposed = samples in y.shape or (channels > 1 and channels in y.shape)
        raise BadInput(
            f"{self.inputs} has shape {given}, that is {samples} samples a signal, "
            f"but {self.targets} has shape {y.shape}: "
            + ("one of them looks transposed." if is_transposed and y.ndim > 1 else "the lengths must match.")
        )

    def _label(self, y: Array) -> tuple[Array, Array]:
        """The classes in sorted order, and each sample's position among them."""
        if y.shape[1] > 1:
            raise BadInput(f"{self.targets} has {y.shape[1]} columns; loss={self.loss} needs one column of labels.")
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) == 1:
            raise BadInput(f"{self.targets} has a single class, {classes[0]}; loss={self.loss} needs at least two.")
        if len(classes) > max(20, len(y) // 4):
            raise BadInput(
                f"{self.targets} has {len(classes)} different values, too many to be labels. Use loss=squared."
            )
        if self.loss == "logistic" and len(classes) > 2:
            raise BadInput(
                f"{self.targets} has {len(classes)} classes; loss=logistic needs two. Use multinomial or squared."
            )
        return classes, labels.reshape(-1, 1)
