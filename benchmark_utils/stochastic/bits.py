"""Signs, packed eight to a byte."""

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.compiler.jit import jit, jit_with


@jit_with(forceinline=True)
def _coin(key: int, index: int) -> bool:
    """A fair coin that depends only on its arguments (the SplitMix64 mixer), so all processes agree on it."""
    state = np.uint64(key) + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bool(state >> np.uint64(63))


@jit
def pack_signs(values: Array, key: int) -> Array:
    """One bit for each value, set if it is positive. A bit cannot say zero, so a coin settles those."""
    flags = np.zeros(-(-values.size // 8) * 8, np.uint8)
    for i in range(values.size):
        flags[i] = (values[i] > 0) | ((values[i] == 0) & _coin(key, i))
    # The product gathers the low bits of eight bytes into its top byte.
    words, packed = flags.view(np.uint64), np.empty(flags.size // 8, np.uint8)
    for i in range(packed.size):
        packed[i] = (words[i] * np.uint64(0x0102040810204080)) >> np.uint64(56)
    return packed


@jit
def add_signs(target: Vector, weight: float, packed: Array) -> None:
    """`target += weight * signs`."""
    whole = target.size // 8
    for i in range(whole):
        for bit in range(8):
            target[8 * i + bit] += weight if packed[i] & (1 << bit) else -weight
    for bit in range(target.size % 8):
        target[8 * whole + bit] += weight if packed[whole] & (1 << bit) else -weight
