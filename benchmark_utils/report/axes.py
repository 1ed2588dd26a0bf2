"""What an unknown is, as the axes in its record tell."""

from typing import Any

import numpy as np

_LAYOUTS = {
    ("channel", "channel", "tap"): "kernel",
    ("space", "space"): "image",
    ("space", "space", "space"): "volume",
}


def with_axes(record: dict[str, Any]) -> dict[str, Any]:
    """Earlier releases stored no axes. There, three axes always meant a kernel."""
    count = np.ndim(record.get("x", 0))
    kinds = ["channel", "channel", "tap"] if count == 3 else ["space"] * count
    return {"axes": [{"kind": kind, "spacing": 1.0} for kind in kinds]} | record


def layout_of(record: dict[str, Any]) -> str:
    """A kernel, an image, a colour image or a volume. Anything else is a signal: its entries in a row."""
    kinds = tuple(axis["kind"] for axis in record.get("axes", ()))
    if kinds == ("space", "space", "channel") and record["x"].shape[-1] == 3:
        return "colour image"
    return _LAYOUTS.get(kinds, "signal")


def spacings_of(record: dict[str, Any]) -> list[float]:
    return [axis["spacing"] for axis in record["axes"] if axis["kind"] == "space"]
