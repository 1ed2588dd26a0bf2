"""The base class of solvers that work on blocks of the measurements, in one process or over MPI."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np

from benchmark_utils.adapter.parameters import COUNT, POSITIVE, one_of, optional
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.distributed.launcher import describe_hosts, launcher
from benchmark_utils.distributed.team import Team
from benchmark_utils.driver.clock import Clock
from benchmark_utils.errors import BadInput
from benchmark_utils.model import Model
from benchmark_utils.problem import Problem
from benchmark_utils.spectrum import starting_curvature
from benchmark_utils.stochastic.network import Hub
from benchmark_utils.stochastic.node import Agreement, Node
from benchmark_utils.stochastic.steps import Steps


class BlockSolver(IterativeSolver):
    """Subclasses write `rounds`. Their default step stays near its first value for `plateau` rounds."""

    plateau: ClassVar[float] = math.inf
    default_blocks: ClassVar[int] = 4
    parameters: ClassVar[dict[str, Any]] = {
        "batch": [None],
        "blocks": [None],
        "step": [None],
        "n_workers": [1],
        "precision": [64],
    }
    rules = {
        "batch": optional(COUNT),
        "blocks": optional(COUNT),
        "step": optional(POSITIVE),
        "n_workers": COUNT,
        "precision": one_of(32, 64),
    }
    _network: Hub | Team | None = None

    def rounds(self, node: Node) -> Iterator[Vector]:
        """Yield `x` after each round. Every process runs this, and knows the problem only through `node`."""
        raise NotImplementedError

    def default_steps(self, f: Model, blocks: Iterable[Model]) -> Steps:
        """The steps when no `step` is given, from the whole problem or from its blocks. This runs once."""
        count, batch = self.sizes(self.problem)
        # A round that sees only a share of the data can meet a curvature that many times larger.
        return Steps(batch / count / starting_curvature(f), self.plateau)

    def as_floats(self, values: Array | float) -> Array:
        """`values` in the precision that is sent."""
        return np.asarray(values, f"float{self.precision}")

    def sizes(self, problem: Problem) -> tuple[int, int]:
        """The number of blocks, and how many of them a round draws."""
        usual = self.n_workers if self.n_workers > 1 else min(self.default_blocks, problem.design.max_blocks)
        count = self.blocks or usual
        return count, self.batch or count

    def check(self) -> None:
        if self.blocks and self.blocks < self.n_workers:
            raise BadInput(f"{self.name}: blocks must be at least n_workers ({self.n_workers}); got {self.blocks}.")
        if self.n_workers > 1:
            launcher(self.n_workers)

    def skip(self, problem: Problem) -> tuple[bool, str | None]:
        count, batch = self.sizes(problem)
        if (self.blocks or self.n_workers) > problem.design.max_blocks:
            return True, f"these measurements split into at most {problem.design.max_blocks} blocks"
        return (True, f"batch exceeds the {count} components") if batch > count else super().skip(problem)

    def solve(self, clock: Clock) -> None:
        count, batch = self.sizes(self.problem)

        def block(k: int) -> Problem:
            with clock.paused():
                return self.problem.block(k, count)

        models = (block(k).prepare() for k in range(count))
        steps = Steps(self.step) if self.step else self.default_steps(self.problem.prepare(), models)
        agreed = Agreement(count, batch, steps, self._seed)
        # The rehearsal compiles in this process, for the ranks to load.
        if self.n_workers > 1 and not clock.is_rehearsal:
            self._network = Team(self.n_workers)
            self._network.run(self, agreed, self.problem, clock)
        else:
            self._run_here(agreed, {k: block(k) for k in range(count)}, clock)

    def _run_here(self, agreed: Agreement, blocks: dict[int, Problem], clock: Clock) -> None:
        self._network = Hub(agreed.count)
        all(map(clock.tick, self.rounds(Node(agreed, self.problem, blocks, self._network))))

    def counters(self) -> dict[str, float]:
        return super().counters() | {"bits": self._network.bits if self._network else 0.0}

    def reset(self) -> None:
        super().reset()
        self._network = None

    def _get_state(self) -> dict[str, Any]:
        """Times on other hosts are other results."""
        return {"hosts": describe_hosts()} if self.n_workers > 1 else {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pass
