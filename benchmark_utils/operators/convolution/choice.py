"""The solver that `deconv_phase.solve` uses on a kernel when none is named."""

from typing import TYPE_CHECKING

from benchmark_utils.operators.base import Design
from benchmark_utils.operators.convolution import gram
from benchmark_utils.operators.convolution.kinks import has_kinks
from benchmark_utils.operators.convolution.preconditioner import MAX_CHANNELS
from benchmark_utils.problem import Problem

if TYPE_CHECKING:
    from benchmark_utils.operators.convolution import Convolution
# In nanoseconds, the most that a last resort may take over each of some sixty fits.
_AFFORDABLE = 5e8


def default_solver(design: "Convolution", problem: Problem, is_repeated: bool = False) -> str:
    if not problem.is_convex or design.shape[1] > MAX_CHANNELS:
        return Design.default_solver(design, problem)
    width, is_quadratic = design.size // design.outputs, problem.loss.is_quadratic
    has_few_samples = design.output_shape[1] < 4 * width
    if not problem.is_smooth:
        if is_quadratic:
            # A constraint slows ADMM, and so do few samples for each unknown, which its preconditioner fits badly.
            return "ADMM" if width <= 96 or not (has_few_samples or problem.is_positive) else "APGM"
        return "APGM" if problem.penalty.dual_size else "PAMO"
    largest = gram.LARGEST_DENSE if is_repeated else gram.LARGEST_FACTORED
    if is_quadratic and problem.penalty.name == "l2" and width <= largest:
        plan = gram.plan(design, problem.weights, 30.0)
        # A factor takes about `width³ / 15` nanoseconds.
        is_cheap = plan and plan.is_dense and width**3 / 15 <= 250_000 + plan.set_up / 5
        may_be_singular = has_few_samples or width <= gram.LARGEST_DENSE
        if is_cheap or not problem.reg or (may_be_singular and problem.reg < 1e-5 * design.channel_scales().max() ** 2):
            return "Cholesky"
    return "PAMO" if problem.strong_convexity > 0 else "AMO"


def last_resort(
    design: "Convolution", problem: Problem, first: str, is_repeated: bool = False
) -> tuple[str, float] | None:
    if first == "Cholesky" or not has_kinks(problem):
        return None
    # Some thirty steps, each with a factor and, but for least squares, a new Hessian.
    size = problem.x0.size
    step = (1e6 + 20 * size**2 + size**3 / 60) / design.nanoseconds + (0 if problem.loss.is_quadratic else 2 * size)
    return None if is_repeated and 30 * step * design.nanoseconds >= _AFFORDABLE else ("InteriorPoint", 30 * step)
