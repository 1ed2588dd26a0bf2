"""A user's stack of counts: its stored numbers, the size of its voxels, and where the detector was full."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import FORMATS, checked, describe, file_name, read_array
from benchmark_utils.data.channels import COLOURS, Choice
from benchmark_utils.data.files import naming, reading
from benchmark_utils.errors import BadInput

_TIFFS = (".tif", ".tiff", ".btf", ".tf8")
# An array with 3 or 4 columns is a colour picture if its other sides are at least this long.
_SMALLEST_PICTURE = 32


class Stack(NamedTuple):
    # (depth, height, width) or (height, width), read-only and of the stored type.
    values: Array
    # In micrometres, if the file says.
    pixel: float | None
    z_step: float | None


def read_stack(source: Any, label: str, channel: int | None = None, allow_nan: bool = False) -> Stack:
    name, choice = file_name(source), Choice(channel, is_shared=label in ("blur", "truth"))
    if not name or Path(name.partition("::")[0]).suffix.lower() in (*FORMATS, ".py"):
        values = read_array(source, label, allow_nan=allow_nan, keep_type=True).values
        with naming(describe(source, label)):
            return Stack(_from_array(values, choice), None, None)
    from benchmark_utils.data.formats import pictures, tiff_stacks

    with reading(name) as path:
        if path.suffix.lower() in _TIFFS:
            values, pixel, z_step = tiff_stacks.read(path, choice)
        elif path.suffix.lower() == ".png":
            values, pixel, z_step = _from_pixels(pictures.stored_png(path), choice), None, None
        else:
            raise BadInput(
                "a stack must be a TIFF, PNG or array file. Fiji can save a microscope's own format as TIFF."
            )
        return Stack(checked(values, allow_nan=allow_nan, keep_type=True), pixel, z_step)


def _from_array(values: Array, choice: Choice) -> Array:
    stack = values.squeeze() if values.ndim > 3 else values
    if stack.ndim not in (2, 3):
        raise BadInput(
            f"has shape {values.shape}, and no names for its axes. "
            "Give one channel at one time, as (depth, height, width) or (height, width)."
        )
    if stack.ndim == 3 and stack.shape[2] in (3, 4) and min(stack.shape[:2]) >= _SMALLEST_PICTURE:
        return _from_pixels(stack, choice)
    choice.among(1)
    return stack[0] if stack.ndim == 3 and len(stack) == 1 else stack


def _from_pixels(pixels: Array, choice: Choice) -> Array:
    pixels = np.atleast_3d(pixels)
    count = pixels.shape[2]
    return pixels[..., choice.among(count, COLOURS[:count] if count > 2 else ("grey", "alpha"))]


def saturated(values: Array) -> Array | None:
    """The voxels at the detector's ceiling, if any are: the type's largest value, or a plateau in noisy data."""
    low, top = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if not low < top:
        return None
    planes = values if values.ndim == 3 else values[None]
    is_full = values.dtype.kind in "iu" and top == np.iinfo(values.dtype).max
    if is_full or (_piles_up(planes, low, top) and _is_noisy(planes, float(top) - float(low))):
        return values == top
    return None


def _piles_up(planes: Array, low: Any, top: Any) -> bool:
    """Counts grow rarer towards their largest, unless they were clipped there."""
    at_top = _count(planes, top)
    # The last level of a converter of 10 bits or more is no accident.
    if top >= 1023 and math.log2(float(top) + 1).is_integer():
        return at_top >= 2
    if at_top < 8:
        return False
    below = max(plane.max(where=plane < top, initial=low) for plane in planes)
    return at_top >= 4 * _count(planes, below)


def _count(planes: Array, level: Any) -> int:
    return sum(int(np.count_nonzero(plane == level)) for plane in planes)


def _is_noisy(planes: Array, span: float) -> bool:
    """Of three steps along a row, noise makes 5 in 12 zigzag. A smooth or flat object makes next to none."""
    rows = planes[:: math.ceil(len(planes) / 16), :: math.ceil(planes.shape[1] / 64)]
    steps = np.diff(rows.astype(float))
    # Rounding errors are not noise.
    signs = np.sign(steps) * (abs(steps) > 4e-6 * span)
    turns = signs[..., 1:] * signs[..., :-1]
    first, second = turns[..., :-1], turns[..., 1:]
    return bool(np.sum((first < 0) & (second < 0)) > 10 + 0.15 * np.sum(abs(first * second) > 0))
