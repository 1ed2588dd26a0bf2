"""AMO along preconditioned gradients."""

from collections.abc import Iterator

from benchmark_utils.adapter.needs import CONVOLUTION, SMOOTH, STRONGLY_CONVEX, Need
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.model import Model
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.lines import spans_a_bowl
from benchmark_utils.preconditioner import MAX_CHANNELS, autocorrelation, factorise, precondition
from benchmark_utils.vectors import dot, quotient

FEW_CHANNELS = Need(f"at most {MAX_CHANNELS} channels", lambda problem: problem.design.shape[1] <= MAX_CHANNELS)


@jit
def pamo(f: Model, signals: Array, taps: int, curvature: float) -> Iterator[Vector]:
    w, p, dw = f.point(f.x0), f.direction(), f.direction()
    r = autocorrelation(signals, taps)
    P = factorise(r, curvature, f.reg, len(w.z), taps)
    while f.running:
        g = f.gradient_at(w)
        f.aim(p, precondition(P, g))
        u, v = dot(p.x, g), dot(dw.x, g)
        A, B, D = f.curvatures(w, p, dw)
        if spans_a_bowl(A, B, D):
            a, b = (D * u - B * v) / (A * D - B * B), (B * u - A * v) / (A * D - B * B)
        else:
            a, b = quotient(u, A), 0.0
        w = f.descend(w, dw, a, p, b)
        yield w.x
        # A classifier's loss flattens as it grows confident, and `reg` then weighs more in the Hessian.
        seen = (A - f.reg * dot(p.x, p.x)) / (f.weight * dot(p.z.ravel(), p.z.ravel()))
        if 1e-6 < seen < curvature / 3:
            curvature = seen
            P = factorise(r, curvature, f.reg, len(w.z), taps)


class Solver(IterativeSolver):
    """AMO with a preconditioner from the signals' autocorrelation."""

    name = "PAMO"
    needs = (SMOOTH, CONVOLUTION, STRONGLY_CONVEX, FEW_CHANNELS)

    def iterate(self, f: Model) -> Iterator[Vector]:
        design = self.problem.design
        assert isinstance(design, Convolution)
        return pamo(f, design.signals, design.taps, self.problem.loss.curvature_bound)
