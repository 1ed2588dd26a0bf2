"""The method of OSM, as an expert would write it with NumPy and SciPy's FFT."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from benchmark_utils.adapter.needs import BLIND_SCAN, TOTAL_VARIATION, Need
from benchmark_utils.adapter.parameters import COUNT, SWITCH, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Clock
from benchmark_utils.methods.preconditioning import steps_at
from benchmark_utils.operators.scan.subsets import usual_subsets
from benchmark_utils.peers.blind import NumpyBlind
from benchmark_utils.peers.fista import look_ahead
from benchmark_utils.peers.penalties import NumpyPenalty, has_numpy_form
from benchmark_utils.peers.solver import PeerSolver


class Solver(PeerSolver):
    """Preconditioned FISTA on object, probe and positions together, on ordered subsets, in NumPy and complex64."""

    name = "numpy-joint"
    is_judged_by_iterates = True
    needs = (BLIND_SCAN, TOTAL_VARIATION, Need("square pixels", has_numpy_form))
    parameters = {"subsets": [None], "inner": [2], "whole_pixels": [False]}
    rules = {"subsets": optional(COUNT), "inner": COUNT, "whole_pixels": SWITCH}
    test_config = {"dataset": {"name": "ptychography", "blind": True}}

    def minimise(self, clock: Clock) -> Iterator[Array]:
        problem, design = self.problem, self.design
        f, penalty = NumpyBlind(problem, self.whole_pixels), NumpyPenalty(problem)
        subsets = min(self.subsets or usual_subsets(design), design.max_blocks)
        x = y = safe = problem.x0.astype(np.float32)
        t, earlier, age, caution = 1.0, math.inf, 0, 1.0
        for count in itertools.count():
            if age.bit_count() < 2 or age % 25 == 0:
                steps = steps_at(problem, x.astype(float), subsets, caution).each.astype(np.float32)
                weights = problem.reg * steps[: design.size : 2].reshape(design.shape)
            start, total = x, 0.0
            for frames in np.array_split(np.arange(design.max_blocks), subsets):
                cost, gradient = f.data_term(y, frames)
                new, total = (
                    penalty.prox(y - subsets * steps * gradient, weights, self.inner + count // 8),
                    total + cost,
                )
                (y, t), x = look_ahead(new, x, y, min(t, 100 / subsets) if subsets > 1 else t), new
            problem.ledger[0] += 2
            if not total < (1.05 if subsets > 1 else 2) * earlier:
                x, y, t, age, caution = safe, safe, 1.0, -1, caution if subsets > 1 else 1.5 * caution
            yield x
            if subsets > 1 and not total < 0.997 * earlier:
                subsets, age, total, start = subsets // 2, -1, math.inf, x
            earlier, safe, age = total, start, age + 1
