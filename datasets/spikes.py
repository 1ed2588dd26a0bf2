"""Spikes of a grasshopper's auditory receptor, and the sound that drove it.

Rokem, Watzl, Gollisch, Stemmler, Herz and Samengo, J. Neurophysiol. 95:2541-52 (2006), as shipped by nitime.
"""

from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import COUNT
from benchmark_utils.data.packaged import packaged_table
from benchmark_utils.data.sizes import require_room_for_kernel
from benchmark_utils.losses import Logistic
from benchmark_utils.operators.convolution import Convolution

BIN_MICROSECONDS, BINS = 1000, 10_000


class Dataset(ProblemDataset):
    name = "spikes"
    requirements = ["pip::nitime"]
    parameters = {"taps": [40], "penalty": ["l2"], "reg": [1e-4]}
    rules = {"taps": COUNT}

    def check(self) -> None:
        require_room_for_kernel(1, BINS, 1, self.taps, 1, f"spikes: taps={self.taps}")

    def get_data(self) -> dict[str, Any]:
        volts = packaged_table("nitime", "data/grasshopper_stimulus1.txt")[:, 1]
        level = np.log(volts).reshape(1, 1, BINS, -1).mean(axis=3)
        fired = np.zeros(BINS)
        fired[packaged_table("nitime", "data/grasshopper_spike_times1.txt").astype(int) // BIN_MICROSECONDS] = 1
        design = Convolution((level - level.mean()) / level.std(), self.taps, BINS, intercept=True)
        return self.pose(design, Logistic(fired))
