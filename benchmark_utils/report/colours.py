"""One colour and one marker for each solver."""

import colorsys
import functools
import itertools
from typing import Any

import matplotlib.colors
import numpy as np

from benchmark_utils.adapter.names import family

_COLOURS = {
    "GD": "#8c8c8c",
    "AGD": "#17becf",
    "MO": "#2ca02c",
    "AMO": "#1f5fd0",
    "Newton": "#9467bd",
    "PGM": "#8c564b",
    "SPGM": "#b5b51f",
    "signProx": "#e377c2",
    "PAMO": "#d62728",
    "APGM": "#ff9a1f",
    "Homotopy": "#a3145c",
    "RAF": "#00796b",
    "GerchbergSaxton": "#6b8fb3",
    "ADMM": "#0a2f8f",
    "ChambollePock": "#00b874",
    "RAAR": "#7a3cf0",
    "ProxSVRG": "#6cc417",
    "EFsignProx": "#d01fd6",
    "Cholesky": "#c96a00",
    "AEM": "#0de60d",
    "RichardsonLucy": "#8f0dac",
    "OSM": "#0d0de6",
    "scipy-lbfgs": "#000000",
    "sklearn": "#4b2a8a",
    "pyproximal": "#3d5c1a",
    "numpy-admm": "#5aa9ff",
    "numpy-normal": "#16505f",
    "numpy-fista": "#c49a6c",
    "pyproximal-pd": "#7d7000",
    "sporco": "#ff6f61",
    "skglm": "#ff2d87",
    "mne": "#5c1010",
    "glum": "#66b79a",
    "ptychi": "#4a4a4a",
    "numpy-rl": "#ba5580",
    "numpy-aem": "#639d55",
    "skimage-rl": "#2a8f9d",
    "numpy-joint": "#0d0d47",
    "cdtools": "#9d0d0d",
}
# Plotly's numbers for these shapes, and Matplotlib's names.
MARKERS = {0: "o", 1: "s", 2: "D", 3: "P", 4: "X", 5: "^", 6: "v", 17: "*"}
DOWNWARDS, STAR = 6, 17
# A Plotly marker that draws nothing, for plain lines.
NO_MARKER = 41
# How bright red, green and blue look.
_BRIGHTNESS = np.array([0.3, 0.59, 0.11])


def _farthest_from(taken: list[str]) -> str:
    """The colour, dark enough to read on white, that differs most from all of these."""
    grid = np.array(list(itertools.product(np.linspace(0.05, 0.9, 16), repeat=3)))
    candidates = grid[grid @ _BRIGHTNESS < 0.56]
    distances = np.linalg.norm(candidates[:, None] - matplotlib.colors.to_rgba_array(taken)[:, :3], axis=2)
    return matplotlib.colors.to_hex(tuple(candidates[distances.min(axis=1).argmax()]))


def shade(colour: str, index: int) -> str:
    """The colour itself at index 0, and then others of its hue that are not too pale."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*matplotlib.colors.to_rgb(colour))
    lightness = 0.2 + (lightness - 0.2 + 0.29 * index) % 0.47 if index else lightness
    rgb = np.array(colorsys.hls_to_rgb(hue, lightness, saturation))
    return matplotlib.colors.to_hex(tuple(rgb * (0.62 / max(rgb @ _BRIGHTNESS, 0.62) if index else 1)))


@functools.cache
def styles(solvers: frozenset[str]) -> dict[str, dict[str, Any]]:
    """The settings of one solver share its hue, in different shades and with different markers."""
    colours = dict(_COLOURS)
    for method in sorted({family(solver) for solver in solvers} - set(colours)):
        colours[method] = _farthest_from(list(colours.values()))
    found = {}
    for place, (method, colour) in enumerate(colours.items()):
        settings = sorted((name for name in solvers if family(name) == method), key=lambda name: (len(name), name))
        for index, name in enumerate(settings):
            found[name] = {"color": shade(colour, index), "marker": (place + index) % (len(MARKERS) - 1)}
    return found
