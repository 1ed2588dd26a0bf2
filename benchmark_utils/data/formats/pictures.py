"""PNG, JPEG and TIFF files, as upright pixels in [0, 1]: grey or RGB, with or without a last channel of opacity."""

import contextlib
import io
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageCms
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.files import make_room
from benchmark_utils.errors import BadInput

_ORIENTATION, _EXIF, _COLOUR_SPACE = 274, 34665, 40961
_COLOURS = {"MINISBLACK": 1, "MINISWHITE": 1, "PALETTE": 1, "RGB": 3, "YCBCR": 3}
# Four channels in double precision, and two copies on the way to grey.
_BYTES_PER_PIXEL = 80


def read(path: Path) -> Array:
    pixels, orientation = _read_tiff(path) if _is_tiff(path) else _read_png_or_jpeg(path)
    # EXIF's orientations 5 to 8 are 1 to 4 with the axes swapped.
    flips = [(), (1,), (0, 1), (0,)][(orientation - 1) % 4] if orientation else ()
    return np.flip(pixels.swapaxes(0, 1) if orientation > 4 else pixels, flips)


def stored_png(path: Path) -> Array:
    """Its own integers. A palette is only the look that a viewer gave to the counts."""
    with PIL.Image.open(path) as picture:
        make_room((picture.height, picture.width, len(picture.getbands())), 2)
        return np.asarray(picture if picture.mode == "P" else imagecodecs.png_decode(path.read_bytes()))


def says_srgb(path: Path) -> bool:
    """Whether the file gives its levels the tone curve of sRGB, or one near it. A profile overrules the rest."""
    info: dict[Any, Any]
    if _is_tiff(path):
        with tifffile.TiffFile(path) as file:
            page = _only_picture(file)
            info, colour_space = {"icc_profile": page.iccprofile}, page.tags.valueof(_EXIF, {}).get("ColorSpace")
    else:
        with PIL.Image.open(path) as picture:
            colour_space, info = picture.getexif().get_ifd(_EXIF).get(_COLOUR_SPACE), picture.info
    # A profile that is damaged, or is not for grey or RGB, says nothing.
    with contextlib.suppress(OSError, PIL.ImageCms.PyCMSError):
        if profile := info.get("icc_profile"):
            return _has_srgb_curve(PIL.ImageCms.ImageCmsProfile(io.BytesIO(profile)))
    if "gamma" in info and "srgb" not in info:
        return 1 / 2.6 < info["gamma"] < 1 / 1.75
    return "srgb" in info or colour_space == 1


def _has_srgb_curve(profile: PIL.ImageCms.ImageCmsProfile) -> bool:
    """Turned to sRGB, greys move by up to 9 levels from a gamma of 2.2, 19 from 1.8, and 73 from linear light."""
    greys = PIL.Image.linear_gradient("L").convert("L" if profile.profile.xcolor_space == "GRAY" else "RGB")
    turned = PIL.ImageCms.buildTransform(profile, PIL.ImageCms.createProfile("sRGB"), greys.mode, "RGB").apply(greys)
    return bool(abs(np.asarray(turned)[:, 0, 1] - np.arange(256)).max() <= 21)


def _is_tiff(path: Path) -> bool:
    return path.suffix.lower().startswith(".tif")


def _read_png_or_jpeg(path: Path) -> tuple[Array, int]:
    with PIL.Image.open(path) as picture:
        make_room((picture.height, picture.width), _BYTES_PER_PIXEL)
        # Pillow would cut 16-bit colour to 8 bits.
        is_png = picture.format == "PNG"
        pixels = np.asarray(imagecodecs.png_decode(path.read_bytes()) if is_png else picture.convert("RGB"))
        return pixels / np.iinfo(pixels.dtype).max, picture.getexif().get(_ORIENTATION, 1)


def _read_tiff(path: Path) -> tuple[Array, int]:
    with tifffile.TiffFile(path) as file:
        page = _only_picture(file)
        make_room((page.imagelength, page.imagewidth), _BYTES_PER_PIXEL)
        stored = page.asarray(squeeze=False)
        # Of tifffile's five axes, the first holds the channels if they are stored apart, and else the last.
        stored = np.moveaxis(stored, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        colours, opacity = np.split(_in_unit_range(stored, page.bitspersample), [_COLOURS[_model(page)]], axis=-1)
        if page.extrasamples == (EXTRASAMPLE.ASSOCALPHA,):
            colours = colours / np.where(opacity > 0, opacity, 1)
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            colours = 1 - colours
        elif page.photometric == PHOTOMETRIC.PALETTE:
            colours = np.transpose(np.asarray(page.colormap))[stored[..., 0].astype(int)] / 65535
        # A JPEG decoder has already turned its colours to RGB.
        elif page.photometric == PHOTOMETRIC.YCBCR and not (page.compression in (6, 7) and page.planarconfig == 1):
            colours = _from_ycbcr(stored[..., :3], page)
        return np.concatenate([colours, opacity], axis=-1), page.tags.valueof(_ORIENTATION, 1)


def _model(page: tifffile.TiffPage) -> str:
    return PHOTOMETRIC(page.photometric).name


def _only_picture(file: tifffile.TiffFile) -> tifffile.TiffPage:
    series, *others = [series for series in file.series if not series.keyframe.is_reduced] or file.series
    page = series.keyframe
    if others:
        raise BadInput(f"holds {1 + len(others)} pictures, the first of shape {series.shape}; save the one to use.")
    if _model(page) not in _COLOURS:
        raise BadInput(f"its colours are {_model(page)}; save it as grey or RGB.")
    has_opacity = page.extrasamples in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
    if series.size != page.imagelength * page.imagewidth * (_COLOURS[_model(page)] + has_opacity):
        raise BadInput(
            f"holds a stack or several channels, of shape {series.shape} with axes {series.axes}; "
            "save the one picture to use, or use microscopy."
        )
    return page


def _in_unit_range(stored: Array, bits: int | tuple[int, ...]) -> Array:
    if stored.dtype.kind not in "iu":
        return stored
    # tifffile spreads channels of unequal depth over their whole type.
    return stored / (2 ** (bits - (stored.dtype.kind == "i")) - 1 if isinstance(bits, int) else 255)


def _from_ycbcr(stored: Array, page: tifffile.TiffPage) -> Array:
    """By section 21 of the TIFF specification. Both tags hold fractions, as pairs of integers."""

    def fractions(tag: str, default: list[float]) -> Array:
        pairs = page.tags.valueof(tag)
        return np.array(default) if pairs is None else np.divide(pairs[::2], pairs[1::2])

    top = 2**page.bitspersample - 1
    black, white = fractions("ReferenceBlackWhite", [0, top, *[(top + 1) / 2, top] * 2]).reshape(3, 2).T
    of_red, of_green, of_blue = fractions("YCbCrCoefficients", [0.299, 0.587, 0.114])
    half = (top // 2) / top
    luma, to_blue, to_red = np.moveaxis((stored - black) / (white - black) * [1, half, half], -1, 0)
    red, blue = luma + 2 * (1 - of_red) * to_red, luma + 2 * (1 - of_blue) * to_blue
    return np.dstack([red, (luma - of_red * red - of_blue * blue) / of_green, blue]).clip(0, 1)
