"""What a detector did not measure: its gaps and dead pixels, and the frames that it exposed wrongly."""

from typing import Any

import numpy as np
import scipy.spatial

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe, read_array
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.data.weights import check_weights, read_weights
from benchmark_utils.errors import BadInput

# A gap is -1 and a dead pixel -2, or the top two counts of the detector's type. Files keep them through a cast.
_MARKS = [top - below for top in (0, *(2**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64))) for below in (1, 2)]
# The one flag of a CXI mask that does not mark a flaw.
_HAS_SIGNAL = 0x1000


def read_masks(weights: Any, mask: Any, counts: Array, name: str) -> Array:
    """The user's `weights`, with zeros where the detector's `mask` or its counts mark a pixel as bad."""
    masks, shapes = _measured_pixels(counts, name).astype(float), (counts.shape[1:], counts.shape)
    if (given := read_weights(weights, *shapes)) is not None:
        given, remedy = given.reshape(-1, *shapes[0]), "it looks like a detector's mask, which marks the bad pixels."
        _refuse_inverted(counts, given, describe(weights, "weights"), f"{remedy} Give it as mask, or give mask == 0.")
        masks = masks * given
    if mask is not None:
        flags, label = read_array(mask, "mask").values, describe(mask, "mask")
        is_good = np.isin(flags, (0, _HAS_SIGNAL))
        if is_good.any():
            check_weights(is_good, label, *shapes)
        is_good = is_good.reshape(-1, *shapes[0]) if is_good.any() else np.zeros_like(masks, bool)
        _refuse_inverted(
            counts, is_good, label, "a mask is zero for a good pixel. If 1 means good, give it as weights."
        )
        masks = masks * is_good
    return masks


def _measured_pixels(counts: Array, name: str) -> Array:
    """One mask for all frames, or one for each if some pixels saturate in only some of them."""
    # In float32, as frames may be, the largest marks are rounded.
    is_measured = np.isin(_sample(counts).astype(np.float32), np.array(_MARKS, np.float32)).mean(axis=0) <= 0.5
    is_measured &= ~_is_stuck(_sample(counts), is_measured)
    if counts.dtype.kind not in "iu" or (counts.max(axis=0)[is_measured] < (top := np.iinfo(counts.dtype).max)).all():
        return is_measured[None]
    require_memory(26 * counts.size, f"{name}, with a weight for each pixel since some are saturated,")
    return is_measured & (counts < top)


def _is_stuck(frames: Array, is_measured: Array) -> Array:
    """Among pixels that vary, a bright one that never does."""
    is_bright = is_measured & (
        frames[0] > 10 * np.nanmin(frames, where=frames > 0, initial=np.nanmax(frames)).astype(float)
    )
    is_stuck = is_bright & (frames == frames[0]).all(axis=0)
    return is_stuck & (len(frames) >= 8 and is_stuck.sum() < 0.2 * is_bright.sum())


def _refuse_inverted(counts: Array, masks: Array, name: str, remedy: str) -> None:
    """Weights may keep few pixels, as of padded frames, but then those are the ones that follow the object."""
    is_kept = masks.any(axis=0)
    if is_kept.mean() >= 1 / 3:
        return
    changes = np.sqrt(np.fmax(_sample(counts), 0.0, dtype=float)).var(axis=0)
    if changes[is_kept].sum() < changes.sum() / 3:
        raise BadInput(
            f"{name} keeps only {is_kept.sum():,} of a frame's {is_kept.size:,} pixels, and drops most of the signal: "
            + remedy
        )


def check_propagation(counts: Array, masks: Array, probe: Array | None, is_near: bool, name: str) -> None:
    """In the near field the beam fills the detector. In the far field it leaves most of it dim, unless diffused."""
    is_kept = _sample(np.broadcast_to(masks > 0, counts.shape))
    totals, shares = np.nan_to_num(_sample(counts)).clip(0).sum(axis=0, dtype=float, where=is_kept), is_kept.sum(axis=0)
    pattern = totals[shares > 0] / shares[shares > 0]
    if not pattern.any():
        return
    if is_near and np.quantile(pattern, 0.9) < 0.1 * pattern.mean():
        raise BadInput(f"{name}: the light gathers on a few pixels, as in the far field. Give propagation=far.")
    patterns = [pattern] if probe is None else [pattern, abs(np.fft.fft2(probe)) ** 2]
    fills = [np.quantile(each, 0.25) > 0.3 * each.mean() for each in patterns]
    if not is_near and fills in ([True], [True, False]):
        raise BadInput(
            f"{name}: the light fills the detector, as in the near field. Give propagation=near, and focus for a cone "
            "beam. If it is the far field, subtract the dark level, or give a probe that fills it too."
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
