"""Relaxed averaged alternating reflections (Luke, 2005)."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from benchmark_utils.adapter.needs import INTENSITIES
from benchmark_utils.adapter.parameters import between
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.linalg.vectors import dot
from benchmark_utils.losses import Amplitude
from benchmark_utils.model import Model
from benchmark_utils.problem import Problem

# Larger problems keep `z` in float32, and update this many measurements at a time.
BLOCK = 2**20
# A slight pull to the last fit holds the pixels that no light reaches.
PULL = 1e-3


def raar(f: Model, blocks: Callable[[], Iterator[Model]], dtype: type, beta: float) -> Iterator[Vector]:
    """`z ← β z + β A x + (1 - 2β) P_M z`. If `m` is the least-squares fit to `P_M z`, then `x = 2 m - m_earlier`."""
    m = x = f.x0
    z: list[Array] = [block.forward(m).astype(dtype) for block in blocks()]
    rho = PULL * dot(m, f.gram_times(m)) / dot(m, m)
    while f.running:
        b = rho * m
        for block, part in zip(blocks(), z, strict=True):
            if x is not m:
                part[:] = beta * (part + block.forward(x)) + (1 - 2 * beta) * block.loss_prox(part, math.inf)
            b += block.adjoint(block.loss_prox(part, math.inf))
        earlier, m = m, f.solve_normal(b, rho, m, 1e-2)
        x = 2 * m - earlier
        yield m


class Solver(IterativeSolver):
    """Relaxed averaged alternating reflections. It ignores the penalty: judge it on snr_db or misfit."""

    name = "RAAR"
    ignores_penalty = True
    needs = (INTENSITIES,)
    test_config = {"dataset": {"name": "phase_retrieval"}}
    parameters = {"beta": [0.75]}
    rules = {"beta": between(0, 1)}

    def restate(self, problem: Problem) -> Problem:
        return problem.unpenalised(Amplitude.like(problem.loss))

    def iterate(self, f: Model) -> Iterator[Vector]:
        problem = self.restate(self.problem)
        count = min(math.ceil(problem.design.output_shape[1] / BLOCK), problem.design.max_blocks)
        normal = self.without_weights(f)
        if count == 1 or not problem.design.has_blocks:
            return raar(normal, lambda: iter([f]), float, self.beta)
        # Each block's model holds a whole object, so only one is kept at a time.
        return raar(normal, lambda: (problem.block(k, count).prepare() for k in range(count)), np.float32, self.beta)
