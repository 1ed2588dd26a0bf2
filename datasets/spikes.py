"""Spikes of a grasshopper's auditory receptor, and the sound that drove it.

Rokem, Watzl, Gollisch, Stemmler, Herz and Samengo, J. Neurophysiol. 95:2541-52 (2006), as shipped by nitime.
"""

from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import COUNT, between, one_of
from benchmark_utils.data.packaged import packaged_table
from benchmark_utils.data.sizes import require_room_for_kernel
from benchmark_utils.data.trials import Trials
from benchmark_utils.losses import Logistic, Poisson
from benchmark_utils.operators.convolution import Convolution

BIN_MICROSECONDS, BINS = 1000, 10_000


class Dataset(ProblemDataset):
    """Learn the filter that predicts an auditory neuron's spikes from the sound it heard."""

    name = "spikes"
    requirements = ["pip::nitime"]
    parameters = {"taps": [40], "loss": ["logistic"], "holdout": [0.0], "penalty": ["l2"], "reg": [1e-4]}
    rules = {"taps": COUNT, "loss": one_of("logistic", "poisson"), "holdout": between(0, 1)}
    omitted = ("loss", "holdout")

    def check(self) -> None:
        require_room_for_kernel(1, BINS, 1, self.taps, 1, f"spikes: taps={self.taps}")
        Trials((BINS,)).split(None, self.holdout)

    def get_data(self) -> dict[str, Any]:
        volts = packaged_table("nitime", "data/grasshopper_stimulus1.txt")[:, 1]
        level = np.log(volts).reshape(1, 1, BINS, -1).mean(axis=3)
        times = packaged_table("nitime", "data/grasshopper_spike_times1.txt").astype(int)
        counts = np.bincount(times // BIN_MICROSECONDS, minlength=BINS)
        design = Convolution((level - level.mean()) / level.std(), self.taps, BINS, intercept=True)
        loss = Poisson(counts) if self.loss == "poisson" else Logistic(counts > 0)
        title = f"A grasshopper's spikes from the sound, {self.loss} loss, {self.taps} taps"
        return self.pose(
            design, loss, title=title, rate=1e6 / BIN_MICROSECONDS, **Trials((BINS,)).split(None, self.holdout)
        )
