"""The alternating direction method of multipliers, over-relaxed, with weights that balance themselves."""

from collections.abc import Iterator

import numpy as np

from benchmark_utils.adapter.needs import CONVEX, LOSS_PROX
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.driver.clock import Clock
from benchmark_utils.linalg.vectors import combination, dot
from benchmark_utils.methods.splits import ascend, pull, retuned, split_at
from benchmark_utils.model import Model
from benchmark_utils.operators.blur import fused_admm
from benchmark_utils.operators.matrix.inverse import is_invertible, with_inverse


@jit
def admm(f: Model, normal: Model, splits_loss: bool, ends_on_prox: bool) -> Iterator[Vector]:
    """It splits `u = K x`, and `v = A x` too unless `normal` can minimise the loss itself."""
    x, k, start, g = f.x0, 0, f.K(f.x0), f.data_term(f.x0)[1]
    rho, curvature = f.reg * f.penalty.value(x) / dot(start, start), 1 / f.first_step(x, g)
    penalty = split_at(start, min(rho, 10 * curvature) if rho > 0 else 0.03 * curvature)
    loss = split_at(f.forward(x) if splits_loss else np.empty(0), 0.2 if splits_loss else 1.0)
    data, u, v = f.gram_times(x) - g, f.outer_prox(penalty.s, f.reg / penalty.rho), loss.s
    longest = 1 / penalty.rho
    while f.running:
        k += 1
        penalty = retuned(penalty, u, k)
        if splits_loss:
            v = f.loss_prox(loss.s, 1 / (f.weight * loss.rho))
            loss = retuned(loss, v, k)
            data = f.weight * f.adjoint(pull(loss, v))
        b = combination(1 / loss.rho, data, 1 / loss.rho, f.K_adjoint(pull(penalty, u)))
        x = normal.solve_normal(b, penalty.rho / loss.rho, x, 0.3 if splits_loss else 0.5)
        ascend(penalty, f.K(x), u, k)
        u = f.outer_prox(penalty.s, f.reg / penalty.rho)
        # The multiplier stands for the gradient in a proximal step, which gives the exact zeros that `x` lacks.
        step = min(1 / penalty.rho, longest)
        yield f.prox(x + step * penalty.rho * f.K_adjoint(penalty.s - u), step * f.reg, x) if ends_on_prox else x
        if splits_loss:
            ascend(loss, f.forward(x), v, k)


class Solver(IterativeSolver):
    """The alternating direction method of multipliers: a linear solve, by FFT for a blur, and then a prox."""

    name = "ADMM"
    needs = (CONVEX, LOSS_PROX)
    horizon = 1000.0

    @property
    def is_judged_by_iterates(self) -> bool:  # type: ignore[override]
        """The test for the optimum of a large picture would take several times the solver's memory."""
        return fused_admm.applies_to(self.problem) and self.problem.x0.size > 2**21

    def solve(self, clock: Clock) -> None:
        if fused_admm.applies_to(self.problem):
            all(map(clock.tick, fused_admm.fused_admm(self.problem)))
        else:
            super().solve(clock)

    def prepare_model(self) -> Model:
        if is_invertible(self.problem):
            return self.problem.model_through(with_inverse(self.problem))
        return super().prepare_model()

    def iterate(self, f: Model) -> Iterator[Vector]:
        # Weights would spoil a blur's FFT, so a second split takes them.
        hides_weights = self.problem.weights is not None and not (self.problem.design.is_kernel or f.solves_directly)
        splits_loss = hides_weights or not self.problem.loss.is_quadratic
        ends_on_prox = not (self.problem.is_smooth or f.penalty.dual_size)
        return admm(f, self.without_weights(f) if splits_loss else f, splits_loss, ends_on_prox)
