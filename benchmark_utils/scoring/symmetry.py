"""What moduli cannot tell apart."""

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.vectors import dot
from benchmark_utils.problem import Problem


def closest_equivalent(problem: Problem, x: Vector, other: Vector) -> Vector:
    """Of the points that the measurements and the penalty cannot tell from `x`, the closest to `other`.

    Any unknowns beyond those of `other` are left as they are.
    """
    design = problem.design
    if not problem.loss.is_even:
        return x
    if not design.is_complex:
        return -x if dot(x, other) < 0 and not problem.is_positive else x
    twins = [x[: other.size].view(complex)]
    if design.hides_conjugation:
        twins.append(twins[0].conj())
    overlaps = [np.sum(twin.conj() * other.view(complex)) for twin in twins]
    best = np.argmax(np.abs(overlaps))
    return np.append((twins[best] * np.exp(1j * np.angle(overlaps[best]))).view(float), x[other.size :])
