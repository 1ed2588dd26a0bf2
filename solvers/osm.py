"""Ordered subsets with momentum (Kim, Ramani and Fessler, 2015), for a blind scan."""

import itertools
import math
from collections.abc import Iterator

from benchmark_utils.adapter.needs import BLIND_SCAN, TOTAL_VARIATION
from benchmark_utils.adapter.parameters import COUNT, optional
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.methods.preconditioning import advance, preconditioned, steps_at
from benchmark_utils.model import Model
from benchmark_utils.operators.scan.subsets import usual_subsets


class Solver(IterativeSolver):
    """PAPGM with a step for each subset of the frames. The subsets merge as progress slows, so it ends as PAPGM."""

    name = "OSM"
    narrow = is_judged_by_iterates = True
    needs = (BLIND_SCAN, TOTAL_VARIATION)
    parameters = {"subsets": [None]}
    rules = {"subsets": optional(COUNT)}
    test_config = {"dataset": {"name": "ptychography", "blind": True}}

    def iterate(self, f: Model) -> Iterator[Vector]:
        problem, x, y, t = self.problem, f.x0, f.x0, 1.0
        subsets = min(self.subsets or usual_subsets(problem.design), problem.design.max_blocks)
        while subsets > 1:
            parts = [problem.block(k, subsets).prepare(narrow=True) for k in range(subsets)]
            earlier, safe = math.inf, x
            for sweep in itertools.count():
                if sweep.bit_count() < 2:
                    steps = steps_at(problem, x, subsets)
                start, total = x, 0.0
                for part in parts:
                    # Momentum piles up the differences between the subsets, so it is held down.
                    cost, x, y, t = advance(f, part, steps, x, y, min(t, 100 / subsets), 10)
                    total += cost
                if not total < 1.05 * earlier:
                    x, y, t = safe, safe, 1.0
                yield x
                if not total < 0.997 * earlier:
                    break
                earlier, safe = total, start
            subsets //= 2
        yield from preconditioned(problem, f, x)
