"""The user's recordings: learn the kernel from `inputs` to `targets`."""

import functools
from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.loading import make_solver
from benchmark_utils.adapter.parameters import (
    COUNT,
    INTEGER,
    POSITIVE,
    SOURCE,
    SWITCH,
    between,
    integer,
    one_of,
    optional,
)
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe
from benchmark_utils.data.containers import column_names
from benchmark_utils.data.recordings import Recording, read_recording
from benchmark_utils.data.sizes import require_room_for_kernel
from benchmark_utils.data.synthesis import one_hot
from benchmark_utils.data.trials import Trials, Window
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Logistic, Loss, Multinomial, Poisson, Squared
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.posing.validation import cross_validate


class Dataset(ProblemDataset):
    """Learn the kernel that turns the recorded inputs into the recorded targets."""

    name = "signals"
    parameters = {
        "inputs": [None],
        "targets": [None],
        "weights": [None],
        "trials": [None],
        "taps": [32],
        "shift": [0],
        "edges": ["drop"],
        "holdout": [0.0],
        "loss": ["squared"],
        "intercept": [True],
        "rate": [None],
        "penalty": ["l2"],
        "reg": [None],
        "folds": [5],
    }
    rules = {
        "taps": COUNT,
        "shift": INTEGER,
        "folds": integer(2),
        "edges": one_of("drop", "zero"),
        "holdout": between(0, 1),
        "loss": one_of("squared", "poisson", "logistic", "multinomial"),
        "intercept": SWITCH,
        "rate": optional(POSITIVE),
    } | dict.fromkeys(("inputs", "targets", "weights", "trials"), optional(SOURCE))
    omitted = ("weights", "trials", "holdout", "rate", "folds")
    owns_targets = True

    def check(self) -> None:
        _ = self._statement

    def get_data(self) -> dict[str, Any]:
        statement = self._statement
        # Posing changes the targets in place, so they serve once.
        del self._statement
        return self.pose(**statement) if statement else {"problem": None}

    @functools.cached_property
    def _statement(self) -> dict[str, Any]:
        """The arguments of `pose`."""
        if self.inputs is None and self.targets is None:
            return {}
        if self.inputs is None or self.targets is None:
            raise BadInput("signals: name a file for both inputs and targets.")
        has_labels, name = self.loss in ("logistic", "multinomial"), describe(self.inputs, "inputs")
        recording = read_recording(self.inputs, self.targets, self.weights, self.trials, has_labels)
        classes, targets = self._label(recording) if has_labels else (0, recording.targets)
        outputs, channels = classes if self.loss == "multinomial" else targets.shape[1], recording.inputs.shape[1]

        window = Window(self.taps, self.shift, self.edges == "drop")
        trials = Trials(recording.lengths, window.gap)
        cause = f"{name} with taps={self.taps} and {outputs} outputs"
        require_room_for_kernel(
            *trials.shape, channels, self.taps, outputs, cause, self.folds if self.reg is None else 0
        )
        split = trials.split(self._weights(recording, trials, window), self.holdout)
        loss = self._loss(trials.lay_out(targets), split, classes)
        signals = trials.lay_out(recording.inputs, by_signal=True)
        design = Convolution(signals, self.taps, trials.shape[1], outputs, self.shift, self.intercept)
        return split | {
            "design": design,
            "loss": loss,
            "default_reg": lambda problem: cross_validate(problem, make_solver, self.folds, trials.starts()),
            "title": f"A kernel of {self.taps:,} taps from {name} to {describe(self.targets, 'targets')}",
            "rate": self.rate or recording.rate,
            "channels": column_names(self.inputs),
            "drops_edges": window.drops_edges,
            "has_output_axis": recording.has_output_axis,
        }

    def _weights(self, recording: Recording, trials: Trials, window: Window) -> Array:
        weights = trials.has_window(window, recording.is_missing) * (
            1.0 if recording.weights is None else recording.weights
        )
        if not weights.any():
            raise BadInput(
                f"signals: no sample to fit has its whole window recorded (taps={self.taps}, shift={self.shift}, "
                f"at most {max(trials.lengths)} samples a signal). Use fewer taps"
                + (", or edges=zero." if recording.is_missing is None else ", or fill the gaps in the inputs.")
            )
        return weights

    def _loss(self, targets: Array, split: dict[str, Array], classes: int) -> Loss:
        name = describe(self.targets, "targets")
        # Done here, this spares `pose` a copy.
        targets[:, np.sum(list(split.values()), axis=0) == 0] = 0
        if self.loss == "squared":
            return Squared(targets)
        fitted = targets[:, split["weights"] > 0]
        if self.loss == "poisson":
            if (least := targets.min()) < 0:
                raise BadInput(f"{name} has a negative count, {least:g}; loss=poisson needs counts.")
            if self.intercept and not fitted.any(axis=1).all():
                raise BadInput(
                    f"{name}: column {fitted.any(axis=1).argmin() + 1} has no count among the fitted samples."
                )
            return Poisson(targets)
        if fitted.min() == fitted.max():
            raise BadInput(f"{name} has a single class among the fitted samples; loss={self.loss} needs two.")
        return Logistic(targets) if self.loss == "logistic" else Multinomial(one_hot(targets, classes))

    def _label(self, recording: Recording) -> tuple[int, Array]:
        """The number of classes, and each sample's position among them in sorted order."""
        y, name = recording.targets, describe(self.targets, "targets")
        if y.shape[1] > 1:
            raise BadInput(f"{name} has {y.shape[1]} columns; loss={self.loss} needs one column of labels.")
        classes = np.unique(y if recording.weights is None else y[recording.weights > 0])
        if len(classes) == 1:
            raise BadInput(f"{name} has a single class, {classes[0]}; loss={self.loss} needs at least two.")
        if len(classes) > max(20, len(y) // 4):
            raise BadInput(f"{name} has {len(classes)} different values, too many to be labels. Use loss=squared.")
        if self.loss == "logistic" and len(classes) > 2:
            raise BadInput(f"{name} has {len(classes)} classes; loss=logistic needs two. Use multinomial or squared.")
        return len(classes), np.searchsorted(classes, y)
