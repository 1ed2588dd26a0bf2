"""Vectors of pixels, each of a few adjacent `parts`: one if it is real, two if it is complex, or its colours."""

from benchmark_utils.compiler import pages
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit_with


# Both are inlined, so that a constant number of parts lets them vectorise.
@jit_with(forceinline=True)
def inner_products(u: Vector, v: Vector, parts: int) -> Vector:
    """One for each pixel."""
    result = pages.empty(u.size // parts)
    for i in range(result.size):
        total = 0.0
        for c in range(parts):
            total += u[parts * i + c] * v[parts * i + c]
        result[i] = total
    return result


@jit_with(forceinline=True)
def stretched(u: Vector, factors: Vector, parts: int) -> Vector:
    """Each pixel times its factor."""
    result = pages.empty(u.size)
    for i in range(factors.size):
        for c in range(parts):
            result[parts * i + c] = factors[i] * u[parts * i + c]
    return result
