"""Total variation as the mean of components whose proxes separate, because no two of their stars share a pixel.

A star is a pixel with its links: all of them if the grid is isotropic, and otherwise one.
"""

import math

import numpy as np

from benchmark_utils.compiler.arrays import Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.linalg.vectors import dot
from benchmark_utils.penalties.grid import Grid


@jit
def count_components(grid: Grid) -> int:
    """Anisotropic: the even and the odd links of each axis. Isotropic: a colour for each pixel of a star."""
    return len(grid.sizes) + 1 if grid.isotropic else 2 * len(grid.sizes)


@kernel
def _solve_shifted(gains: Vector, shift: float, b: Array2D, p: Array2D) -> None:
    """Solve `(D Dᵀ + shift) p = b` for a star's differences `D`. That is `diag(gains²)`, plus one of rank one."""
    for c in range(b.shape[1]):
        along, norm = 0.0, 1.0
        for d in range(len(b)):
            p[d, c] = 1.0 / (gains[d] ** 2 + shift) if gains[d] else 0.0
            along, norm = along + p[d, c] * gains[d] * b[d, c], norm + p[d, c] * gains[d] ** 2
        for d in range(len(b)):
            p[d, c] *= b[d, c] - gains[d] * along / norm


@jit
def _find_dual(gains: Vector, shift: float, limit: float, b: Array2D, p: Array2D, q: Array2D) -> None:
    """Raise the shift until `‖p‖ ≤ limit`. Newton's step on `1 / ‖p‖`, which is concave in it, never overshoots."""
    for _ in range(100):
        _solve_shifted(gains, shift, b, p)
        squares = dot(p.ravel(), p.ravel())
        if not math.sqrt(squares) > (1.0 + 1e-14) * limit:
            return
        _solve_shifted(gains, shift, p, q)
        shift += (math.sqrt(squares) / limit - 1.0) * squares / dot(p.ravel(), q.ravel())


@jit
def prox_of_component(grid: Grid, v: Vector, weight: float, component: int) -> Vector:
    axes, parts, limit = len(grid.sizes), len(grid.parts), weight * count_components(grid)
    x, gains = v.copy().reshape(-1, parts), np.empty(axes)
    b, p, q = np.empty((axes, parts)), np.empty((axes, parts)), np.empty((axes, parts))
    for i in range(grid.pixels if weight else 0):
        colour = 0
        for d in range(axes):
            index = i // grid.strides[d] % grid.sizes[d]
            colour += (d + 1) * index
            gains[d] = grid.gains[d] * grid.links[d, i] * (grid.isotropic or 2 * d + index % 2 == component)
        if grid.isotropic and colour % (axes + 1) != component:
            continue
        for d in range(axes):
            for c in range(parts):
                b[d, c] = gains[d] * (x[i + grid.strides[d], c] - x[i, c]) if gains[d] else 0.0
        _find_dual(gains, grid.huber / limit, limit, b, p, q)
        for d in range(axes):
            for c in range(parts if gains[d] else 0):
                x[i, c] += gains[d] * p[d, c]
                x[i + grid.strides[d], c] -= gains[d] * p[d, c]
    return x.reshape(-1)
