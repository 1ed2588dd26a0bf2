"""Scans of three sizes, from 300 to ten million photons a frame, recorded at gains from a thousandth to thousands."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from benchmark_utils.data.images import sized_image
from benchmark_utils.operators.scan import Ptychography
from scripts.default_weight.case import Case

SIZES = ((44, 20), (64, 28), (80, 36))
PHOTONS = (3e2, 3e3, 3e4, 3e5, 1e7)
PICTURES = ("astronaut", "moon", "gravel", "cell", "text", "checkerboard")


def cases() -> Iterator[Case]:
    for seed, (photons, (size, side), calibrate) in enumerate(itertools.product(PHOTONS, SIZES, (0, 60)), 500):
        rng = np.random.default_rng(seed)
        absorption, phase = (sized_image(name, 3 * size)[:size, :size] for name in rng.choice(PICTURES, 2, False))
        truth = (1 - rng.uniform(0.2, 0.8) * absorption) * np.exp(1j * rng.uniform(0.5, 2) * (phase - phase.mean()))
        design, gain = _spiral(size, side, photons, rng), 10 ** rng.uniform(-3, 3.5)
        waves = [design.probe * truth[i : i + side, j : j + side] for i, j in design.corners]
        frames = gain * rng.poisson(np.abs(np.fft.fft2(waves, norm="ortho")) ** 2)
        yield Case(
            f"Scans, {photons:,.0f} photons a frame",
            f"frames of {side}², gain {gain:.2g}, calibrate={calibrate}",
            "ptychography",
            {"frames": frames, "positions": design.corners, "probe": design.probe, "calibrate": calibrate},
            lit_error(truth, design),
        )


def _spiral(size: int, side: int, photons: float, rng: np.random.Generator) -> Ptychography:
    """A defocused Gaussian spot on Fermat's spiral."""
    squares = np.add.outer(*[np.linspace(-1, 1, side) ** 2] * 2)
    probe = np.exp(-rng.uniform(2, 4) * squares + 1j * rng.uniform(-0.3, 0.3) * side * squares)
    turns = np.arange(rng.integers(40, 80))
    spiral = np.sqrt(turns / turns[-1]) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * turns) * (size - side) / 2
    corners = np.rint(np.c_[spiral.real, spiral.imag]).astype(np.int64)
    corners -= corners.min(axis=0)
    height, width = corners.max(axis=0) + side
    return Ptychography(probe * np.sqrt(photons) / np.linalg.norm(probe), corners, (int(height), int(width)))


def lit_error(truth: np.ndarray, design: Ptychography) -> Callable[[np.ndarray], float]:
    """The error where a tenth of the brightest light falls, up to a factor and a phase ramp, which a probe can take."""
    light = design.illumination()
    rows, columns = np.nonzero(light > 0.1 * light.max())
    expected, plane = truth[rows, columns], np.c_[np.ones(rows.size), rows, columns]

    def error(x: np.ndarray) -> float:
        found = x[rows, columns] * np.vdot(x[rows, columns], expected)
        found *= np.exp(1j * plane @ np.linalg.lstsq(plane, np.angle(expected * found.conj()), rcond=None)[0])
        found *= np.vdot(found, expected) / np.vdot(found, found)
        return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))

    return error
