"""What an operator offers: its description as data, and the compiled form that solvers apply."""

import abc
import math

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.component import Component
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.losses import TILE, Loss
from benchmark_utils.penalties.base import Penalty


@jit
def _evaluate_part(part: int, parts: int, loss: Loss, z: Array2D, slope: Array2D, costs: Vector) -> None:
    first, last = share(z.shape[1], part, parts)
    total = 0.0
    for lo in range(first, last, TILE):
        total += loss.evaluate(z, slope, lo, min(lo + TILE, last))
    costs[part] = total


@jit
def total_loss(loss: Loss, z: Array2D, slope: Array2D) -> float:
    """Sum the loss over all measurements, and write its derivative into `slope`."""
    costs = np.empty(count_parts(float(z.size), z.shape[1]))
    spread(_evaluate_part, costs.size, (loss, z, slope, costs))
    return costs.sum()


@jit
def stencil_of(penalty: Penalty, unknowns: int) -> Vector:
    """The first column of `KᵀK`."""
    impulse = np.zeros(unknowns)
    impulse[0] = 1.0
    return penalty.K_adjoint(penalty.K(impulse))


def positive_roots(energies: Vector) -> Vector:
    """A column of zeros has no scale, so it takes the largest."""
    return np.sqrt(np.where(energies > 0, energies, energies.max() or 1.0))


class Operator(Component):
    """A linear map from the unknowns to the predictions, ready to apply."""

    # Whether `pull_back` trades accuracy for speed, by what it remembers of earlier calls.
    is_narrow = False

    def forward(self, x: Vector, z: Array2D) -> None:
        """Write `A x` into `z`."""
        raise NotImplementedError

    def adjoint(self, z: Array2D) -> Vector:
        """Return `Aᵀ z`."""
        raise NotImplementedError

    def cost(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> float:
        """Return `loss(A x)`. Here and below, `z` and `slope` are room to work in."""
        self.forward(x, z)
        return total_loss(loss, z, slope)

    def pull_back(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> tuple[float, Vector]:
        """Return `loss(A x)` and its gradient in `x`."""
        return self.cost(loss, x, z, slope), self.adjoint(slope)

    def gram_times(self, loss: Loss, v: Vector, z: Array2D) -> Vector:
        """Return `AᵀA v`, with the weights of `loss` between the two."""
        self.forward(v, z)
        loss.weigh(z)
        return self.adjoint(z)

    def solve_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        """Solve `(AᵀA + rho KᵀK) x = b`, where `KᵀK` is a stencil. An operator with no fast way returns no entries."""
        return np.empty(0)

    def precondition_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        """Where `solve_normal` has no answer, any positive multiple of a rough one."""
        return b


class Design(abc.ABC):
    """The raw data that define an operator. Nothing is computed from them until `prepare`."""

    # Whether the kernel or image is complex.
    is_complex = False
    # Whether the problem is the mean of the loss over the measurements, or its sum.
    is_mean = False
    # Whether a complex unknown and its conjugate give the same moduli.
    hides_conjugation = False

    @property
    @abc.abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The shape of the kernel or image."""

    @property
    @abc.abstractmethod
    def output_shape(self) -> tuple[int, int]:
        """The shape of `A x`: rows per measurement, and measurements."""

    @property
    def size(self) -> int:
        """How many of the unknowns are the kernel or image. Any others are intercepts."""
        return (1 + self.is_complex) * math.prod(self.shape)

    @property
    def unknowns(self) -> int:
        return self.size

    def solution(self, x: Vector) -> dict[str, Array]:
        """What `x` means to a user: the kernel or image in its shape, and anything that goes with it."""
        return {"x": x[: self.size].view(np.complex128 if self.is_complex else np.float64).reshape(self.shape)}

    def column_scales(self) -> Vector:
        """For each unknown, a positive number roughly in proportion to the length of its column."""
        return np.ones(self.unknowns)

    @property
    def max_blocks(self) -> int:
        """Into how many blocks the measurements can be split."""
        return self.output_shape[1]

    @abc.abstractmethod
    def prepare(self, narrow: bool = False) -> Operator:
        """Build the operator. With `narrow`, `pull_back` may trade its early accuracy for speed."""

    @abc.abstractmethod
    def block(self, index: int, count: int, targets: Array2D) -> tuple["Design", Array2D]:
        """Return one of `count` blocks of the measurements, with its share of `targets`."""
