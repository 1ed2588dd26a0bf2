"""A scan's pictures: only where the beam fell, and with a scale bar if the size of a pixel is known."""

import io
import math
from typing import Any

import matplotlib.image
import numpy as np
from matplotlib.figure import Figure

from benchmark_utils.operators.scan.alignment import aligned
from benchmark_utils.report.axes import spacings_of
from benchmark_utils.report.pictures import NO_DATA, picture


def lit_part(record: dict[str, Any], x: np.ndarray) -> np.ndarray:
    """Cropped to the lit pixels, and zero on the others. A blind scan's are laid over the truth or the `record`'s."""
    lit, like = record["lit"], record.get("truth", record["x"])
    x = aligned(x, like, lit) if "given_positions" in record and x is not like else x
    return _cropped(np.where(lit, x, 0), lit)


def lit_pixels(record: dict[str, Any]) -> np.ndarray:
    return _cropped(record["lit"], record["lit"])


def _cropped(image: np.ndarray, lit: np.ndarray) -> np.ndarray:
    return image[tuple(slice(places.min(), places.max() + 1) for places in np.nonzero(lit))]


def in_the_dark(shown: np.ndarray, record: dict[str, Any]) -> np.ndarray:
    return np.where(lit_pixels(record)[..., None], shown[..., None], NO_DATA)


def with_bar(shown: np.ndarray, record: dict[str, Any]) -> tuple[np.ndarray, str]:
    """The card of a picture, and what to say of its bar."""
    spacings = spacings_of(record)
    card = picture(shown, spacings)
    if "unit" not in record:
        return card, ""
    field = shown.shape[1] * spacings[1]
    decade = 10 ** math.floor(math.log10(field / 3))
    length = max(step * decade for step in (1, 2, 5) if step * decade <= field / 3)
    edge, end = max(len(card) // 40, 2), round(card.shape[1] * length / field)
    card = card.copy()
    card[-2 * edge - 1 : 1 - edge, edge - 1 : edge + end + 1] = 0
    card[-2 * edge : -edge, edge : edge + end] = 1
    return card, f"The bar is {length:g}\u00a0{record['unit']} long. "


def moves_card(given: np.ndarray, moves: np.ndarray, gain: float) -> np.ndarray:
    figure, file = Figure((4, 4), layout="tight"), io.BytesIO()
    axes = figure.add_subplot(aspect="equal", xlabel="column", ylabel="row")
    axes.plot(*given.T[::-1], ".", color="0.6", markersize=2)
    axes.quiver(
        *given.T[::-1], *(gain * moves).T[::-1], angles="xy", scale_units="xy", scale=1, width=0.004, color="C3"
    )
    axes.invert_yaxis()
    figure.savefig(file, dpi=128)
    file.seek(0)
    return matplotlib.image.imread(file)[..., :3]
