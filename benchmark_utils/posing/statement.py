"""From a design and a loss to the data term of a problem."""

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.losses import Loss
from benchmark_utils.operators.base import Design
from benchmark_utils.operators.weights import blanked
from benchmark_utils.penalties.norms import L2
from benchmark_utils.problem import Problem


def data_terms(
    design: Design, loss: Loss, x0: Vector | None, weights: Array | None, held_out: Array | None, owns_targets: bool
) -> tuple[Problem, Problem | None]:
    """The unpenalised problem under `weights`, and the same under the weights `held_out`."""
    weights = None if weights is None or (weights == 1).all() else weights
    # Weights repeat. Only a scan is too large to have them written out.
    if weights is not None and weights.size < design.output_shape[1] and not loss.is_even:
        weights = np.resize(weights, design.output_shape[1])
    design, loss, start = design.centred(loss, weights, held_out, owns_targets)
    x0 = start if x0 is None else x0

    def under(weights: Array | None) -> Problem:
        count = design.output_shape[1]
        total = count if weights is None else float(weights.sum()) * (count // weights.size)
        return Problem(design, blanked(loss, weights), L2(), 1 / total if design.is_mean else 1.0, 0.0, x0, weights)

    return under(weights), None if held_out is None else under(held_out)
