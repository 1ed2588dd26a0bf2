"""The function that a solver minimises, callable from Python and from compiled code alike."""

import inspect
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmark_utils.compiler import pages
from benchmark_utils.compiler.arrays import Array2D, Vector
from benchmark_utils.compiler.component import Component
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.threads import count_parts, spread
from benchmark_utils.errors import WrongSize
from benchmark_utils.linalg.conjugate_gradients import conjugate_gradients
from benchmark_utils.linalg.vectors import (
    assign,
    combination,
    dot,
    largest_magnitude,
    norm,
    scaled,
    squared_distance,
    sum_of_rows,
)
from benchmark_utils.losses import Loss
from benchmark_utils.operators.base import Operator, total_loss
from benchmark_utils.operators.predictions import (
    Direction,
    Point,
    curvatures_part,
    curve_part,
    probe_part,
    prox_part,
    take_step,
    take_step_part,
)
from benchmark_utils.penalties.base import Accuracy, Penalty

# Values this close, relatively, cannot be told apart with confidence.
NOISE = 1e-11
# A gradient this much smaller than the first is rounding. To follow it would move `x` where `f` is flat.
ROUNDING = 1e-14


@jit
def _check(size: int, needed: int) -> None:
    if size != needed:
        raise WrongSize(size, needed)


@jit
def _through_K(f: Any, v: Vector) -> Vector:
    return f.penalty.K_adjoint(f.penalty.K(v))


@jit
def _normal_times(system: tuple[Any, float], v: Vector) -> Vector:
    f, rho = system
    return combination(1.0, f.gram_times(v), rho, _through_K(f, v))


@jit
def _roughly_solved(system: tuple[Any, float], v: Vector) -> Vector:
    f, rho = system
    return f.operator.precondition_normal(f.penalty, v, rho / f.weight) if f.solves_directly else v


