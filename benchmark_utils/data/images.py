"""Images: the phantom, scikit-image's samples, and users' pictures and arrays."""

from pathlib import Path
from typing import Any

import numpy as np

# It loads its submodules when they are first used.
import skimage

from benchmark_utils import srgb
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import FORMATS, checked, describe, file_name, read_array
from benchmark_utils.data.files import once, reading
from benchmark_utils.errors import BadInput

# Those that ship inside scikit-image; it would download the others.
SAMPLES = (
    *("astronaut", "brick", "camera", "cat", "cell", "checkerboard", "chelsea", "clock", "coffee", "coins"),
    *("grass", "gravel", "horse", "hubble_deep_field", "moon", "page", "retina", "rocket", "text"),
)


def is_picture(source: Any) -> bool:
    """Whether its levels have no units: a picture file, or the 8-bit or 16-bit array that one is read into."""
    if isinstance(source, np.ndarray):
        return source.dtype.type in (np.uint8, np.uint16)
    return file_name(source).lower().endswith((".png", ".tif", ".tiff", ".jpg", ".jpeg"))


def says_srgb(source: Any) -> bool:
    if not (file_name(source) and is_picture(source)):
        return False
    from benchmark_utils.data.formats import pictures

    with reading(file_name(source)) as path:
        return once(pictures.says_srgb, path)


def load_image(
    source: Any,
    label: str = "",
    *,
    background: float = 1.0,
    allow_nan: bool = False,
    is_srgb: bool = False,
    keeps_colour: bool = False,
) -> Array:
    """Pictures are scaled to [0, 1], and show `background` where transparent. Other arrays keep their values.

    With `is_srgb` the result is linear light, in which the colours are also mixed to grey, unless it `keeps_colour`.
    """
    pixels = np.atleast_3d(_pixels(source, label, allow_nan))
    colours, opacity = np.split(pixels, [3 if pixels.shape[2] >= 3 else 1], axis=2)
    if is_srgb and (colours > 2).any():
        raise BadInput(
            f"{describe(source, label)}: in sRGB white is 1, but its values reach {np.nanmax(colours):g}. "
            "Scale them, or give encoding=linear."
        )
    colours = srgb.decode(colours) if is_srgb else colours
    if opacity.size:
        colours = colours * opacity + background * (1 - opacity)
    if colours.shape[2] == 1:
        return colours[..., 0]
    # A grey picture is often stored as three equal colours.
    is_colour = keeps_colour and any((abs(colours[..., 0] - colours[..., c]) > 0).any() for c in (1, 2))
    return colours if is_colour else skimage.color.rgb2gray(colours)


def _pixels(source: Any, label: str, allow_nan: bool) -> Array:
    name = file_name(source)
    if name == "phantom":
        return skimage.data.shepp_logan_phantom()
    if name in SAMPLES:
        return skimage.util.img_as_float64(getattr(skimage.data, name)())
    if is_picture(name):
        from benchmark_utils.data.formats import pictures

        with reading(name) as path:
            return checked(once(pictures.read, path), allow_nan=allow_nan)
    if name and Path(name.partition("::")[0]).suffix.lower() not in FORMATS:
        raise BadInput(
            f"{label or 'image'} must be a PNG, TIFF, JPEG or array file, phantom, "
            f"or one of {', '.join(SAMPLES)}; got {name!r}."
        )
    values = read_array(source, label, allow_nan=allow_nan).values
    if values.ndim != 2 and values.shape[2:] not in ((3,), (4,)):
        raise BadInput(
            f"{describe(source, label)}: an image has two axes, and perhaps a third for its colours, "
            f"but this array has shape {values.shape}. For a stack, use microscopy."
        )
    return values / np.iinfo(source.dtype).max if is_picture(source) else values


def resized_shape(image: Array, size: int | None) -> tuple[int, ...]:
    """The shape whose longer side is `size`."""
    longer = max(image.shape[:2])
    return *(max(round(side * (size or longer) / longer), 1) for side in image.shape[:2]), *image.shape[2:]


def sized_image(source: Any, size: int | None, label: str = "", **options: Any) -> Array:
    image = load_image(source, label, **options)
    shape = resized_shape(image, size)
    if shape == image.shape:
        return image
    # Nearest neighbours keep the phantom piecewise constant.
    options = {"order": 0, "anti_aliasing": False} if file_name(source) == "phantom" else {}
    return skimage.transform.resize(image, shape, **options)
