"""AMO along preconditioned gradients."""

from collections.abc import Iterator
from typing import cast

from benchmark_utils.adapter.needs import CONVOLUTION, SMOOTH_OR_SPARSE, Need
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array2D, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import dot
from benchmark_utils.linalg.whitening import Shape, factorise
from benchmark_utils.losses import Squared
from benchmark_utils.methods.plane_search import best_in_plane
from benchmark_utils.methods.proximal_newton import proximal_bfgs
from benchmark_utils.methods.secants import corrected, no_secants, remember
from benchmark_utils.model import Model
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.convolution.preconditioner import MAX_CHANNELS, covariance, shape_of

MEMORY = 32
PENALISED = Need(
    "strong convexity (l2, reg > 0)", lambda problem: problem.strong_convexity > 0 or not problem.is_smooth
)
FEW_CHANNELS = Need(f"at most {MAX_CHANNELS} channels", lambda problem: problem.design.shape[1] <= MAX_CHANNELS)


@jit
def pamo(f: Model, r: Array2D, shape: Shape, curvature: float, adapts: bool) -> Iterator[Vector]:
    w, p, dw = f.point(f.x0), f.direction(), f.direction()
    # With few samples for each unknown, most directions have less curvature than the autocorrelation says.
    ridge = f.reg * (1 + 6 * f.x0.size / f.output_shape[1])
    P, secants = factorise(r, curvature, ridge, shape), no_secants(f.x0.size, MEMORY)
    g = f.gradient_at(w)
    while f.running:
        f.aim(p, corrected(secants, P, g))
        u, v = dot(p.x, g), dot(dw.x, g)
        A, B, D = f.curvatures(w, p, dw)
        a, b = best_in_plane(u, v, A, B, D)
        w = f.descend(w, dw, a, p, b)
        yield w.x

        earlier, g = g, f.gradient_at(w)
        secants = remember(secants, dw.x, g - earlier)
        # The loss's curvature changes as the fit improves, and with it the share of `reg` in the Hessian.
        if adapts:
            seen = (A - f.reg * dot(p.x, f.penalty.curve(w.x, p.x))) / (f.weight * dot(p.z.ravel(), p.z.ravel()))
            if 1e-6 < seen < curvature / 3 or seen > 3 * curvature:
                curvature, P = seen, factorise(r, seen, ridge, shape)


class Solver(IterativeSolver):
    """AMO with a preconditioner from the signals' autocorrelation, corrected by recent steps."""

    name = "PAMO"
    needs = (CONVOLUTION, SMOOTH_OR_SPARSE, PENALISED, FEW_CHANNELS)

    @property
    def horizon(self) -> float:  # type: ignore[override]
        return 16.0 if self.problem.is_smooth else 1000.0

    def iterate(self, f: Model) -> Iterator[Vector]:
        design, loss = cast(Convolution, self.problem.design), self.problem.loss
        if self.problem.is_smooth:
            return pamo(f, covariance(design, f), shape_of(design), loss.typical_curvature, not loss.is_quadratic)
        gram = f if loss.is_quadratic else self.problem.unpenalised(Squared(loss.targets)).prepare(horizon=1000)
        return proximal_bfgs(f, gram, loss.typical_curvature)