class Model(Component):
    """`f(x) = d(x) + reg * penalty(x)`, where the data term is `d(x) = weight * loss(A x)`.

    Methods that take a `Point` or a `Direction` need a smooth `f`.
    """

    # Turns false when the run is over. A compiled generator must then return, or its memory is never freed.
    running: bool = True
    # What it remembers of earlier calls.
    K_entries: int = 0
    first_slope: float = 0.0
    solved: Vector = np.empty(0)
    solved_product: Vector = np.empty(0)
    # A pair that gives `d` fastest. Its "predictions" need not be `A x`: see `Route`.
    operator: Operator
    loss: Loss
    # What one of its products costs, in passes over the data, and the size of the terms that cancel in `f`.
    product_cost: float
    cancelling: float
    # The pair as the problem states it, and the shape of `A x`.
    stated_operator: Operator
    stated_loss: Loss
    output_shape: tuple[int, int]
    # Whether the operator may solve the normal equations its own way.
    solves_directly: bool
    penalty: Penalty
    weight: float
    reg: float
    x0: Vector
    # The problem's count of passes, and the share of its data that this model covers.
    ledger: Vector
    share: float
    # Work space.
    z: Array2D
    slope: Array2D
    dual: Vector

    def stop(self) -> None:
        self.running = False

    def spend(self, passes: float) -> None:
        self.ledger[0] += self.share * self.product_cost * passes

    def value(self, x: Vector) -> float:
        _check(x.size, self.x0.size)
        self.spend(1.0)
        return self.weight * self.operator.cost(self.loss, x, self.z, self.slope) + self.reg * self.penalty.value(x)

    def data_term(self, x: Vector) -> tuple[float, Vector]:
        """`d(x)` and its gradient."""
        _check(x.size, self.x0.size)
        cost, gradient = self.operator.pull_back(self.loss, x, self.z, self.slope)
        self.spend(2.0)
        return self.weight * cost, gradient if self.weight == 1.0 else scaled(self.weight, gradient)

    def gradient(self, x: Vector) -> Vector:
        """The gradient of a smooth `f`."""
        return combination(1.0, self.data_term(x)[1], self.reg, self.penalty.gradient(x))

    def prox(self, v: Vector, weight: float, x: Vector) -> Vector:
        """The prox of `weight * penalty` at `v`, a gradient step away from `x`.

        An iterative prox starts from its last dual, and is the more accurate the closer it lands to `x`.
        """
        _check(v.size, self.x0.size)
        _check(x.size, self.x0.size)
        return self.penalty.prox(v, weight, Accuracy(x, 0.2, 400), self.dual)

    def first_step(self, x: Vector, gradient: Vector) -> float:
        """The inverse of the data term's curvature along its gradient at `x`, from one short trial step."""
        _check(x.size, self.x0.size)
        _check(gradient.size, self.x0.size)
        length, reach = norm(gradient), norm(x)
        if length == 0.0:
            return 1.0 / (norm(self.gram_times(np.full(x.size, x.size**-0.5))) or 1.0)
        if reach == 0.0:
            return 1.0 / norm(self.gram_times(scaled(1.0 / length, gradient)))
        # A trial may leave the loss's domain.
        for way in (0.01 * reach, 1e-5 * reach, 1e-8 * reach):
            cost, other = self.data_term(combination(1.0, x, -way / length, gradient))
            if cost < math.inf:
                break
        return way / math.sqrt(squared_distance(other, gradient))

    def gram_times(self, v: Vector) -> Vector:
        """`weight * AᵀA v`, with the measurements' weights between the two."""
        _check(v.size, self.x0.size)
        self.spend(2.0)
        return scaled(self.weight, self.operator.gram_times(self.loss, v, self.z))

    def forward(self, x: Vector) -> Vector:
        """`A x`, flattened."""
        _check(x.size, self.x0.size)
        z = pages.empty(self.output_shape)
        self.stated_operator.forward(x, z)
        self.ledger[0] += self.share
        return z.reshape(-1)

    def adjoint(self, z: Vector) -> Vector:
        _check(z.size, self.output_shape[0] * self.output_shape[1])
        self.ledger[0] += self.share
        return self.stated_operator.adjoint(z.reshape(self.output_shape))

    def loss_prox(self, z: Vector, step: float) -> Vector:
        """The prox of `step * weight * loss` at the predictions `z`, for a loss that has one."""
        shape = self.output_shape
        _check(z.size, shape[0] * shape[1])
        result, parts = pages.empty(shape), count_parts(2.0 * z.size, shape[1])
        spread(prox_part, parts, (self.stated_loss, z.reshape(shape), step * self.weight, result, pages.empty(shape)))
        return result.reshape(-1)

    def K(self, x: Vector) -> Vector:
        """The inner part of `penalty(x) = g(K x)`."""
        _check(x.size, self.x0.size)
        return self.penalty.K(x)

    def K_adjoint(self, u: Vector) -> Vector:
        _check(u.size, self.K_size())
        return self.penalty.K_adjoint(u)

    def K_norm(self) -> float:
        return self.penalty.K_norm()

    def K_size(self) -> int:
        """How many entries `K x` has."""
        self.K_entries = self.K_entries or self.penalty.K(self.x0).size
        return self.K_entries

    def outer_prox(self, u: Vector, weight: float) -> Vector:
        """The prox of `weight * g` at `u`."""
        _check(u.size, self.K_size())
        return self.penalty.outer_prox(u, weight)

    def solve_normal(self, b: Vector, rho: float, guess: Vector, tolerance: float) -> Vector:
        """Solve `gram_times(x) + rho KᵀK x = b`: exactly, or until the residual of `guess` falls by `tolerance`."""
        _check(b.size, self.x0.size)
        _check(guess.size, self.x0.size)
        if self.solves_directly:
            x = self.operator.solve_normal(self.penalty, b, rho / self.weight)
            if x.size:
                self.spend(1.0)
                return x if self.weight == 1.0 else scaled(1.0 / self.weight, x)
        # Splitting methods start from the last answer, whose product follows from the residuals.
        if not self.solved.size or squared_distance(guess, self.solved):
            self.solved = guess.copy()
            self.solved_product = self.gram_times(guess) if norm(guess) else np.zeros(b.size)
        x, product, residual = self.solved, self.solved_product, np.empty(b.size)
        penalised = _through_K(self, x)
        for i in range(b.size):
            residual[i] = b[i] - product[i] - rho * penalised[i]
        start = residual.copy()
        change = conjugate_gradients(_normal_times, _roughly_solved, (self, rho), residual, tolerance)
        penalised = _through_K(self, change)
        for i in range(b.size):
            x[i], product[i] = x[i] + change[i], product[i] + (start[i] - residual[i] - rho * penalised[i])
        return x.copy()

    def point(self, x: Vector) -> Point:
        _check(x.size, self.x0.size)
        z, slope = pages.zeros(self.z.shape), pages.empty(self.z.shape)
        if largest_magnitude(x) != 0.0:
            self.operator.forward(x, z)
            self.spend(1.0)
        return Point(x, z, slope, self.weight * total_loss(self.loss, z, slope) + self.reg * self.penalty.value(x))

    def direction(self) -> Direction:
        """A direction that is zero until `aim` or `move` writes to it."""
        return Direction(pages.zeros(self.x0.size), pages.zeros(self.z.shape))

    def aim(self, direction: Direction, x: Vector) -> None:
        _check(x.size, self.x0.size)
        assign(direction.x, x)
        self.operator.forward(x, direction.z)
        self.spend(1.0)

    def gradient_at(self, w: Point) -> Vector:
        self.spend(1.0)
        g = combination(self.weight, self.operator.adjoint(w.slope), self.reg, self.penalty.gradient(w.x))
        length = norm(g)
        self.first_slope = self.first_slope or length
        return np.zeros(g.size) if length <= ROUNDING * self.first_slope else g

    def data_hessian_times(self, w: Point, v: Vector) -> Vector:
        """The Hessian of `d` at `w` times `v`. This needs no smooth penalty."""
        _check(v.size, self.x0.size)
        self.operator.forward(v, self.z)
        spread(curve_part, len(self.partial_sums()), (self.loss, w, self.z))
        self.spend(2.0)
        return scaled(self.weight, self.operator.adjoint(self.z))

    def hessian_times(self, w: Point, v: Vector) -> Vector:
        return combination(1.0, self.data_hessian_times(w, v), self.reg, self.penalty.curve(w.x, v))

    def curvatures(self, w: Point, p: Direction, q: Direction) -> tuple[float, float, float]:
        """`pᵀHp`, `pᵀHq` and `qᵀHq`, where `H` is the Hessian at `w`."""
        sums = self.partial_sums()
        spread(curvatures_part, len(sums), (self.loss, w, p.z, q.z, sums))
        data, curved_p, curved_q = sum_of_rows(sums), self.penalty.curve(w.x, p.x), self.penalty.curve(w.x, q.x)
        return (
            self.weight * data[0] + self.reg * dot(p.x, curved_p),
            self.weight * data[1] + self.reg * dot(q.x, curved_p),
            self.weight * data[2] + self.reg * dot(q.x, curved_q),
        )

    def move(self, w: Point, step: Direction, a: float, g: Direction, b: float) -> Point:
        """Set `step ← -a g + b step` and return `w + step`, which takes over the predictions of `w`."""
        x, sums = w.x.copy(), self.partial_sums()
        take_step(x, step.x, a, g.x, b)
        spread(take_step_part, len(sums), (self.loss, w, step.z, a, g.z, b, sums))
        return Point(x, w.z, w.slope, self.weight * sum_of_rows(sums)[0] + self.reg * self.penalty.value(x))

    def descend(self, w: Point, step: Direction, a: float, g: Direction, b: float) -> Point:
        """`move`, unless that raises `f`: then a backtracking step along `-g` alone."""
        moved = self.move(w, step, a, g, b)
        if moved.value <= w.value + NOISE * (abs(w.value) + self.cancelling):
            return moved
        w = self.point(w.x)
        return self.move(w, step, self.backtrack(w, g, abs(a)), g, 0.0)

    def probe(self, w: Point, g: Direction, t: float) -> tuple[float, float]:
        """`f(w - t g)`, and the rate at which it is falling with `t`."""
        x, sums = combination(1.0, w.x, -t, g.x), self.partial_sums()
        spread(probe_part, len(sums), (self.loss, w.z, t, g.z, self.z, self.slope, sums))
        data = sum_of_rows(sums)
        value = self.weight * data[0] + self.reg * self.penalty.value(x)
        return value, self.weight * data[1] + self.reg * dot(self.penalty.gradient(x), g.x)

    def backtrack(self, w: Point, g: Direction, t: float) -> float:
        """Halve `t` until `f(w - t g)` has fallen by a fifth of what its slope promises."""
        fall = self.weight * dot(w.slope.ravel(), g.z.ravel()) + self.reg * dot(self.penalty.gradient(w.x), g.x)
        for _ in range(200):
            value, still_falling = self.probe(w, g, t)
            if abs(value - w.value) <= NOISE * (abs(w.value) + self.cancelling):
                # Rounding hides the change, so the slopes at both ends estimate it.
                if still_falling >= -0.6 * fall:
                    return t
            elif value <= w.value - 0.2 * t * fall:
                return t
            t *= 0.5
        return 0.0

    def partial_sums(self) -> Array2D:
        """A row of zeros, one cache line long, for each part of a sum over the measurements."""
        return np.zeros((count_parts(float(self.z.size), self.z.shape[1]), 8))


def finish(f: Model, iterates: Iterator[Vector]) -> None:
    """A compiled generator frees its memory only by returning."""
    f.stop()
    if not inspect.isgenerator(iterates):
        next(iterates, None)
