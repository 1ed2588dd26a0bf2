"""The cards of an image plot: from arrays to pixels, and from pixels to PNG."""

import io
import math
from typing import Any

import matplotlib.image
import numpy as np

from benchmark_utils.adapter.names import as_typed

# In pixels.
_SHOWN_SIDE, _LARGEST_SIDE, _GAP = 300, 512, 6
# A pale blue, which no grey pixel has.
NO_DATA = (0.8, 0.87, 0.97)


def levels(x: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.clip((np.nan_to_num(x) - low) / (high - low or 1.0), 0, 1)


def thinned(image: np.ndarray) -> np.ndarray:
    step = math.ceil(max(image.shape[:2]) / _LARGEST_SIDE)
    return image[::step, ::step]


def enlarged(image: np.ndarray) -> np.ndarray:
    """Bring a picture near the size at which it is shown, keeping its pixels sharp."""
    side = max(image.shape[:2])
    if side > _LARGEST_SIDE:
        return thinned(image)
    return image.repeat(max(_SHOWN_SIDE // side, 1), axis=0).repeat(max(_SHOWN_SIDE // side, 1), axis=1)


def _to_scale(shape: tuple[int, ...], spacings: list[float]) -> list[np.ndarray]:
    """Along each axis, the index that each square pixel shows."""
    extents = np.multiply(shape, spacings)
    counts = np.ceil(extents / extents.max() * max(_LARGEST_SIDE, *shape))
    return [((np.arange(count) + 0.5) * size / count).astype(int) for size, count in zip(shape, counts, strict=True)]


def picture(shown: np.ndarray, spacings: list[float]) -> np.ndarray:
    return enlarged(shown) if spacings[0] == spacings[1] else shown[np.ix_(*_to_scale(shown.shape[:2], spacings))]


def projections(shown: np.ndarray, x: np.ndarray, spacings: list[float]) -> np.ndarray:
    """Three views of `shown`, at the voxels where `x` is furthest from its background: the mean of its faces.

    A maximum would lose what is dark or negative, a sum would cancel signs, and neither means anything for a phase.
    """
    background = np.concatenate([x.take([0, -1], axis).ravel() for axis in range(3)]).mean()
    contrast = np.abs(x - background)
    views = [np.take_along_axis(shown, contrast.argmax(axis, keepdims=True), axis).squeeze(axis) for axis in range(3)]
    return three_views(views, spacings)


def three_views(views: list[np.ndarray], spacings: list[float]) -> np.ndarray:
    """The view along a volume's first axis, with that along the second below it and the third beside it."""
    front, below, beside = views
    deep, down, across = _to_scale((len(below), *front.shape), spacings)
    card = np.full((down.size + _GAP + deep.size, across.size + _GAP + deep.size, 3), NO_DATA)
    card[: down.size, : across.size] = front[down[:, None], across, None]
    card[-deep.size :, : across.size] = below[deep[:, None], across, None]
    card[: down.size, -deep.size :] = beside[deep, down[:, None], None]
    return card


def cards_of(plot: dict[str, Any]) -> list[tuple[np.ndarray, str]]:
    """Each picture, between 0 and 1, with its label. An animation is shown by its last frame."""
    cards = [(card["image"], as_typed(card.get("label", ""))) for card in plot["data"] if card["image"] is not None]
    return [(np.clip(image[-1] if isinstance(image, list) else image, 0, 1), label) for image, label in cards]


def as_png(image: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    matplotlib.image.imsave(buffer, image.astype(float), cmap="gray", vmin=0, vmax=1, format="png")
    return buffer.getvalue()
