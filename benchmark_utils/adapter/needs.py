"""What a solver may need of a problem."""

from collections.abc import Callable
from typing import NamedTuple

from benchmark_utils.losses import Intensity
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.problem import Problem


class Need(NamedTuple):
    description: str
    is_met: Callable[[Problem], bool]


SMOOTH = Need("a smooth penalty", lambda problem: problem.is_smooth)
CONVEX = Need("a convex loss", lambda problem: problem.is_convex)
STRONGLY_CONVEX = Need("strong convexity (l2, reg > 0)", lambda problem: problem.strong_convexity > 0)
CONVOLUTION = Need("a kernel to learn", lambda problem: isinstance(problem.design, Convolution))
INTENSITIES = Need("intensity measurements", lambda problem: isinstance(problem.loss, Intensity))
