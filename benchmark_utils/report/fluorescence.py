"""Light on a dark ground. Deconvolution gathers it into peaks, so no one scale suits what was observed and found."""

from typing import Any

import numpy as np

from benchmark_utils.report.axes import layout_of


def is_fluorescence(record: dict[str, Any], like: np.ndarray) -> bool:
    """Any such stack, and a plane if it or the observed one would use under a third of the scale of `like`."""
    layout = layout_of(record)
    if np.iscomplexobj(like) or not (layout == "volume" or (layout == "image" and "observed" in record)):
        return False
    low, high = like.min(), like.max()
    if low < -1e-6 * high or np.median(like) >= (low + high) / 2:
        return False
    if layout == "volume":
        return True
    used = [np.ptp(np.clip(own_scale(views_of(x)), low, high)) for x in (like, record["observed"])]
    return min(used) < (high - low) / 3


def views_of(x: np.ndarray) -> list[np.ndarray]:
    """A stack's maximum along each axis, or a plane as it is."""
    views = [np.fmax.reduce(x, axis) for axis in range(3)] if x.ndim == 3 else [x]
    return [np.nan_to_num(view, posinf=0, neginf=0) for view in views]


def pixels_of(views: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([view.ravel() for view in views])


def own_scale(views: list[np.ndarray]) -> tuple[float, float]:
    """Black and white. Only lit pixels set white, so that it suits a few beads as well as a crowded field."""
    pixels = pixels_of(views)
    # The very brightest must not decide what counts as lit.
    usual = np.minimum(pixels, np.percentile(pixels, 99.8)).mean()
    lit = pixels[pixels > usual]
    return float(np.percentile(pixels, 1)), float(np.percentile(lit, 99) if lit.size else pixels.max())
