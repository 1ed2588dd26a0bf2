"""Starting points for phase retrieval, from the measurements alone. Every solver gets the same one."""

import math

import numpy as np
import scipy.sparse.linalg

from benchmark_utils.compiler.arrays import Array, Vector, as_vector
from benchmark_utils.data.synthesis import predict
from benchmark_utils.errors import BadInput
from benchmark_utils.linalg.vectors import norm
from benchmark_utils.operators.base import Design

STARTS = ("flat", "random", "spectral")


def start(
    init: str, design: Design, intensities: Array, generator: np.random.Generator, weights: Array | None = None
) -> Vector:
    """A direction, scaled so that its intensities add up to the measured ones."""
    is_seen = np.ones(intensities.size, bool) if weights is None else weights > 0
    positive = np.maximum(intensities.ravel(), 0.0) * is_seen
    flat = np.ones(design.shape, complex if design.is_complex else float)
    direction = as_vector(flat) if init == "flat" else generator.standard_normal(design.unknowns)
    if init == "spectral" and flat.size > 1 and positive.any():
        direction = _spectral(design, positive, is_seen, direction)
    if design.hides_conjugation:
        # From a point that is its own mirror image, every gradient is too.
        direction = direction + 0.3 * norm(direction) / math.sqrt(direction.size) * generator.normal(
            size=direction.size
        )
    energy = np.square(predict(design, direction) * is_seen).sum()
    if energy <= 1e-24 * np.square(predict(design, generator.standard_normal(design.unknowns))).sum():
        raise BadInput(f"the matrix maps the {init} start to zero, where no solver can move. Choose another init.")
    return direction * math.sqrt(positive.sum() / energy)


def _spectral(design: Design, intensities: Array, is_seen: Array, guess: Vector) -> Vector:
    """The leading eigenvector of `Hᵀ diag(weights) H`, with bounded weights that grow with the intensity."""
    relative = intensities / intensities[is_seen].mean()
    weights = is_seen * (relative - 1) / (relative + max(math.sqrt(is_seen.sum() / math.prod(design.shape)) - 1, 0.2))
    if not weights.any():
        return guess
    operator, z = design.prepare(), np.empty(design.output_shape)

    def times(v: Vector) -> Vector:
        operator.forward(np.ascontiguousarray(v).ravel(), z)
        return operator.adjoint(weights * z)

    matrix = scipy.sparse.linalg.LinearOperator((guess.size, guess.size), times, dtype=np.float64)
    leading = scipy.sparse.linalg.eigsh(matrix, k=1, which="LA", v0=guess, tol=1e-2)[1][:, 0]
    return leading if leading.sum() >= 0 else -leading
