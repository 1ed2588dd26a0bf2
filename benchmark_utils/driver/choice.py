"""The solver that `deconv_phase.solve` uses when none is named."""

from typing import NamedTuple

from benchmark_utils.methods.kinks import has_kinks
from benchmark_utils.methods.preconditioner import MAX_CHANNELS
from benchmark_utils.operators import gram
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.matrix_inverse import is_invertible
from benchmark_utils.operators.ptychography import Ptychography
from benchmark_utils.penalties.total_variation import ComplexTV
from benchmark_utils.problem import Problem


def fastest_solver(problem: Problem, largest_factor: int = gram.LARGEST_FACTORED) -> str:
    design = problem.design
    if isinstance(design, Ptychography):
        return "PAPGM" if isinstance(problem.penalty, ComplexTV) else "APGM"
    if not problem.is_convex:
        return "Homotopy"
    if isinstance(design, Convolution) and design.shape[1] <= MAX_CHANNELS:
        return _for_a_kernel(problem, design, largest_factor)
    # Its linear solve takes out whatever makes the problem badly conditioned, such as a matrix's mean.
    if problem.loss.is_quadratic and (
        isinstance(design, Blur) or not problem.is_smooth or (problem.reg and is_invertible(design, problem.penalty))
    ):
        return "ADMM"
    return "AMO" if problem.is_smooth else "APGM"


class Resort(NamedTuple):
    solver: str
    # About what it costs.
    passes: float


def last_resort(problem: Problem, first: str) -> Resort | None:
    """A solver that bad conditioning does not slow, if there is one and the `first` is not such a solver itself."""
    design, size = problem.design, problem.x0.size
    if first == "Cholesky" or not (isinstance(design, Convolution) and has_kinks(problem)):
        return None
    # Some thirty steps, each with a factor and, but for least squares, a new Hessian.
    step = (1e6 + 20 * size**2 + size**3 / 60) / design.nanoseconds + (0 if problem.loss.is_quadratic else 2 * size)
    return Resort("InteriorPoint", 30 * step)


def _for_a_kernel(problem: Problem, design: Convolution, largest_factor: int) -> str:
    width, is_quadratic = design.size // design.outputs, problem.loss.is_quadratic
    has_few_samples = design.output_shape[1] < 4 * width
    if not problem.is_smooth:
        if is_quadratic:
            # A constraint slows ADMM, and so do few samples for each unknown, which its preconditioner fits badly.
            return "ADMM" if width <= 96 or not (has_few_samples or problem.is_positive) else "APGM"
        return "APGM" if problem.penalty.dual_size else "PAMO"
    if is_quadratic and problem.penalty.name == "l2" and width <= largest_factor:
        plan = gram.plan(design, problem.weights, 30.0)
        # A factor takes about `width³ / 15` nanoseconds.
        is_cheap = plan and plan.is_dense and width**3 / 15 <= 250_000 + plan.set_up / 5
        may_be_singular = has_few_samples or width <= gram.LARGEST_DENSE
        if is_cheap or not problem.reg or (may_be_singular and problem.reg < 1e-5 * design.channel_scales().max() ** 2):
            return "Cholesky"
    return "PAMO" if problem.strong_convexity > 0 else "AMO"
