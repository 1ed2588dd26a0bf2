"""The size of the answer in the units of the data, for a width that the user leaves open."""

import math

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.vectors import norm
from benchmark_utils.problem import Problem


def rough_answer(problem: Problem) -> Vector:
    """The start, or else one exact gradient step on the data term."""
    if (start := problem.x0[: problem.design.size]).any():
        return start
    f = problem.private_ledger().prepare()
    gradient = f.data_term(f.x0)[1]
    return -f.first_step(f.x0, gradient) * gradient[: problem.design.size]


def huber_width_for(x: Vector) -> float:
    return 0.02 * (norm(x) / math.sqrt(x.size) or 1.0)
