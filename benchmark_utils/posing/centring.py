"""Taking the means out of a problem with an intercept. It is a change of variables, so offsets cost no accuracy."""

import dataclasses
import math

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.losses import Loss
from benchmark_utils.operators.convolution import Convolution


def weighted_means(rows: Array2D, weights: Array | None) -> Vector:
    return rows.mean(axis=1) if weights is None else np.einsum("ij,j->i", rows, weights) / weights.sum()


def newest_inputs(design: Convolution, weights: Array | None) -> tuple[Array, Array]:
    """The recorded inputs that the first tap reads, and as (signals, samples) the weights of their predictions."""
    lo = max(-design.shift, 0)
    hi = max(min(design.samples, design.signals.shape[2] - design.shift), lo)
    inputs = design.signals[:, :, lo + design.shift : hi + design.shift]
    if weights is None:
        return inputs, np.ones((len(inputs), hi - lo))
    return inputs, weights.reshape(len(inputs), -1)[:, lo:hi]


def centre_inputs(design: Convolution, weights: Array | None, counted: Array | None) -> Convolution:
    """Predictions are kept exactly wherever `counted` is not zero."""
    inputs, shares = newest_inputs(design, weights)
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


def centre_targets(
    design: Convolution, loss: Loss, weights: Array | None, counted: Array | None, in_place: bool
) -> tuple[Convolution, Loss, Vector]:
    """Also return the start: no kernel, and the best constant prediction."""
    best, x0 = loss.best_constant(weighted_means(loss.targets, weights)), np.zeros(design.unknowns)
    if loss.is_quadratic:
        targets = np.subtract(loss.targets, best[:, None], out=loss.targets if in_place else None)
        targets[:, [] if counted is None else counted == 0] = 0
        return dataclasses.replace(design, offsets=best), loss.replace(targets=targets), x0
    x0[design.size :] = best / design.bias_scale
    return design, loss, x0
