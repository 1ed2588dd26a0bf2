"""FISTA with gradient restarts, in NumPy."""

import math
from collections.abc import Callable, Iterator

from benchmark_utils.compiler.arrays import Array


def fista(proximal_step: Callable[[Array], Array], x: Array) -> Iterator[Array]:
    y, t = x, 1.0
    while True:
        earlier, x = x, proximal_step(y)
        yield x
        y, t = look_ahead(x, earlier, y, t)


def look_ahead(x: Array, earlier: Array, y: Array, t: float) -> tuple[Array, float]:
    moved = x - earlier
    lag, t = (0.0, 1.0) if (y - x) @ moved > 0 else (t - 1, 0.5 + math.sqrt(0.25 + t * t))
    return x + lag / t * moved, t
