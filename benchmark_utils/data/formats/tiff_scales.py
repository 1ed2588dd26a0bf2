"""The size of a TIFF's voxels, and the names of its channels, as ImageJ, OME or its own tags give them."""

import math
from xml.etree import ElementTree

import tifffile
from tifffile import PHOTOMETRIC, RESUNIT

from benchmark_utils.data.channels import COLOURS
from benchmark_utils.errors import BadInput

_MICROMETRES = {
    **dict.fromkeys(("å", r"\u00c5", r"\u212b", "angstrom"), 1e-4),
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1e-3),
    **dict.fromkeys(("um", "μm", r"\u00b5m", r"\u03bcm", "micron", "micrometer", "micrometre"), 1.0),
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 1e3),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 1e4),
    **dict.fromkeys(("m", "meter", "metre"), 1e6),
    "inch": 25400.0,
}
_TAG_UNITS: dict[int, str] = {
    RESUNIT.INCH: "inch",
    RESUNIT.CENTIMETER: "cm",
    RESUNIT.MILLIMETER: "mm",
    RESUNIT.MICROMETER: "um",
}
# In micrometres. A coarser pixel, in dots an inch or a centimetre, is a printer's or a screen's.
_FINEST_PRINT = 10


def spacings(file: tifffile.TiffFile, page: tifffile.TiffPage) -> tuple[float | None, float | None]:
    """The pixel and the step in depth, in micrometres."""
    if (pixels := _ome_pixels(file)) is not None and {"PhysicalSizeX", "PhysicalSizeZ"} & set(pixels.keys()):
        sizes = [float(pixels.get(f"PhysicalSize{axis}") or 0) for axis in "XYZ"]
        units = [pixels.get(f"PhysicalSize{axis}Unit", "um") for axis in "XYZ"]
    else:
        said = file.imagej_metadata or {}
        sizes = [*(1 / dots if dots else 0 for dots in page.resolution), said.get("spacing", 0)]
        unit = said.get("unit", _TAG_UNITS.get(page.resolutionunit, ""))
        units = [unit, said.get("yunit", unit), said.get("zunit", unit)]
    wide, tall, deep = map(_length, sizes, units)
    across, down = (wide, tall) if wide and tall else sizes[:2]
    if across and down and not math.isclose(across, down, rel_tol=0.01):
        raise BadInput(
            f"its pixels are not square: {across:.4g} wide and {down:.4g} tall. "
            "Resample it to square pixels, or correct its calibration, in Fiji under Image > Properties."
        )
    if units[0] in ("inch", "cm") and (wide or math.inf) > _FINEST_PRINT:
        return None, None
    return wide, deep


def channel_names(file: tifffile.TiffFile, page: tifffile.TiffPage) -> list[str]:
    if page.photometric == PHOTOMETRIC.RGB:
        return list(COLOURS[: page.samplesperpixel])
    if (pixels := _ome_pixels(file)) is not None:
        return [channel.get("Name", "") for channel in pixels.iterfind("{*}Channel")]
    # ImageJ labels every plane, and stores the channels of the first depth first.
    said = file.imagej_metadata or {}
    return [label.partition("\n")[0] for label in said.get("Labels", [])[: said.get("channels", 0)]]


def _ome_pixels(file: tifffile.TiffFile) -> ElementTree.Element | None:
    return ElementTree.fromstring(xml).find("{*}Image/{*}Pixels") if (xml := file.ome_metadata) else None


def _length(size: float, unit: str) -> float | None:
    # Folding the case also turns the micro sign into a Greek mu. A stack taken downwards may have a negative step.
    length = abs(size) * _MICROMETRES.get(str(unit).strip().casefold().removesuffix("s"), 0)
    return length if 0 < length < math.inf else None
