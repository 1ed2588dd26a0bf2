"""Total variation as the mean of components whose proxes separate, because no two of their stars share a pixel.

A star is a pixel with its links: all of them if the grid is isotropic, and otherwise one.
"""

import math

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import inlined, jit
from benchmark_utils.penalties.grid import Grid


@jit
def count_components(grid: Grid) -> int:
    """Anisotropic: the even and the odd links of each axis. Isotropic: a colour for each pixel of a star."""
    return len(grid.sizes) + 1 if grid.isotropic else 2 * len(grid.sizes)


@inlined
def _link(grid: Grid, v: Vector, i: int, axis: int, d: int, c: int, shift: float) -> tuple[float, float, float]:
    """The gain and difference of a star's link, or zeros, and the inverse of its entry in `gains² + shift`."""
    if not (grid.links[d, i] and (grid.isotropic or d == axis)):
        return 0.0, 0.0, 0.0
    gain, at = grid.gains[d], len(grid.channels) * i + c
    return gain, gain * (v[at + len(grid.channels) * grid.strides[d]] - v[at]), 1.0 / (gain * gain + shift)


@inlined
def _pull(grid: Grid, v: Vector, x: Vector, i: int, axis: int, shift: float, moves: bool) -> tuple[float, float]:
    """For the star's differences `D` and `M = D Dᵀ + shift`, the dual is `p = M⁻¹ D v`. Return `pᵀp` and `pᵀM⁻¹p`.

    `D Dᵀ` is `diag(gains²)` plus `gains gainsᵀ`, so Sherman and Morrison's formula inverts `M`.
    """
    squares = curved = 0.0
    for c in range(len(grid.channels)):
        along, norm, overlap = 0.0, 1.0, 0.0
        for d in range(len(grid.sizes)):
            gain, difference, inverse = _link(grid, v, i, axis, d, c, shift)
            along, norm = along + inverse * gain * difference, norm + inverse * gain * gain
        for d in range(len(grid.sizes)):
            gain, difference, inverse = _link(grid, v, i, axis, d, c, shift)
            p = inverse * (difference - gain * along / norm)
            squares, curved, overlap = squares + p * p, curved + inverse * p * p, overlap + inverse * gain * p
            if moves and gain:
                x[len(grid.channels) * i + c] += gain * p
                x[len(grid.channels) * (i + grid.strides[d]) + c] -= gain * p
        curved -= overlap * overlap / norm
    return squares, curved


@jit
def prox_of_component(grid: Grid, v: Vector, weight: float, component: int) -> Vector:
    x, limit, (axis, parity) = v.copy(), weight * count_components(grid), divmod(component, 2)
    for start in range(0, grid.pixels if weight else 0, grid.sizes[0]):
        if grid.isotropic:
            first, step = component, len(grid.sizes) + 1
            for d in range(1, len(grid.sizes)):
                first = (first - (d + 1) * (start // grid.strides[d] % grid.sizes[d])) % step
        elif axis == 0:
            first, step = parity, 2
        else:
            first, step = (start // grid.strides[axis] % grid.sizes[axis] % 2 != parity) * grid.sizes[0], 1
        for i in range(start + first, start + grid.sizes[0], step):
            # Raise the shift until `‖p‖ ≤ limit`. Newton's step on `1 / ‖p‖` never overshoots; for one link it lands.
            shift = grid.huber / limit
            for _ in range(100 if grid.isotropic else 1):
                squares, curved = _pull(grid, v, x, i, axis, shift, False)
                excess = math.sqrt(squares) / limit - 1.0
                shift += excess * squares / curved if excess > 0.0 else 0.0
                if not excess > 1e-7:
                    break
            _pull(grid, v, x, i, axis, shift, True)
    return x
