"""From a user's `x0` to all the unknowns of a problem."""

from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.data.arrays import read_array
from benchmark_utils.errors import BadInput
from benchmark_utils.problem import Problem
from benchmark_utils.spectrum import data_hessian
from deconv_phase.fit import Fit


def start_from(x0: Any, problem: Problem) -> Vector:
    """An earlier fit also holds the unknowns that its `x` does not show."""
    design = problem.design
    shape = design.solution(problem.x0)["x"].shape
    if isinstance(x0, Fit) and (x0.x.shape, x0.unknowns.shape) == (shape, problem.x0.shape):
        return x0.unknowns.copy()
    shown = read_array(x0.x if isinstance(x0, Fit) else x0, "x0", allow_complex=design.is_complex).values
    if shown.squeeze().shape != tuple(side for side in shape if side > 1):
        raise BadInput(f"x0 has shape {shown.shape}, but the solution has shape {shape}.")
    entries = design.entries_of(shown.reshape(shape))
    if problem.loss.is_even and not entries.any():
        raise BadInput("x0 is all zeros, from where no solver of intensities can move.")
    if design.is_kernel and design.unknowns > design.size:
        return _with_best_intercepts(problem, entries)
    return np.append(entries, problem.x0[design.size :])


def _with_best_intercepts(problem: Problem, kernel: Vector) -> Vector:
    from scipy.optimize import minimize

    f, size = problem.private_ledger().prepare(), kernel.size

    def cost(intercepts: Array) -> tuple[float, Array]:
        value, gradient = f.data_term(np.append(kernel, intercepts))
        return value, gradient[size:]

    def curved(intercepts: Array, change: Array) -> Array:
        return data_hessian(f, np.append(kernel, intercepts))(np.append(0 * kernel, change))[size:]

    options = {"gtol": 1e-300, "maxiter": 30}
    return np.append(kernel, minimize(cost, f.x0[size:], jac=True, hessp=curved, method="trust-ncg", options=options).x)
