"""Vu and Raich's experiment: find the zeros and ones in strips of MNIST digits (LeCun, Cortes and Burges)."""

from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import COUNT
from benchmark_utils.data.packaged import packaged_table
from benchmark_utils.data.sizes import require_room_for_kernel
from benchmark_utils.data.synthesis import one_hot
from benchmark_utils.losses import Multinomial
from benchmark_utils.operators.convolution import Convolution

SIDE, LENGTH, SEQUENCE, NO_DIGIT = 28, 150, (0, 1, 0, 1), 2


class Dataset(ProblemDataset):
    """Learn filters that fire where a zero or a one sits in a strip of handwritten digits."""

    name = "digits"
    requirements = ["pip::mlxtend"]
    parameters = {"n_signals": [10], "penalty": ["l2"], "reg": [1e-2]}
    rules = {"n_signals": COUNT}
    test_config = {"n_signals": 1}

    def check(self) -> None:
        require_room_for_kernel(self.n_signals, LENGTH, SIDE, SIDE, 3, f"digits: n_signals={self.n_signals}")

    def get_data(self) -> dict[str, Any]:
        generator, mnist = self.random_generator(), packaged_table("mlxtend", "data/data/mnist_5k.csv.gz", ",")
        pictures = {digit: mnist[mnist[:, -1] == digit, :-1].reshape(-1, SIDE, SIDE) for digit in set(SEQUENCE)}
        strips, labels = np.zeros((self.n_signals, SIDE, LENGTH)), np.full((self.n_signals, LENGTH), NO_DIGIT)
        shift = SIDE // 2
        for strip, label in zip(strips, labels, strict=True):
            for position, digit in enumerate(SEQUENCE):
                left = SIDE * position + generator.integers(SIDE)
                strip[:, left : left + SIDE] += generator.choice(pictures[digit])
                # The one sample whose window covers exactly this digit.
                label[left + SIDE - 1 - shift] = digit
        design = Convolution((strips - strips.mean()) / strips.std(), SIDE, LENGTH, outputs=3, shift=shift)
        title = f"Finding digits in {self.n_signals} strips of MNIST"
        return self.pose(design, Multinomial(one_hot(labels, 3)), title=title, strip=design.signals[0])
