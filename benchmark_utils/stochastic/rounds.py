"""The loop of SPGM and signProx. One process runs it, or every MPI rank does."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.stochastic.plan import Plan
from benchmark_utils.stochastic.sampling import Sampling

# From the uploads, one to a row, to the download.
Combine = Callable[[Array], Array]


class Rule(Protocol):
    """An update, split at the two places where it crosses the network. `key` settles ties."""

    def upload(self, gap: Vector, key: int) -> Array:
        """The message of a component that found `gap = x - P_k(x)`."""

    def combine(self, uploads: Array, size: int, key: int) -> Array:
        """The message that goes back to everyone."""

    def update(self, x: Vector, download: Array, length: float) -> Vector: ...


class Network(Protocol):
    def exchange(self, uploads: list[Array], drawn: list[int], combine: Combine) -> Array:
        """Send this process's uploads, and return the combination of everyone's."""


class InProcess:
    """Sends nothing, but counts the bits that one machine per component would send and receive."""

    def __init__(self, components: int) -> None:
        self.bits, self._components = 0, components

    def exchange(self, uploads: list[Array], drawn: list[int], combine: Combine) -> Array:
        download = combine(np.array(uploads))
        self.bits += 8 * (sum(upload.nbytes for upload in uploads) + self._components * download.nbytes)
        return download


def rounds(rule: Rule, plan: Plan, sampling: Sampling, network: Network) -> Iterator[Vector]:
    # All processes draw the same numbers, so none need be sent.
    x, generator = plan.x0, np.random.default_rng(plan.seed)
    for t in itertools.count():
        gamma, length = plan.steps.at(t)
        drawn = sorted(generator.permutation(plan.components)[: plan.batch].tolist())
        key = generator.bit_generator.random_raw() >> 2
        uploads = [rule.upload(gap, key + 1 + k) for k, gap in sampling.gaps(x, drawn, gamma, length)]
        download = network.exchange(uploads, drawn, functools.partial(rule.combine, size=x.size, key=key))
        x = rule.update(x, download, length)
        yield x
