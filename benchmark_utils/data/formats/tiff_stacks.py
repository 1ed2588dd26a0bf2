"""One channel of an ImageJ, OME or plain TIFF, as it is stored."""

import contextlib
import logging
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.channels import Choice
from benchmark_utils.data.formats.tiff_scales import channel_names, spacings
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.errors import BadInput

# tifffile's letters. I and Q stand for an axis with no name, and S for the samples of one pixel.
_DEPTH, _CHANNEL = "ZIQ", "CS"
# Told no axes, tifffile calls the planes of a stack channels. More than this many are taken for planes.
_MOST_CHANNELS = 8
_IF_PLANES = (
    " If they are the planes of one stack, make them slices in Fiji under Image > Properties, "
    "or give tifffile photometric='minisblack' and metadata={'axes': 'ZYX'}."
)


def read(path: Path, choice: Choice) -> tuple[Array, float | None, float | None]:
    """The values, the pixel and the step in depth."""
    with _quiet(), tifffile.TiffFile(path) as file:
        series = _only_series(file)
        axes, shape = _layout(series)
        pixel, z_step = spacings(file, series.keyframe)
        place = next((axes.index(axis) for axis in _CHANNEL if axis in axes), len(axes))
        before, count, after = math.prod(shape[:place]), math.prod(shape[place : place + 1]), shape[place + 1 :]
        advice = _IF_PLANES if axes in ("CYX", "SYX") else ""
        channel = choice.among(count, channel_names(file, series.keyframe), advice)
        values = _read_channel(file, series, (before, count, math.prod(after)), channel)
    kept = axes[:place] + axes[place + 1 :]
    values = values.reshape(shape[:place] + after).transpose([kept.index(axis) for axis in "ZYX" if axis in kept])
    return values, pixel, z_step


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """tifffile logs the damage that is refused here, which would make two messages."""
    logger, silence = tifffile.logger(), logging.Filter("nothing")
    logger.addFilter(silence)
    try:
        yield
    finally:
        logger.removeFilter(silence)


def _only_series(file: tifffile.TiffFile) -> tifffile.TiffPageSeries:
    found = [series for series in file.series if not series.keyframe.is_reduced] or file.series
    if not found or not _is_whole(file, found[0]):
        raise BadInput(
            "some of its planes are missing: it is truncated, or part of a set of files. "
            "Copy it again with any files that go with it, or save it as one TIFF from Fiji."
        )
    first = found[0]
    # A stack that tifffile wrote plane by plane has a series for each.
    if found[1:] and all((s.kind, s.shape, s.dtype) == ("shaped", first.keyframe.shape, first.dtype) for s in found):
        pages = [series.keyframe for series in found]
        return tifffile.TiffPageSeries(pages, (len(pages), *first.shape), first.dtype, "I" + first.keyframe.axes)
    if found[1:]:
        raise BadInput(
            f"holds {len(found)} series or positions, the first of shape {first.shape}. "
            "Save the one to use as its own file."
        )
    return first


def _is_whole(file: tifffile.TiffFile, series: tifffile.TiffPageSeries) -> bool:
    """tifffile fills missing planes with zeros, or falls back on the pages that it can find."""
    if series.kind in ("generic", "uniform") and (file.is_imagej or file.is_ome or file.is_shaped):
        return False
    if series.kind in ("generic", "uniform", "shaped"):
        # The last page points to no other.
        file.filehandle.seek(file.pages.next_page_offset or 0)
        if file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize):
            return False
    if series.dataoffset is not None:
        return series.dataoffset + series.nbytes <= series.keyframe.parent.filehandle.size
    return len(series) * series.keyframe.size == series.size and all(
        page is not None and max(np.add(page.dataoffsets, page.databytecounts)) <= page.parent.filehandle.size
        for page in series
    )


def _layout(series: tifffile.TiffPageSeries) -> tuple[str, tuple[int, ...]]:
    """The axes that count, with Z for the depth, and their lengths."""
    kept = [(axis, size) for axis, size in zip(series.axes, series.shape, strict=True) if size > 1 or axis in "YX"]
    stored, shape = "".join(axis for axis, _ in kept), tuple(size for _, size in kept)
    if "T" in stored:
        raise BadInput(
            f"is a time series of {shape[stored.index('T')]} frames. Save the one to use as its own file."
            + ("" if "Z" in stored else _IF_PLANES)
        )
    if stored == "CYX" and shape[0] > _MOST_CHANNELS and series.keyframe.software.startswith("tifffile"):
        return "ZYX", shape
    axes = "".join("Z" if axis in _DEPTH else axis for axis in stored)
    if "".join(sorted(axes.replace("S", "C"))) not in ("XY", "XYZ", "CXY", "CXYZ"):
        names = ", ".join(
            tifffile.TIFF.AXES_NAMES.get(axis, axis) if axis not in "IQ" else "unnamed" for axis in stored
        )
        raise BadInput(
            f"has shape {shape}, with axes {names}. Save one stack as (depth, height, width), "
            "or as an ImageJ or OME TIFF that names its depth and channels."
        )
    return axes, shape


def _read_channel(
    file: tifffile.TiffFile, series: tifffile.TiffPageSeries, shape: tuple[int, int, int], channel: int
) -> Array:
    """`shape` counts the entries before the axis of the channels, along it, and after it."""
    (before, count, after), page = shape, series.keyframe
    is_contiguous, has_own_pages = series.dataoffset is not None, count == 1 or after % page.size == 0
    try:
        copies = 1 if is_contiguous or has_own_pages else count + 1
        require_memory(copies * series.nbytes / count, f"a stack of shape {series.shape}")
    except BadInput as error:
        raise BadInput(f"{error.message} Crop it, or split it into tiles.") from None
    if series.dataoffset is not None:
        # A large ImageJ file describes only its first page.
        stored_type = series.dtype.newbyteorder(page.parent.byteorder)
        stored = np.memmap(page.parent.filehandle.path, stored_type, "r", series.dataoffset, shape)
        return np.array(stored[:, channel], series.dtype)
    if not has_own_pages:
        return series.asarray().reshape(shape)[:, channel].copy()
    pages = np.arange(len(series)).reshape(before if count > 1 else 1, count, -1)[:, channel]
    return file.asarray(pages.ravel().tolist(), series=series)
