"""Total variation: anisotropic, isotropic, and smoothed by a Huber function."""

import math
from collections.abc import Sequence

import numpy as np

from benchmark_utils.axes import Axis
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.moduli import inner_products, stretched
from benchmark_utils.linalg.vectors import add_to
from benchmark_utils.penalties.base import Accuracy, Penalty
from benchmark_utils.penalties.grid import (
    Grid,
    keep_links,
    link_lengths,
    make_grid,
    periodic_differences,
    periodic_divergence,
)
from benchmark_utils.penalties.tv_parts import count_components, prox_of_component
from benchmark_utils.penalties.tv_prox import dual_size, tv_prox

HUBER_WIDTH = 0.01


class TV(Penalty):
    """The sum of the lengths of forward differences; if isotropic, of the length of all that each pixel has.

    With a Huber width `δ`, a length `d` costs `d² / 2δ` up to `δ`, and `d - δ / 2` beyond.
    """

    is_stencil = True
    grid: Grid

    def __init__(
        self,
        shape: tuple[int, ...],
        size: int,
        axes: Sequence[Axis] | None,
        isotropic: bool = False,
        huber: float = 0.0,
    ) -> None:
        grid = make_grid(shape, size, axes, isotropic, huber)
        super().__init__(components=count_components(grid), dual_size=dual_size(grid), grid=grid)
        self.name = "huber_tv" if huber else "tv_iso" if isotropic else "tv"
        self.curvature_bound = grid.bound / huber if huber else math.inf

    def value(self, x: Vector) -> float:
        return self.outer_value(self.K(x))

    def prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        return tv_prox(self.grid, v, weight, -math.inf, np.empty(0), accuracy, dual)

    def positive_prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        return tv_prox(self.grid, v, weight, 0.0, np.empty(0), accuracy, dual)

    def component_prox(self, v: Vector, weight: float, component: int) -> Vector:
        return prox_of_component(self.grid, v, weight, component)

    def gradient(self, x: Vector) -> Vector:
        u, width = self.K(x), self.grid.huber
        factors = link_lengths(self.grid, u)
        for i in range(factors.size):
            factors[i] = 1.0 / max(factors[i], width)
        keep_links(self.grid, factors, 0.0)
        return self.K_adjoint(stretched(u, factors, len(self.grid.channels)))

    def curve(self, x: Vector, v: Vector) -> Vector:
        u, change, width = self.K(x), self.K(v), self.grid.huber
        factors = link_lengths(self.grid, u)
        # Beyond the width, the cost does not curve along the difference itself.
        along = inner_products(u, change, len(self.grid.channels))
        for i in range(factors.size):
            along[i] = along[i] / factors[i] ** 2 if factors[i] > width else 0.0
            factors[i] = 1.0 / max(factors[i], width)
        add_to(change, -1.0, stretched(u, along, len(self.grid.channels)))
        keep_links(self.grid, factors, 0.0)
        return self.K_adjoint(stretched(change, factors, len(self.grid.channels)))

    def K(self, x: Vector) -> Vector:
        return periodic_differences(self.grid, x)

    def K_adjoint(self, u: Vector) -> Vector:
        return periodic_divergence(self.grid, u)

    def K_norm(self) -> float:
        return math.sqrt(self.grid.bound)

    def outer_value(self, u: Vector) -> float:
        grid, total = self.grid, 0.0
        lengths = link_lengths(grid, u)
        half_curvature = 0.5 / grid.huber if grid.huber else 0.0
        for i in range(grid.pixels if grid.isotropic else lengths.size):
            within = min(lengths[i], grid.huber)
            total += lengths[i] - within + half_curvature * within * within
        return total

    def outer_prox(self, u: Vector, weight: float) -> Vector:
        factors, knee = link_lengths(self.grid, u), max(weight + self.grid.huber, 1e-300)
        for i in range(factors.size):
            factors[i] = 1.0 - weight / max(factors[i], knee)
        keep_links(self.grid, factors, 1.0)
        return stretched(u, factors, len(self.grid.channels))
