"""What a detector did not measure: its gaps and dead pixels, and the frames that it exposed wrongly."""

import numpy as np
import scipy.spatial

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.errors import BadInput

# A gap is -1 and a dead pixel -2, or the top two counts of the detector's type. Files keep them through a cast.
_MARKS = [top - below for top in (0, *(2**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64))) for below in (1, 2)]


def measured_pixels(counts: Array, name: str) -> Array:
    """One mask for all frames, or one for each if some pixels saturate in only some of them."""
    # In float32, as frames may be, the largest marks are rounded.
    is_measured = np.isin(_sample(counts).astype(np.float32), np.array(_MARKS, np.float32)).mean(axis=0) <= 0.5
    if counts.dtype.kind not in "iu" or (counts.max(axis=0)[is_measured] < (top := np.iinfo(counts.dtype).max)).all():
        return is_measured[None]
    require_memory(26 * counts.size, f"{name}, with a weight for each pixel since some are saturated,")
    return is_measured & (counts < top)


def refuse_inverted_mask(counts: Array, masks: Array, name: str) -> None:
    """Weights may keep few pixels, as of padded frames, but then those are the ones that follow the object."""
    is_kept = masks.any(axis=0)
    if is_kept.mean() >= 1 / 3:
        return
    changes = np.sqrt(np.fmax(_sample(counts), 0.0, dtype=float)).var(axis=0)
    if changes[is_kept].sum() < changes.sum() / 3:
        raise BadInput(
            f"{name} keeps only {is_kept.sum():,} of a frame's {is_kept.size:,} pixels, and drops most of the signal: "
            "it looks like a detector's mask, which marks the bad pixels. Give mask == 0, which is 1 for a good pixel."
        )


def _sample(counts: Array) -> Array:
    return counts[:: len(counts) // 32 + 1]


def misexposed(levels: Array, corners: Array) -> Array:
    """Which frames are far brighter or dimmer than those around them. Spots overlap, so no object does that."""
    if len(levels) < 9:
        return np.zeros(len(levels), bool)
    nearest, usual = scipy.spatial.KDTree(corners).query(corners, 9)[1], np.quantile(levels, 0.9)
    # Behind an opaque object, a few counts are as dark as none.
    given = levels = levels + 0.003 * usual
    while True:
        middle, high = np.sort(levels[nearest])[:, [4, 6]].T
        # The frames of a lost beam are dark together, but the light around them has not begun to fade.
        is_dark = (10 * levels < middle) | ((100 * levels < high) & (high > 0.7 * usual))
        if not (is_odd := (is_dark | (levels > 5 * high)) & (levels == given) & (levels != high)).any():
            return levels != given
        levels = np.where(is_odd, high, levels)
