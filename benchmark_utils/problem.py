"""The statement of a problem: all that a solver may know."""

import dataclasses
import math

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.compiler.threads import share
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Loss
from benchmark_utils.model import Model
from benchmark_utils.operators.base import Design, Route
from benchmark_utils.operators.weights import weighted
from benchmark_utils.penalties.base import Penalty
from benchmark_utils.penalties.norms import L2
from benchmark_utils.penalties.restricted import Restricted


@dataclasses.dataclass(frozen=True)
class Problem:
    """Minimise `weight * loss(A x) + reg * penalty(x)` from `x0`, where `design` defines `A`."""

    design: Design
    loss: Loss
    penalty: Penalty
    weight: float
    reg: float
    x0: Vector
    # What each measurement's cost is multiplied by. Fewer than the measurements repeat, and none means ones.
    weights: Array | None = None
    # Every model of this problem, of its blocks and of its restatements adds its passes to this one number.
    ledger: Vector = dataclasses.field(default_factory=lambda: np.zeros(1))
    # How much of the whole data a block holds.
    share: float = 1.0

    @property
    def passes(self) -> float:
        return float(self.ledger[0])

    def private_ledger(self) -> "Problem":
        """The same problem, whose passes are counted apart."""
        return dataclasses.replace(self, ledger=np.zeros(1))

    @property
    def is_smooth(self) -> bool:
        return math.isfinite(self.penalty.curvature_bound)

    @property
    def is_convex(self) -> bool:
        return self.loss.is_convex

    @property
    def is_mean(self) -> bool:
        """Whether `weight` makes the loss a mean over the measurements. If not, it is their sum."""
        return self.design.is_mean

    @property
    def is_positive(self) -> bool:
        """Whether the kernel or image must not be negative."""
        return isinstance(self.penalty, Restricted) and self.penalty.positive

    def feasible(self, x: Vector) -> Vector:
        """The nearest point that keeps the constraint."""
        return self.penalty.feasible(x)

    def starting_at(self, x: Vector) -> "Problem":
        problem = dataclasses.replace(self, x0=self.feasible(x))
        if self.loss.has_domain and not math.isfinite(problem.private_ledger().prepare().value(problem.x0)):
            raise BadInput(f"an x0, of pose or of solve, predicts values outside the loss's domain {self.loss.domain}.")
        return problem

    @property
    def strong_convexity(self) -> float:
        """A lower bound on the Hessian of a smooth convex problem. It does not hold along an intercept."""
        return self.reg * self.penalty.strong_convexity if self.is_convex and self.is_smooth else 0.0

    def prepare(self, narrow: bool = False, horizon: float = 0.0) -> Model:
        """Do the set-up that depends on the data. Solvers do this on the clock.

        `horizon` is about how many passes will follow, over which a longer set-up may pay for itself.
        """
        return self.model_through(self.design.route(self.loss, self.weights, narrow, horizon))

    def model_through(self, route: Route) -> Model:
        """The model with a set-up that is already done."""
        shape, loss = self.design.output_shape, weighted(self.loss, self.weights)
        self.ledger[0] += self.share * route.set_up
        return Model(
            operator=route.operator,
            loss=route.loss or loss,
            product_cost=route.product_cost,
            cancelling=self.weight * route.cancelling,
            stated_operator=route.stated_operator,
            stated_loss=loss,
            output_shape=shape,
            solves_directly=self.penalty.is_stencil and (self.weights is None or route.knows_weights),
            penalty=self.penalty,
            weight=self.weight,
            reg=self.reg,
            x0=self.x0.copy(),
            ledger=self.ledger,
            share=self.share,
            z=np.empty(route.shape),
            slope=np.empty(route.shape),
            dual=np.zeros(self.penalty.dual_size),
        )

    def every_weight(self) -> Vector:
        """A new array, with one for each measurement."""
        count = self.design.output_shape[1]
        return np.ones(count) if self.weights is None else np.resize(self.weights, count)

    def unpenalised(self, loss: Loss) -> "Problem":
        return dataclasses.replace(self, loss=loss, penalty=L2(), reg=0.0)

    def block(self, index: int, count: int) -> "Problem":
        """The problem on one block of the measurements, weighted so that the mean of all blocks is `f`."""
        if not self.design.has_blocks:
            own, (lo, hi) = self.every_weight(), share(self.design.output_shape[1], index, count)
            own[:lo] = own[hi:] = 0
            return dataclasses.replace(self, weight=self.weight * count, weights=own)
        (design, targets), weights = self.design.block(index, count, self.loss.targets), self.weights
        if weights is not None and weights.size == self.design.output_shape[1]:
            weights = self.design.block(index, count, weights[None])[1].ravel()
        loss = self.loss.replace(targets=np.ascontiguousarray(targets))
        return dataclasses.replace(
            self, design=design, loss=loss, weight=self.weight * count, weights=weights, share=self.share / count
        )
