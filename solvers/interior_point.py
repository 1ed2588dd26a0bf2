"""A primal-dual interior-point method, with Mehrotra's predictor and corrector."""

from collections.abc import Iterator

import numpy as np

from benchmark_utils.adapter.needs import Need
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.linalg.ridge import definite_solver
from benchmark_utils.model import NOISE, Model
from benchmark_utils.operators.convolution.kinks import MOST_UNKNOWNS, Kinks, has_kinks, kinks_of
from benchmark_utils.spectrum import data_hessian


def interior_point(f: Model, kinks: Kinks, scales: Vector, is_quadratic: bool) -> Iterator[Vector]:
    """`p` is the penalty's dual, `s` how far it is from its bounds, and `a` their multipliers."""
    (ridge, B, softness, E, bounds), x = kinks, f.x0
    cost, g = f.data_term(x)
    # Each row starts at the size of an entry that could explain all the data, and of the gradient there.
    size, step = abs(B) @ (np.sqrt(2 * abs(cost)) / scales), f.first_step(x, g)
    p = np.where(abs(E).T @ bounds > 0, 0.0, -2 * abs(cost) / size)
    s, a, hessian = bounds - E @ p, abs(E) @ size, None
    for _ in range(200):
        if hessian is None or not is_quadratic:
            hessian = np.array(list(map(data_hessian(f, x), np.eye(x.size)))) + np.diag(ridge)
        D, aim = 1 / (softness + abs(E).T @ (a / s)), -a * s
        solve = definite_solver(system := hessian + (B.T @ (B * D[:, None])).toarray())
        for _ in ("predictor", "corrector"):
            misfit = B @ x - softness * p - E.T @ (a + aim / s)
            dx = solve(-g - ridge * x - B.T @ (p + D * misfit))
            dp = D * (B @ dx + misfit)
            ds = -E @ dp
            da = (aim - a * ds) / s
            t = 0.99 / np.max(np.append(-ds / s, -da / a), initial=0.99)
            aim = aim - t * da * ds + ((a + t * da) @ (s + t * ds) / (a @ s)) ** 3 * (a @ s) / s.size
        # A loss that is not quadratic may curve much more along the step than at its start.
        slope, curvature, noise = g @ dx, dx @ system @ dx, NOISE * (abs(cost) + f.cancelling)
        while (reached := f.data_term(x + t * dx))[0] > cost + t * slope + t**2 * abs(curvature) + noise:
            t /= 2
        (cost, g), x, p, s, a = reached, x + t * dx, p + t * dp, s + t * ds, a + t * da
        if not np.isfinite(cost + a @ (1 / s)):
            return
        # A proximal step gives the exact zeros that an interior point lacks.
        yield x if f.penalty.dual_size else f.prox(x - step * g, step * f.reg, x)


class Solver(IterativeSolver):
    """Newton's method, kept off the penalty's kinks. Its steps are dear, but few however the data are scaled."""

    name = "InteriorPoint"
    needs = (Need(f"a kernel of at most {MOST_UNKNOWNS} unknowns, and a penalty other than l1_l2", has_kinks),)
    horizon = 1000.0

    def iterate(self, f: Model) -> Iterator[Vector]:
        problem = self.problem
        with best_threads(0):
            scales = problem.design.column_scales()
            yield from interior_point(f, kinks_of(problem, f.reg), scales, problem.loss.is_quadratic)
