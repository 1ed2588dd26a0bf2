"""Coloured noise through a random kernel."""

import math
from typing import Any

import numpy as np
import scipy.signal

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import COUNT, between, one_of
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.sizes import require_room_for_kernel
from benchmark_utils.data.synthesis import one_hot, predict, with_noise
from benchmark_utils.data.trials import Trials
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Logistic, Loss, Multinomial, Poisson, Squared
from benchmark_utils.operators.convolution import Convolution

CLASSES = 3


class Dataset(ProblemDataset):
    """Learn the random kernel that filtered some coloured noise."""

    name = "simulated"
    parameters = {
        "loss": ["logistic"],
        "n_signals": [4],
        "n_samples": [5000],
        "n_channels": [1],
        "n_outputs": [1],
        "taps": [32],
        "correlation": [0.9],
        "snr_db": [10.0],
        "holdout": [0.0],
        "penalty": ["l2"],
        "reg": [1e-3],
    }
    rules = {
        "loss": one_of("squared", "poisson", "logistic", "multinomial"),
        "holdout": between(0, 1),
        "correlation": between(-1, 1),
        "snr_db": between(-100, 300),
    } | dict.fromkeys(("n_signals", "n_samples", "n_channels", "n_outputs", "taps"), COUNT)
    omitted = ("n_outputs", "holdout")
    test_config = {"n_signals": 2, "n_samples": 200, "taps": 5}

    @property
    def outputs(self) -> int:
        return CLASSES if self.loss == "multinomial" else self.n_outputs

    def check(self) -> None:
        if self.n_outputs > 1 and self.loss in ("logistic", "multinomial"):
            raise BadInput(f"simulated: n_outputs is for the squared and poisson losses, not {self.loss}.")
        sizes = {key: getattr(self, key) for key in ("n_signals", "n_samples", "n_channels", "taps")}
        cause = "simulated: " + ", ".join(f"{key}={value}" for key, value in sizes.items())
        require_room_for_kernel(self.n_signals, self.n_samples, self.n_channels, self.taps, self.outputs, cause)
        if self.holdout:
            Trials((self.n_samples,)).split(None, self.holdout)

    def get_data(self) -> dict[str, Any]:
        generator, rho = self.random_generator(), self.correlation
        innovations = generator.standard_normal((self.n_signals, self.n_channels, self.n_samples))
        innovations[..., 1:] *= math.sqrt(1 - rho**2)
        signals = scipy.signal.lfilter([1.0], [1.0, -rho], innovations)
        design = Convolution(signals, self.taps, self.n_samples, self.outputs)

        kernel = generator.standard_normal(design.shape) * np.exp(-3 * np.arange(self.taps) / self.taps)
        if self.loss == "multinomial":
            # Adding one kernel to every class changes nothing; the penalised optimum has none added.
            kernel -= kernel.mean(axis=0)
        z = predict(design, kernel)
        gain = self._deviation() / np.sqrt(np.mean(z**2))
        split = Trials((self.n_samples,) * self.n_signals).split(None, self.holdout)
        title = f"Simulated deconvolution, {self.loss} loss, {z.shape[1]:,} samples, {self.taps:,} taps"
        return self.pose(design, self._observe(gain * z, generator), gain * kernel, title=title, **split)

    def _deviation(self) -> float:
        """Of the predictions."""
        ratio = 10 ** (self.snr_db / 10)
        if self.loss == "poisson":
            # A log-normal rate's variance is `u³ - u` times its mean, which is the noise's, for `u = exp(s² / 2)`.
            return math.sqrt(2 * math.log(np.roots([1, 0, -1, -ratio]).real.max()))
        return 1.0 if self.loss == "squared" else 10 ** (self.snr_db / 20)

    def _observe(self, z: Array, generator: np.random.Generator) -> Loss:
        if self.loss == "squared":
            return Squared(with_noise(z, self.snr_db, generator))
        if self.loss == "poisson":
            return Poisson(generator.poisson(np.exp(np.minimum(z, 40))))
        if self.loss == "logistic":
            return Logistic(z > generator.logistic(size=z.shape))
        return Multinomial(one_hot((z + generator.gumbel(size=z.shape)).argmax(axis=0), CLASSES))
