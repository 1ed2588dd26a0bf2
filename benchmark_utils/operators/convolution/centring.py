"""Taking the means out of a problem with an intercept. It is a change of variables, so offsets cost no accuracy."""

import dataclasses
import math
from typing import TYPE_CHECKING

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.losses import Loss
from benchmark_utils.operators.weights import blanked, weighted_means

if TYPE_CHECKING:
    from benchmark_utils.operators.convolution import Convolution


def centred(
    design: "Convolution", loss: Loss, weights: Array | None, held_out: Array | None, in_place: bool
) -> tuple["Convolution", Loss, Vector]:
    """With an intercept, the start is no kernel, and the best constant prediction."""
    x0, counted = np.zeros(design.unknowns), weights if weights is None or held_out is None else weights + held_out
    if not design.intercept:
        return design, loss, x0
    design, loss = _centre_inputs(design, weights, counted), blanked(loss, counted)
    best = loss.best_constant(weighted_means(loss.targets, weights))
    if loss.is_quadratic:
        targets = np.subtract(loss.targets, best[:, None], out=loss.targets if in_place else None)
        targets[:, [] if counted is None else counted == 0] = 0
        return dataclasses.replace(design, offsets=best), loss.replace(targets=targets), x0
    x0[design.size :] = best / design.bias_scale
    return design, loss, x0


def _newest_inputs(design: "Convolution", weights: Array | None) -> tuple[Array, Array]:
    """The recorded inputs that the first tap reads, and as (signals, samples) the weights of their predictions."""
    lo = max(-design.shift, 0)
    hi = max(min(design.samples, design.signals.shape[2] - design.shift), lo)
    inputs = design.signals[:, :, lo + design.shift : hi + design.shift]
    if weights is None:
        return inputs, np.ones((len(inputs), hi - lo))
    return inputs, weights.reshape(len(inputs), -1)[:, lo:hi]


def _centre_inputs(design: "Convolution", weights: Array | None, counted: Array | None) -> "Convolution":
    """Predictions are kept exactly wherever `counted` is not zero."""
    inputs, shares = _newest_inputs(design, weights)
    # Measured from a sample, the mean of a constant channel is exact.
    first = design.signals[0, :, 0]
    changes, total = inputs - first[:, None], shares.sum() or 1.0
    drift = np.einsum("mdt,mt->d", changes, shares) / total
    changes -= drift[:, None]
    deviation = math.sqrt(np.einsum("mdt,mdt,mt->", changes, changes, shares) / total / first.size)

    used = np.flatnonzero(np.ones(design.samples) if counted is None else counted.reshape(len(inputs), -1).any(axis=0))
    # Zeros beyond the ends are inputs too, where a prediction reads them.
    start = min(used[0] + design.shift - design.taps + 1, 0)
    signals = design.excerpt(start, max(used[-1] + design.shift + 1, design.signals.shape[2]))
    signals -= (first + drift)[:, None]
    return dataclasses.replace(
        design, signals=signals, shift=int(design.shift - start), means=first + drift, bias_scale=deviation or 1.0
    )
