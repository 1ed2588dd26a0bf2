"""Users' weights, and the measurements that they cover."""

from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe, read_array
from benchmark_utils.data.images import is_picture, load_image
from benchmark_utils.errors import BadInput


def read_weights(source: Any, *shapes: tuple[int, ...]) -> Array | None:
    """Flat weights that were given in one of these shapes, axes of length one aside."""
    if source is None:
        return None
    name = describe(source, "weights")
    is_file = isinstance(source, str) and is_picture(source)
    weights = load_image(source, background=0) if is_file else read_array(source, "weights", allow_trials=True).values
    check_weights(weights, name, *shapes)
    return weights.ravel()


def check_weights(weights: Array, name: str, *shapes: tuple[int, ...]) -> None:
    if weights.squeeze().shape not in [tuple(side for side in shape if side != 1) for shape in shapes]:
        allowed = " or ".join(dict.fromkeys(map(str, shapes)))
        raise BadInput(f"{name} has shape {weights.shape}; one weight for each measurement has shape {allowed}.")
    if weights.min() < 0:
        raise BadInput(f"{name} has a negative weight, {weights.min():g}.")
    if not weights.any():
        raise BadInput(f"{name} is all zeros, so nothing is left to fit.")


def known(values: Array, weights: Array | None, name: str) -> Array:
    """`values`, whose first axis is the measurements, with zeros for the NaN that a zero weight allows."""
    if weights is None or values.dtype.kind not in "fc":
        return values
    is_missing = np.isnan(values)
    if (is_needed := is_missing.reshape(weights.size, -1).any(axis=1) & (weights > 0)).any():
        raise BadInput(f"{name}: NaN at measurement {is_needed.argmax()} (from 0), whose weight is not zero.")
    return np.where(is_missing, 0, values) if is_missing.any() else values
