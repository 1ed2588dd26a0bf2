"""An exponential and a logarithm that vectorise. Numba's own call the C library once per element."""

import math
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from benchmark_utils.compiler.jit import jit_with

_TAYLOR = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
_ARTANH = tuple(2 / k for k in range(21, 0, -2))
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
_LOG2_E = 1 / math.log(2)
# log 2 in two pieces, the first short enough to multiply exactly.
_LOG_2_HIGH, _LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds to an integer, and leaves that integer's biased exponent in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023


@intrinsic
def _low_bits_as_exponent(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], context.get_value_type(types.int64))
        return builder.bitcast(builder.shl(bits, bits.type(52)), arguments[0].type)

    return types.float64(types.float64), generate


@jit_with(fastmath={"contract"}, forceinline=True)
def exp(x: float) -> float:
    """`exp(x)` for `x <= 700`, to rounding. It stops at `exp(-200)`: products of smaller numbers are slow."""
    x = -200.0 if x < -200.0 else x
    rounded = x * _LOG2_E + _ROUNDER
    power = rounded - _ROUNDER
    remainder = x - power * _LOG_2_HIGH - power * _LOG_2_LOW
    series = 0.0
    for k in range(len(_TAYLOR)):
        series = series * remainder + _TAYLOR[k]
    return series * _low_bits_as_exponent(rounded)


@jit_with(fastmath={"contract"}, forceinline=True)
def log(x: float) -> float:
    """`log(x)` for a positive `x` that is not subnormal, to rounding."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (power << 52)).view(np.float64)
    ratio, series = (mantissa - 1.0) / (mantissa + 1.0), 0.0
    for k in range(len(_ARTANH)):
        series = series * (ratio * ratio) + _ARTANH[k]
    return power * _LOG_2_HIGH + (power * _LOG_2_LOW + ratio * series)
