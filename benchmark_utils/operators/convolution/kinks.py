"""A kernel's penalty and constraint as a maximum over a box, which is how interior-point methods see them.

reg * penalty(x) = ridge / 2 * ‖x‖² + the maximum of pᵀB x - Σ softness / 2 * p², over `E p ≤ bounds`
"""

from typing import Any, NamedTuple

import numpy as np
import scipy

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.penalties.norms import L2, ElasticNet
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem

# The Hessian is stored and factored.
MOST_UNKNOWNS = 2048


class Kinks(NamedTuple):
    # One for each unknown; intercepts have none.
    ridge: Vector
    B: Any
    softness: Vector
    E: Any
    bounds: Vector


def has_kinks(problem: Problem) -> bool:
    """Whether `kinks_of` can describe it, at a size that an interior-point method can take."""
    is_known = type(problem.penalty.bare) in (L2, ElasticNet, TV)
    return is_known and problem.design.is_kernel and problem.is_convex and problem.x0.size <= MOST_UNKNOWNS


def kinks_of(problem: Problem, reg: float) -> Kinks:
    design, penalty = problem.design, problem.penalty.bare
    entries = scipy.sparse.eye_array(design.size, design.unknowns, format="csr")
    grid, share = penalty.fields.get("grid"), penalty.fields.get("l1_ratio", float(penalty.name != "l2"))
    links = np.flatnonzero(grid.links[0]) if grid else np.arange(design.size)
    links = links if reg * share else links[:0]
    absolute = entries[links + 1] - entries[links] if grid else entries[links]
    signed = entries[: design.size * problem.is_positive]
    B = scipy.sparse.vstack([absolute, signed], format="csr")
    each, is_absolute = scipy.sparse.eye_array(B.shape[0], format="csr"), np.arange(B.shape[0]) < links.size
    return Kinks(
        ridge=reg * (1 - share) * (np.arange(design.unknowns) < design.size),
        B=B,
        softness=is_absolute * (grid.huber / reg if grid and reg else 0.0),
        E=scipy.sparse.vstack([each, -each[: links.size]], format="csr"),
        bounds=reg * share * np.append(is_absolute, np.ones(links.size)),
    )
