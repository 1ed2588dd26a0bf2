"""An order of the frames in which each half, quarter, eighth and sixteenth covers the whole object evenly."""

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.base import Design

_MOST = 16


def usual_subsets(design: Design) -> int:
    """Each step also passes over the object, which should cost less than the subset's frames."""
    most = min(design.output_shape[1] // (2 * design.size), design.max_blocks // 12, _MOST)
    return 2 ** max(most.bit_length() - 1, 0)


def spread_order(corners: Array, count: int = _MOST) -> Array:
    if count == 1 or len(corners) < 2:
        return np.arange(len(corners))
    path = _path(corners)
    return np.concatenate([half[spread_order(corners[half], count // 2)] for half in (path[1::2], path[::2])])


def _path(points: Array) -> Array:
    """An order that pairs near points, from halving them along their longer side again and again."""
    if len(points) < 3:
        return np.lexsort(points.T)
    order = np.argsort(points[:, np.ptp(points, axis=0).argmax()], kind="stable")
    return np.concatenate([half[_path(points[half])] for half in np.split(order, [(len(order) + 1) // 4 * 2])])
