"""Trying a user's operator or penalty on random vectors, so that its mistakes are named before any solver runs."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.errors import BadInput
from benchmark_utils.linalg.vectors import norm
from benchmark_utils.operators.base import Design
from benchmark_utils.penalties.base import Accuracy, Penalty

# The relative error that is put down to rounding. It lets an operator work in float32.
_ROUNDING = 1e-4


@contextlib.contextmanager
def noting(note: str) -> Iterator[None]:
    """Let an exception in the user's code pass, with a note under its traceback."""
    try:
        yield
    except Exception as error:
        error.add_note(note)
        raise


def check_operator(design: Design, name: str, forward_name: str, adjoint_name: str) -> None:
    """It must be linear, with `⟨A x, z⟩ = ⟨x, Aᵀ z⟩`."""
    operator, generator, shape = design.prepare(), np.random.default_rng(0), design.output_shape

    def forward(x: Vector) -> Vector:
        operator.forward(x, z := np.zeros(shape))
        return z.ravel()

    def pulled_back(z: Vector) -> float:
        if (result := operator.adjoint(z.reshape(shape).copy())).size != x.size:
            raise BadInput(f"{name}: {adjoint_name} must return {x.size} numbers; got {result.size}.")
        return x @ result / norm(image)

    x, other = generator.standard_normal((2, design.unknowns))
    image, noises = forward(x), generator.standard_normal((3, math.prod(shape)))
    if not (np.isfinite(image).all() and image.any()):
        raise BadInput(f"{name}: {forward_name} gives {'NaN or infinity' if image.any() else 'only zeros'}.")
    if not norm(forward(other - 2 * x) - forward(other) + 2 * image) <= 10 * _ROUNDING * norm(image):
        raise BadInput(f"{name}: {forward_name} is not linear. Leave out any constant, clipping, modulus or noise.")
    try:
        ratio = pulled_back(image) / norm(image)
    except NotImplementedError:
        raise BadInput(f"{name} has no adjoint. Give it {adjoint_name}.") from None
    # Each of these is about one in size.
    fronts, backs = noises @ image / norm(image), np.array(list(map(pulled_back, noises)))
    if not (error := np.abs(backs - fronts).max()) <= _ROUNDING:
        cause = f"⟨A x, z⟩ and ⟨x, Aᵀ z⟩ differ by {error:.2%}. Check its flips, borders and conjugates"
        if np.abs(backs - ratio * fronts).max() <= _ROUNDING * abs(ratio):
            cause = f"it is {ratio:.4g} times that"
        raise BadInput(f"{name}: {adjoint_name} is not the adjoint of {forward_name}: {cause}.")


def check_penalty(penalty: Penalty, size: int, name: str) -> None:
    """A prox may be inexact, so only one that is worse than doing nothing is refused."""
    v = penalty.feasible(np.random.default_rng(0).standard_normal(size))
    given, value = v.copy(), penalty.value(v)
    x = penalty.prox(given, 0.1, Accuracy(v, 0.2, 400), np.zeros(penalty.dual_size))
    if x.size != size or (given != v).any():
        raise BadInput(f"{name}: prox must return {size} numbers, and leave v as it is.")
    if not math.isfinite(norm(x) + value):
        raise BadInput(f"{name}: its value or its prox is NaN or infinite at a random vector.")
    if value and 0.5 * norm(x - v) ** 2 + 0.1 * (penalty.value(x) - value) > _ROUNDING * abs(value):
        raise BadInput(f"{name}: prox(v, weight) does not lower ½ ‖x - v‖² + weight * penalty(x) from x = v.")
    if math.isfinite(penalty.curvature_bound):
        step = 1e-4 * (gradient := penalty.gradient(v)) / (norm(gradient) or 1.0)
        if not math.isclose(penalty.value(v + step) - penalty.value(v - step), 2 * gradient @ step, rel_tol=0.01):
            raise BadInput(f"{name}: gradient is not the derivative of value.")
