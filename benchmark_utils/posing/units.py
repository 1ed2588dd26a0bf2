"""The size of the answer in the units of the data, for a width that the user leaves open."""

import math

from benchmark_utils.linalg.vectors import norm
from benchmark_utils.problem import Problem


def typical_entry(problem: Problem) -> float:
    """That of the start, or else of one exact gradient step on the data term."""
    count = problem.design.size
    if not (length := norm(problem.x0[:count])):
        f = problem.private_ledger().prepare()
        gradient = f.data_term(f.x0)[1]
        length = f.first_step(f.x0, gradient) * norm(gradient)
    return length / math.sqrt(count) or 1.0
