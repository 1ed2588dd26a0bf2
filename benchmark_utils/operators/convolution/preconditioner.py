"""A preconditioner for deconvolution.

The Hessian is close to the block Toeplitz matrix of the signals' autocorrelation, times the loss's curvature,
plus `reg`. `linalg/whitening.py` inverts that from its first few lags.
"""

from typing import TYPE_CHECKING

from benchmark_utils.compiler.arrays import Array2D
from benchmark_utils.linalg.autocorrelation import autocorrelation, lags_worth, toeplitz
from benchmark_utils.linalg.whitening import Preconditioner, Shape, factorise
from benchmark_utils.model import Model
from benchmark_utils.operators.convolution.diagonals import leading
from benchmark_utils.operators.convolution.normal import Normal
from benchmark_utils.problem import Problem

if TYPE_CHECKING:
    from benchmark_utils.operators.convolution import Convolution
# Memory grows as the square of the channels, and time as their cube.
MAX_CHANNELS = 1024


def shape_of(design: "Convolution") -> Shape:
    return Shape(*design.shape, design.bias_scale)


def covariance(design: "Convolution", f: Model) -> Array2D:
    """That of the first few taps: exact if `f` has the Gram matrix, and otherwise estimated."""
    if isinstance(f.operator, Normal):
        return f.weight * leading(f.operator.diagonals, lags_worth(*design.shape[1:], design.output_shape[1]))
    return toeplitz(autocorrelation(design.signals, design.taps))


def for_hessian(design: "Convolution", problem: Problem, f: Model) -> Preconditioner | None:
    if not problem.strong_convexity or design.shape[1] > MAX_CHANNELS:
        return None
    return factorise(covariance(design, f), problem.loss.typical_curvature / 2, f.reg, shape_of(design))
