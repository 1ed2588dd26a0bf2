"""What a solver may need of a problem."""

import importlib.util
import math
from collections.abc import Callable
from typing import NamedTuple

from benchmark_utils.losses import Amplitude, Intensity
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem


class Need(NamedTuple):
    description: str
    is_met: Callable[[Problem], bool]


def package(name: str, distribution: str = "") -> Need:
    """For an optional library. Import it where it is used: at the top, its absence would print a traceback."""
    return Need(f"pip install {distribution or name}", lambda _: importlib.util.find_spec(name) is not None)


LINEAR = Need("a linear operator, unlike a blind scan", lambda problem: problem.design.is_linear)
SMOOTH = Need("a smooth penalty", lambda problem: problem.is_smooth)
CONVEX = Need("a convex loss", lambda problem: problem.is_convex)
STRONGLY_CONVEX = Need("strong convexity (l2, reg > 0)", lambda problem: problem.strong_convexity > 0)
BOUNDED_CURVATURE = Need("a loss of bounded curvature", lambda problem: math.isfinite(problem.loss.curvature_bound))
LEAST_SQUARES = Need("the squared loss", lambda problem: problem.loss.is_quadratic)
LOSS_PROX = Need("a loss with a prox", lambda problem: problem.loss.has_prox)
CONVOLUTION = Need("a kernel to learn", lambda problem: problem.design.kind == "convolution")
SMOOTH_OR_SPARSE = Need(
    "a smooth penalty, or a kernel's with a simple prox",
    lambda problem: (
        problem.is_smooth or (CONVOLUTION.is_met(problem) and problem.is_convex and not problem.penalty.dual_size)
    ),
)
COUNTS = Need("photon counts", lambda problem: problem.design.kind == "blur" and problem.loss.name == "counts")
TOTAL_VARIATION = Need("total variation", lambda problem: isinstance(problem.penalty.bare, TV))
TV_OR_NONE = Need("total variation, or reg=0", lambda problem: TOTAL_VARIATION.is_met(problem) or not problem.reg)
SCAN = Need("a scan with a known probe", lambda problem: problem.design.kind == "scan")
BLIND_SCAN = Need("a blind scan", lambda problem: problem.design.kind == "blind scan")
ANY_SCAN = Need("a ptychographic scan", lambda problem: SCAN.is_met(problem) or BLIND_SCAN.is_met(problem))
INTENSITIES = Need(
    "the intensities behind a known operator",
    lambda problem: isinstance(problem.loss, Intensity | Amplitude) and problem.design.is_linear,
)
