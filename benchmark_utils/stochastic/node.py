"""What one process of a stochastic run holds, and how it reaches the others."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.model import Model
from benchmark_utils.problem import Problem
from benchmark_utils.stochastic.network import Combine, Message, Network, detached
from benchmark_utils.stochastic.steps import Steps


@dataclasses.dataclass(frozen=True)
class Agreement:
    """What all processes agree on beforehand. A round draws `batch` of the `count` blocks."""

    count: int
    batch: int
    steps: Steps
    seed: int


def smallest_block(problem: Problem) -> Problem:
    """The start, penalty and constraints of a problem, with as few of its measurements as can be."""
    return problem.block(0, problem.design.max_blocks)


class Node:
    """One process's view of a run. It holds all `blocks`, some, or, if it only combines messages, none.

    `part` is the problem or any block of it: all of them have the same start and the same prox.
    """

    def __init__(self, agreed: Agreement, part: Problem, blocks: dict[int, Problem], network: Network) -> None:
        self.count, self.batch, self.steps = agreed.count, agreed.batch, agreed.steps
        self.x0, self.reg = part.x0.copy(), part.reg
        self.blocks = {k: block.prepare() for k, block in blocks.items()}
        # All processes draw the same numbers, so none need be sent.
        self.random = np.random.default_rng(agreed.seed)
        self.network, self._part = network, part

    def draw(self) -> list[int]:
        """`batch` different blocks, at random."""
        return sorted(self.random.permutation(self.count)[: self.batch].tolist())

    def exchange(self, drawn: Iterable[int], upload: Callable[[int], Message], combine: Combine) -> Message:
        """Return `combine([upload(k) for k in drawn])` to every process, and count the bits.

        `upload(k)` runs where block `k` is held, and `combine` in one process.
        """
        drawn = list(map(operator.index, drawn))
        if not all(0 <= k < self.count for k in drawn):
            raise IndexError(f"The blocks are numbered from 0 to {self.count - 1}; got {drawn}.")
        uploads = [detached(upload(k)) for k in drawn if k in self.blocks]
        return self.network.exchange(drawn, uploads, lambda received: detached(combine(received)))

    def prox(self, v: Vector, weight: float, x: Vector) -> Vector:
        """`Model.prox`, for a step that every process takes."""
        return self._shared_model.prox(v, weight, x)

    @functools.cached_property
    def _shared_model(self) -> Model:
        # A block's own model would not do: the prox keeps a warm start, which must be the same in every process.
        return smallest_block(self._part).prepare()


class Method(Protocol):
    _seed: int

    def rounds(self, node: Node) -> Iterator[Vector]:
        """Yield `x` after each round. Every process runs this."""
