"""What an operator offers: its description as data, and the compiled form that solvers apply."""

import abc
import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from benchmark_utils.axes import SPACE, Axis
from benchmark_utils.compiler.arrays import Array, Array2D, Vector, as_vector
from benchmark_utils.compiler.component import Component
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.losses import TILE, Loss
from benchmark_utils.penalties.base import Penalty

if TYPE_CHECKING:
    from benchmark_utils.posing.folds import Fold
    from benchmark_utils.problem import Problem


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


def positive_roots(energies: Array) -> Vector:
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


class Route(NamedTuple):
    """A way to the data term: `operator` and `loss` give it, through predictions of `shape` that need not be `A x`."""

    operator: Operator
    stated_operator: Operator
    # None stands for the problem's own.
    loss: Loss | None
    shape: tuple[int, int]
    # Whether the operator's `solve_normal` accounts for the measurements' weights.
    knows_weights: bool = False
    # In passes over the data.
    set_up: float = 0.0
    product_cost: float = 1.0
    # Rounding in the loss is this much larger than its value would suggest.
    cancelling: float = 0.0


class Products(NamedTuple):
    """`A x` and `Aᵀ z` for the solvers of other libraries. Complex predictions may come as one complex row."""

    forward: Callable[[Array], Array]
    adjoint: Callable[[Array], Array]


class Design(abc.ABC):
    """The raw data that define an operator. Nothing is computed from them until `prepare`.

    A new one needs only `shape`, `output_shape` and `prepare`. The rest is what shared code asks of every kind.
    """

    # Of the kernel or image. Like `output_shape`, it may be a field, an attribute of the class, or a property.
    shape: Any
    # For solvers that are written for one kind: "convolution", "blur", "matrix", "scan", "blind scan" or "external".
    kind = ""
    # Whether the kernel or image is complex.
    is_complex = False
    # Whether the problem is the mean of the loss over the measurements, or its sum.
    is_mean = False
    # If not, there is no `A`: the model has values, gradients and proxes, and no `forward`, `adjoint` or `point`.
    is_linear = True

    @property
    @abc.abstractmethod
    def output_shape(self) -> tuple[int, int]:
        """The shape of `A x`: rows per measurement, and measurements."""

    @abc.abstractmethod
    def prepare(self, narrow: bool = False) -> Operator:
        """Build the operator. With `narrow`, `pull_back` may trade its early accuracy for speed."""

    # The unknowns, and how they are shown.

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (SPACE,) * len(self.shape)

    @property
    def is_kernel(self) -> bool:
        return self.axes[-1].kind == "tap"

    @property
    def size(self) -> int:
        """How many of the unknowns are the kernel or image. Any others, such as intercepts, are not penalised."""
        return (1 + self.is_complex) * math.prod(self.shape)

    @property
    def unknowns(self) -> int:
        return self.size

    @property
    def hides_conjugation(self) -> bool:
        """Whether a complex unknown and its conjugate give the same moduli."""
        return False

    def solution(self, x: Vector) -> dict[str, Array]:
        """What `x` means to a user: the kernel or image in its shape, and anything that goes with it."""
        return {"x": x[: self.size].view(np.complex128 if self.is_complex else np.float64).reshape(self.shape)}

    def in_view(self, x: Array) -> Array:
        """The unknowns that `solution` shows, in any precision and with no copy."""
        return x

    def entries_of(self, shown: Array) -> Vector:
        """The first `size` unknowns of a kernel or image as `solution` shows it."""
        return as_vector(shown + 0j if self.is_complex else shown)

    def comparable(self, x: Vector, other: Vector) -> tuple[Vector, Vector]:
        """As much of two solutions as the measurements can tell."""
        return x, other

    def for_report(self) -> dict[str, Any]:
        """Entries for the stored record."""
        return {}

    @property
    def notes(self) -> dict[str, Any]:
        """Entries for the problem's `Context`."""
        return {}

    def column_scales(self) -> Vector:
        """For each unknown, a positive number roughly in proportion to the length of its column."""
        return np.ones(self.unknowns)

    # Posing and solving. With `is_repeated`, the problem is about to be solved for many folds and weights.

    def centred(
        self, loss: Loss, weights: Array | None, held_out: Array | None, in_place: bool
    ) -> tuple["Design", Loss, Vector]:
        """The design and loss that solvers get, and their start, unless the dataset gives one."""
        return self, loss, np.zeros(self.unknowns)

    def folds(self, problem: "Problem", count: int, starts: Array | None, horizon: float) -> list["Fold"] | None:
        """For cross-validation. None says that the noise is independent, so any measurements can be left out."""
        return None

    def default_solver(self, problem: "Problem", is_repeated: bool = False) -> str:
        if not problem.is_convex:
            return "Homotopy"
        # ADMM's linear solve takes out whatever makes the problem badly conditioned, such as a matrix's mean.
        return "AMO" if problem.is_smooth else "ADMM" if problem.loss.is_quadratic else "APGM"

    def last_resort(self, problem: "Problem", first: str, is_repeated: bool = False) -> tuple[str, float] | None:
        """A solver that bad conditioning does not slow, should the `first` crawl, and about its cost in passes."""
        return None

    def route(self, loss: Loss, weights: Array | None, narrow: bool, horizon: float) -> Route:
        """The fastest for about `horizon` passes."""
        operator = self.prepare(narrow)
        return Route(operator, operator, None, self.output_shape)

    @property
    def may_have_large_mean(self) -> bool:
        """Whether a constant image may be seen far more strongly than any other, as through masks of zeros and ones."""
        return not (self.is_complex or self.is_kernel)

    def preconditioner(self, problem: "Problem", f: Any) -> Any:
        """A `whitening.Preconditioner` for the Hessian of the model `f`, or None."""
        return None

    # Blocks of the measurements.

    @property
    def max_blocks(self) -> int:
        return self.output_shape[1]

    @property
    def has_blocks(self) -> bool:
        """If not, a block is the whole design with weights of zero elsewhere, and costs as much as the whole."""
        return type(self).block is not Design.block

    def block(self, index: int, count: int, targets: Array2D) -> tuple["Design", Array2D]:
        """Return one of `count` blocks, with its share of `targets`."""
        raise NotImplementedError

    # For the solvers of other libraries.

    def in_numpy(self, dtype: Any) -> Products:
        """The products as an expert would write them in the precision `dtype`. Failing that, our own."""
        operator = self.prepare()

        def forward(x: Array) -> Array:
            operator.forward(x, z := np.empty(self.output_shape))
            return z

        return Products(forward, lambda z: operator.adjoint(np.ascontiguousarray(z, float)))

    @property
    def numpy_batches(self) -> int:
        """Into how many blocks they should split a pass."""
        return 1

    def numpy_threads(self) -> AbstractContextManager[None]:
        """Within it, threads go to whatever gains from them."""
        return best_threads(0, self.output_shape[1])
