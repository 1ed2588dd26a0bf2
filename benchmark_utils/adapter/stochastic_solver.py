"""What SPGM and signProx share: rounds in which each component `k` reports `x - P_k(x)`."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np

from benchmark_utils.adapter.block_solver import BlockSolver
from benchmark_utils.adapter.parameters import NON_NEGATIVE, between, one_of, optional
from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.driver.clock import Clock
from benchmark_utils.errors import BadInput
from benchmark_utils.model import Model
from benchmark_utils.problem import Problem
from benchmark_utils.spectrum import starting_curvature
from benchmark_utils.stochastic.node import Agreement, Node
from benchmark_utils.stochastic.sampling import NoiseSampling, Sampling, data_gaps, penalty_gaps
from benchmark_utils.stochastic.steps import Steps, typical_length


class StochasticSolver(BlockSolver):
    """Subclasses split their update at the two places where it crosses the network. `key` settles ties."""

    # Whether a constant step converges once nothing is random.
    settles: ClassVar[bool] = False
    parameters: ClassVar[dict[str, Any]] = {"sampling": [None], "density": [1.0], "sigma": [0.1]}
    rules = {
        "sampling": optional(one_of("penalty", "data", "noise")),
        "density": between(0, 1),
        "sigma": NON_NEGATIVE,
    }
    # The components, where they are not blocks of the data.
    _source: Sampling | None = None

    def upload(self, gap: Vector, key: int) -> Array:
        """The message of a component that found `gap = x - P_k(x)`."""
        raise NotImplementedError

    def combine(self, uploads: Array, size: int, key: int) -> Array:
        """From the uploads, one to a row, the message that goes back to everyone."""
        raise NotImplementedError

    def update(self, x: Vector, download: Array, length: float) -> Vector:
        raise NotImplementedError

    def rounds(self, node: Node) -> Iterator[Vector]:
        x, source = node.x0, self._source or functools.partial(data_gaps, node.blocks)
        for t in itertools.count():
            gamma, drawn = node.steps.at(t), node.draw()
            length, key = gamma * node.steps.slope, node.random.bit_generator.random_raw() >> 2
            uploads = [self.upload(gap, key + 1 + k) for k, gap in source(x, drawn, gamma, length)]
            # Stacking the uploads copies them, so this goes without the copies of `node.exchange`.
            download = node.network.exchange(drawn, uploads, functools.partial(self._combine_rows, x.size, key))
            x = self.update(x, download, length)
            yield x

    def _combine_rows(self, size: int, key: int, uploads: list[Array]) -> Array:
        return self.combine(np.array(uploads), size=size, key=key)

    @property
    def mode(self) -> str:
        return self.sampling or ("data" if self.n_workers > 1 or self.blocks else "penalty")

    def default_steps(self, f: Model, blocks: Iterable[Model]) -> Steps:
        first = super().default_steps(f, blocks).first if self.mode == "data" else 1 / starting_curvature(f)
        is_exact = self.sizes(self.problem)[0] == 1 and self.mode != "noise"
        return Steps(first, math.inf if self.settles and is_exact else self.plateau, typical_length(f) / first)

    def sizes(self, problem: Problem) -> tuple[int, int]:
        if self.mode == "data":
            return super().sizes(problem)
        if self.mode == "penalty":
            return problem.penalty.components, self.batch or math.ceil(problem.penalty.components / 2)
        return self.batch or 1, self.batch or 1

    def check(self) -> None:
        if self.mode != "data" and (self.n_workers > 1 or self.blocks):
            raise BadInput(f"{self.name}: n_workers and blocks split the data; sampling must be data, not {self.mode}.")
        super().check()

    def solve(self, clock: Clock) -> None:
        if self.mode == "data":
            return super().solve(clock)
        f = self.problem.prepare()
        steps = Steps(self.step) if self.step else self.default_steps(f, ())
        if self.mode == "penalty":
            self._source = functools.partial(penalty_gaps, f)
        else:
            self._source = NoiseSampling(f, self.sigma, self.density, self.random_generator().spawn(1)[0])
        self._run_here(Agreement(*self.sizes(self.problem), steps, self._seed), {}, clock)

    def counters(self) -> dict[str, float]:
        return super().counters() | (self._source.mean_residuals() if isinstance(self._source, NoiseSampling) else {})

    def reset(self) -> None:
        super().reset()
        self._source = None
