"""Gradients from a 16-bit copy of a dense matrix, which still lead to float64 accuracy.

The copy only measures change since an anchor, a point where the exact matrix was applied. Its rounding
error is then proportional to the distance from the anchor, and the anchor moves before that error matters.
"""

from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import SINGLES, aligned, aligned_empty
from benchmark_utils.compiler.threads import share, spread
from benchmark_utils.linalg.products import BAND
from benchmark_utils.linalg.vectors import add_to, assign, fill, largest_magnitude, squared_distance, sum_of_rows
from benchmark_utils.losses import Loss
from benchmark_utils.operators.base import Operator
from benchmark_utils.operators.matrix.packed import add_band, multiply_band, pack, words_for
from benchmark_utils.operators.matrix.stored import StoredMatrix

# The anchor may be this many steps away. With entries good to 4e-5, the error is then 4% of a step.
_REACH = 1000.0


class Anchor(NamedTuple):
    """The packed rows and their scales, and all that the exact matrix gave at the point `x`."""

    words: Array
    scales: Array2D
    x: Vector
    z: Array2D
    slope: Array2D
    gradient: Vector


@kernel
def _pack_part(part: int, parts: int, planes: Array, words: Array, scales: Array2D) -> None:
    lo, hi = share(words.shape[1], part, parts)
    for c in range(len(planes)):
        for i in range(lo, hi):
            scales[c, i] = pack(planes[c, min(i, planes.shape[1] - 1)], words[c, i])


@jit
def _pack_rows(parts: int, planes: Array, words: Array, scales: Array2D) -> None:
    spread(_pack_part, parts, (planes, words, scales))


@jit
def _pull_back_change(
    part: int, parts: int, anchor: Anchor, loss: Loss, change: Array, length: float, room: Any, sums: Array2D
) -> None:
    (z, slope, costs), words, scales = room, anchor.words, anchor.scales
    first, last = share(words.shape[1] // BAND, part, parts)
    partial, weights = aligned(np.zeros(change.size + SINGLES, np.float32)), np.empty(BAND, np.float32)
    cost, unit, products = 0.0, 0.0, np.empty(BAND)
    for lo in range(first * BAND, last * BAND, BAND):
        hi = min(lo + BAND, z.shape[1])
        for c in range(len(z)):
            multiply_band(words[c, lo:], change, products)
            for i in range(lo, hi):
                z[c, i] = anchor.z[c, i] + length * scales[c, i] * products[i - lo]
        cost += loss.evaluate(z, slope, lo, hi)
        for c in range(len(z)):
            for i in range(lo, lo + BAND):
                products[i - lo] = scales[c, i] * (slope[c, i] - anchor.slope[c, i]) if i < hi else 0.0
            # In a unit that keeps up with the largest weight, any data fit the range of float32.
            peak = largest_magnitude(products)
            if peak > 1e6 * unit:
                add_to(sums[part], unit, partial)
                fill(partial, 0.0)
                unit = peak
            for i in range(BAND):
                weights[i] = products[i] / unit if unit else 0.0
            add_band(words[c, lo:], weights, partial)
    add_to(sums[part], unit, partial)
    costs[part] = cost


class NarrowDense(Operator):
    is_narrow = True
    exact: Operator
    parts: int
    anchor: Anchor
    previous: Vector

    def __init__(self, exact: StoredMatrix) -> None:
        *output_shape, unknowns = exact.rows.planes.shape
        shape = output_shape[0], -(-output_shape[1] // BAND) * BAND
        words, scales = aligned_empty((*shape, words_for(unknowns)), np.int32), np.empty(shape)
        _pack_rows(exact.parts, exact.rows.planes, words, scales)
        # The origin with a zero slope is an exact anchor that costs no pass.
        x, gradient, z, slope = np.zeros(unknowns), np.zeros(unknowns), np.zeros(output_shape), np.zeros(output_shape)
        anchor = Anchor(words, scales, x, z, slope, gradient)
        super().__init__(exact=exact, parts=exact.parts, anchor=anchor, previous=np.full(unknowns, np.inf))

    def forward(self, x: Vector, z: Array2D) -> None:
        self.exact.forward(x, z)

    def adjoint(self, z: Array2D) -> Vector:
        return self.exact.adjoint(z)

    def pull_back(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> tuple[float, Vector]:
        anchor = self.anchor
        length, step = np.sqrt(squared_distance(x, anchor.x)), np.sqrt(squared_distance(x, self.previous))
        assign(self.previous, x)
        if length > _REACH * step:
            cost, gradient = self.exact.pull_back(loss, x, z, slope)
            assign(anchor.x, x)
            assign(anchor.z.ravel(), z.ravel())
            assign(anchor.slope.ravel(), slope.ravel())
            assign(anchor.gradient, gradient)
            return cost, gradient
        change = aligned(np.zeros(2 * anchor.words.shape[2] + SINGLES, np.float32))
        for j in range(x.size):
            change[j] = (x[j] - anchor.x[j]) / length if length else 0.0
        sums, costs = np.zeros((self.parts, x.size)), np.empty(self.parts)
        spread(_pull_back_change, self.parts, (anchor, loss, change, length, (z, slope, costs), sums))
        gradient = sum_of_rows(sums)
        add_to(gradient, 1.0, anchor.gradient)
        return costs.sum(), gradient
