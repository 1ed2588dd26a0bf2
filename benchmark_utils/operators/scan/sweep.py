"""From the unknowns to a pass over the frames, and from what that sums to their gradient."""

import math

import numpy as np

from benchmark_utils.compiler import pages
from benchmark_utils.compiler.addresses import call_at
from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import add_to, assign, dot, fill, total
from benchmark_utils.operators.scan.frames import REACH, Measured, Mode, Scan, collect, extent, lay_out


@jit
def _extend(scan: Scan, inner: Vector, outer: Vector, back: bool) -> None:
    """Repeat the object's edge into its margins, or add those `back` to it."""
    height, width, margin = scan.geometry.height, 2 * scan.geometry.width, scan.margin
    for i, wide in enumerate(outer.reshape(height + 2 * margin, -1)):
        row, start = inner[min(max(i - margin, 0), height - 1) * width :][:width], 2 * margin
        middle = outer[i * wide.size + start :][:width]
        if back:
            add_to(row, 1.0, middle)
        else:
            assign(middle, row)
        for j in range(start):
            for outside, edge in ((j, j % 2), (start + width + j, width - 2 + j % 2)):
                if back:
                    row[edge] += wide[outside]
                else:
                    wide[outside] = row[edge]


@jit
def _as_probes(scan: Scan, entries: Vector) -> Array:
    return entries.view(np.complex128).reshape(scan.geometry.probes.shape)


@jit
def _move(scan: Scan, moves: Vector) -> Array2D:
    """Set the corners. Return each one's derivative by its unknown, which is zero where it is held at the margin."""
    geometry, (_, scale, frames), slopes = scan.geometry, scan.freedom, np.empty(scan.sums.corners.shape)
    for j in range(len(slopes)):
        for axis, side in enumerate((geometry.height, geometry.width)):
            wanted = geometry.corners[j, axis] + scale * moves[2 * frames[j] + axis]
            # Written so that NaN is held too.
            corner = min(wanted, side - geometry.probes.shape[1 + axis] + REACH) if wanted > -REACH else -REACH
            scan.corners[j, axis], slopes[j, axis] = corner + scan.margin, scale if corner == wanted else 0.0
    return slopes


@jit
def sweep(scan: Scan, measured: Measured, x: Vector, z: Array2D, mode: Mode) -> tuple[float, Vector]:
    """Return the cost and the gradient or adjoint, as far as the mode computes them."""
    geometry, costs, (height, width) = scan.geometry, np.zeros(len(scan.work)), extent(scan)
    size, is_blind = geometry.channels * geometry.height * geometry.width, scan.freedom.probe_norm > 0
    end = size + 2 * geometry.probes.size * is_blind
    image, probes, slopes = x[:size], x[size:end], _move(scan, x[end:])
    gain = scan.freedom.probe_norm / math.sqrt(dot(probes, probes)) if is_blind else 1.0
    if is_blind:
        lay_out(_as_probes(scan, probes), gain, scan.probes)
    result = pages.empty(0 if mode in (Mode.FORWARD, Mode.COST) else x.size if is_blind else size)
    gradient = pages.empty(2 * height * width) if scan.margin and result.size else result[:size]
    if scan.margin and mode != Mode.ADJOINT:
        image = pages.empty(2 * height * width)
        _extend(scan, x[:size], image, False)
    call_at(scan.entry, (scan, measured, image, z, mode, costs, gradient))
    fill(result[0 if scan.margin else size :], 0.0)
    if scan.margin and result.size:
        _extend(scan, result[:size], gradient, True)
    if is_blind and result.size:
        for part in range(len(scan.work)):
            collect(scan.sums.probes[part], gain, _as_probes(scan, result[size:end]))
        # The probes' own length does not matter.
        add_to(result[size:end], -dot(result[size:end], probes) / dot(probes, probes), probes)
        for j in range(len(slopes)):
            for axis in range(2):
                result[end + 2 * scan.freedom.frames[j] + axis] = slopes[j, axis] * scan.sums.corners[j, axis]
    return total(costs), result
