"""The files that hold a solution. The page's own pictures are small, and have only 256 levels."""

from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import tifffile

from benchmark_utils.report.axes import spacings_of
from benchmark_utils.report.pictures import levels
from benchmark_utils.report.races import Race
from benchmark_utils.report.solutions import colour_scale, phase

_IMAGEJ_AXES = {"image": "YX", "volume": "ZYX", "colour image": "CYX"}


def save_solution(race: Race, record: dict[str, Any], folder: Path) -> dict[str, str]:
    """The exact array, a picture or volume as floating-point TIFFs, and a colour picture as a PNG."""
    x, files = record["x"], {"NumPy": f"{race.stem}-solution.npy"}
    np.save(folder / files["NumPy"], x)
    if race.layout not in _IMAGEJ_AXES:
        return files
    parts = {"amplitude": np.abs(x), "phase": phase(x, x)} if np.iscomplexobj(x) else {"restored": x}
    for part, shown in parts.items():
        files[f"{part} TIFF"] = f"{race.stem}-{part}.tif"
        _save_tiff(shown, _IMAGEJ_AXES[race.layout], record, folder / files[f"{part} TIFF"])
    if race.layout == "colour image" and "restored" in parts:
        files["PNG"] = f"{race.stem}-restored.png"
        _save_png(x, *colour_scale(record), folder / files["PNG"])
    return files


def _save_tiff(x: np.ndarray, axes: str, record: dict[str, Any], file: Path) -> None:
    spacings = spacings_of(record)
    # Fiji opens floating-point colours only as the channels of a stack.
    planes = np.ascontiguousarray(np.moveaxis(x, -1, 0) if axes == "CYX" else x, np.float32)
    metadata: dict[str, Any] = {"axes": axes}
    # With no range, Fiji would scale the display to the first plane, or each colour to its own.
    low, high = float(planes.min()), float(planes.max())
    if np.isfinite([low, high]).all():
        metadata |= {"Ranges": (low, high) * 3} if axes == "CYX" else {"min": low, "max": high}
    if axes == "ZYX":
        metadata["spacing"] = spacings[0]
    elif axes == "CYX":
        metadata["mode"] = "composite"
    if "unit" in record:
        # The description must be ASCII.
        metadata["unit"] = record["unit"].replace("µm", "micron")
    resolution = 1 / spacings[-1], 1 / spacings[-2]
    tifffile.imwrite(file, planes, imagej=True, photometric="minisblack", resolution=resolution, metadata=metadata)


def _save_png(x: np.ndarray, low: float, high: float, file: Path) -> None:
    pixels = np.empty(x.shape, np.uint8)
    # By rows, since a photograph in double precision is hundreds of megabytes.
    for row, values in zip(pixels, x, strict=True):
        row[:] = np.rint(255 * levels(values, low, high))
    PIL.Image.fromarray(pixels).save(file, compress_level=1)
