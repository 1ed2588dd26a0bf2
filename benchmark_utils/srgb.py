"""The tone curve of sRGB (IEC 61966-2-1), between stored levels and linear light. Both are 1 for white."""

import numpy as np

from benchmark_utils.compiler.arrays import Array


def decode(levels: Array) -> Array:
    return np.where(levels > 0.04045, ((abs(levels) + 0.055) / 1.055) ** 2.4, levels / 12.92)


def encode(light: Array) -> Array:
    """Negative light is black: the curve is so steep there that a faint ripple would be a deep one."""
    light = np.maximum(light, 0.0)
    return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
