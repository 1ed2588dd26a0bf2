"""Forward differences on a flattened image, and the cost that total variation gives them."""

import math
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.compiler.jit import jit_with


class Grid(NamedTuple):
    """Entry `i` is linked to `i + 1` where `right[i]`, and to `i + stride` where `down[i]`."""

    right: Array
    down: Array
    stride: int
    isotropic: bool
    # The width of the Huber function; zero for the absolute value.
    huber: float


def make_grid(shape: tuple[int, ...], size: int, isotropic: bool, huber: float) -> Grid:
    """Link an image along both axes, and a signal or kernel along its last. Entries past it stay unlinked."""
    index, pixels, width = np.arange(size), math.prod(shape), shape[-1]
    stride = width if len(shape) == 2 and shape[0] > 1 else 0
    right = (index < pixels) & (index % width < width - 1)
    return Grid(right, (index < pixels - stride) & (stride > 0), stride, isotropic, huber)


@jit_with(forceinline=True)
def link_cost(across: float, down: float, isotropic: bool, huber: float, real: Any) -> float:
    """The cost of one pixel's differences, computed in the type `real`."""
    if isotropic:
        return np.sqrt(across * across + down * down)
    a, b = min(abs(across), huber), min(abs(down), huber)
    half_curvature = real(0.5 / huber if huber else 0.0)
    return abs(across) - a + abs(down) - b + half_curvature * (a * a + b * b)


@jit_with(forceinline=True)
def differences(grid: Grid, x: Vector, i: int) -> tuple[float, float]:
    return x[i + 1] - x[i] if grid.right[i] else 0.0, x[i + grid.stride] - x[i] if grid.down[i] else 0.0


@jit_with(forceinline=True)
def add_transposed(grid: Grid, out: Vector, i: int, across: float, down: float) -> None:
    """Add the adjoint of `differences` at entry `i`."""
    if grid.right[i]:
        out[i] -= across
        out[i + 1] += across
    if grid.down[i]:
        out[i] -= down
        out[i + grid.stride] += down
