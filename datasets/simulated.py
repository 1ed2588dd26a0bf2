"""Coloured noise through a random kernel."""

import math
from typing import Any

import numpy as np
import scipy.signal

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import COUNT, between, one_of
from benchmark_utils.data.sizes import require_room_for_kernel
from benchmark_utils.data.synthesis import one_hot, predict, with_noise
from benchmark_utils.losses import Logistic, Multinomial, Squared
from benchmark_utils.operators.convolution import Convolution

CLASSES = 3


class Dataset(ProblemDataset):
    name = "simulated"
    parameters = {
        "loss": ["logistic"],
        "n_signals": [4],
        "n_samples": [5000],
        "n_channels": [1],
        "taps": [32],
        "correlation": [0.9],
        "snr_db": [10.0],
        "penalty": ["l2"],
        "reg": [1e-3],
    }
    rules = {
        "loss": one_of("squared", "logistic", "multinomial"),
        "correlation": between(-1, 1),
        "snr_db": between(-100, 300),
    } | dict.fromkeys(("n_signals", "n_samples", "n_channels", "taps"), COUNT)
    test_config = {"n_signals": 2, "n_samples": 200, "taps": 5}

    @property
    def outputs(self) -> int:
        return CLASSES if self.loss == "multinomial" else 1

    def check(self) -> None:
        sizes = {key: getattr(self, key) for key in ("n_signals", "n_samples", "n_channels", "taps")}
        cause = "simulated: " + ", ".join(f"{key}={value}" for key, value in sizes.items())
        require_room_for_kernel(self.n_signals, self.n_samples, self.n_channels, self.taps, self.outputs, cause)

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
        gain = (1.0 if self.loss == "squared" else 10 ** (self.snr_db / 20)) / np.sqrt(np.mean(z**2))
        z *= gain

        if self.loss == "squared":
            return self.pose(design, Squared(with_noise(z, self.snr_db, generator)), gain * kernel)
        if self.loss == "logistic":
            return self.pose(design, Logistic(z > generator.logistic(size=z.shape)), gain * kernel)
        labels = (z + generator.gumbel(size=z.shape)).argmax(axis=0)
        return self.pose(design, Multinomial(one_hot(labels, CLASSES)), gain * kernel)
