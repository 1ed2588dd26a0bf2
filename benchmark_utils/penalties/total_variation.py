"""Total variation: anisotropic, isotropic, and smoothed by a Huber function."""

import math
from typing import ClassVar

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.penalties.base import Accuracy, Penalty
from benchmark_utils.penalties.grid import Grid, add_transposed, differences, link_cost, make_grid
from benchmark_utils.penalties.primal_dual import dual_size, tv_prox

HUBER_WIDTH = 0.01


@jit
def _prox_of_pairs(grid: Grid, v: Vector, weight: float, component: int) -> Vector:
    """Components are the disjoint pairs that start on even columns, odd columns, even rows and odd rows."""
    result, width = v.copy(), grid.stride or v.size
    for row in range(v.size // width):
        for column in range(width):
            if (column if component < 2 else row) % 2 == component % 2:
                i = row * width + column
                across, down = differences(grid, v, i)
                pull = weight * (across if component < 2 else down) / (2.0 * weight + grid.huber)
                pull = -min(max(pull, -weight), weight)
                add_transposed(grid, result, i, pull * (component < 2), pull * (component >= 2))
    return result


@jit
def _prox_of_corners(grid: Grid, v: Vector, weight: float, component: int) -> Vector:
    """A corner is a pixel with its right and lower neighbours. Three colours make corners disjoint."""
    result = v.copy()
    for row in range(v.size // grid.stride):
        for column in range((component + row) % 3, grid.stride, 3):
            i = row * grid.stride + column
            across, down = differences(grid, v, i)
            # The dual solves (D Dᵀ + shift) p = D v with ‖p‖ ≤ weight. D Dᵀ has eigenvectors (1, ±1).
            coupling = 1.0 if grid.right[i] and grid.down[i] else 0.0
            even, odd, shift = 0.5 * (across + down), 0.5 * (across - down), 0.0
            while True:
                a, b = even / (2.0 + coupling + shift), odd / (2.0 - coupling + shift)
                excess = math.sqrt(2.0 * (a * a + b * b)) / weight - 1.0
                if not excess > 1e-14:
                    break
                # Newton's step on 1 / ‖p‖, which is concave in the shift, never overshoots.
                shift += (
                    excess * (a * a + b * b) / (a * a / (2.0 + coupling + shift) + b * b / (2.0 - coupling + shift))
                )
            add_transposed(grid, result, i, -a - b, b - a)
    return result


class TV(Penalty):
    """The sum of absolute forward differences."""

    name = "tv"
    isotropic: ClassVar[bool] = False
    huber: ClassVar[float] = 0.0
    grid: Grid

    def __init__(self, shape: tuple[int, ...], size: int) -> None:
        grid = make_grid(shape, size, self.isotropic, self.huber)
        components = (3 if self.isotropic else 4) if grid.stride else 2
        super().__init__(components=components, dual_size=dual_size(grid), grid=grid)

    def value(self, x: Vector) -> float:
        grid, total = self.grid, 0.0
        for i in range(x.size):
            across, down = differences(grid, x, i)
            total += link_cost(across, down, grid.isotropic, grid.huber, np.float64)
        return total

    def prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        return tv_prox(self.grid, v, weight, accuracy, dual)

    def component_prox(self, v: Vector, weight: float, component: int) -> Vector:
        if weight == 0.0:
            return v.copy()
        if self.components == 3:
            return _prox_of_corners(self.grid, v, 3.0 * weight, component)
        return _prox_of_pairs(self.grid, v, self.components * weight, component)


class IsotropicTV(TV):
    """The sum over pixels of the length of the forward-difference vector."""

    name = "tv_iso"
    isotropic = True


class HuberTV(TV):
    """`tv`, with `|d|` replaced by `d² / 2δ` up to `δ = HUBER_WIDTH`, and by `|d| - δ / 2` beyond."""

    name = "huber_tv"
    huber = HUBER_WIDTH
    curvature_bound = 8.0 / HUBER_WIDTH

    def gradient(self, x: Vector) -> Vector:
        grid, result = self.grid, np.zeros(x.size)
        for i in range(x.size):
            across, down = differences(grid, x, i)
            add_transposed(grid, result, i, across / max(abs(across), grid.huber), down / max(abs(down), grid.huber))
        return result

    def curve(self, x: Vector, v: Vector) -> Vector:
        grid, result = self.grid, np.zeros(x.size)
        for i in range(x.size):
            (across, down), (a, b) = differences(grid, x, i), differences(grid, v, i)
            a, b = a * (abs(across) <= grid.huber), b * (abs(down) <= grid.huber)
            add_transposed(grid, result, i, a / grid.huber, b / grid.huber)
        return result
