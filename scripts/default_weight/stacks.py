"""Five kinds of specimen under four microscopes, from 10 to 10,000 photons at the brightest voxel, at any gain."""

import itertools
from collections.abc import Iterator

import numpy as np
import scipy.signal

from benchmark_utils.data.psfs import widefield
from benchmark_utils.data.specimens import SPECIMENS
from scripts.default_weight.case import Case, error_from

# Numerical aperture, pixel, distance between planes, the PSF's extent, and the power it is raised to.
MICROSCOPES = {
    "widefield": (1.2, 0.1, 0.25, (16, 24, 24), 1),
    "widefield, finely sampled": (1.25, 0.06, 0.15, (16, 24, 24), 1),
    "confocal": (1.0, 0.08, 0.24, (10, 10, 10), 2),
    "one plane": (0.9, 0.1, 0.3, (24, 24), 1),
}
PHOTONS = (10, 100, 1000, 10_000)


def cases(first_seed: int = 700) -> Iterator[Case]:
    for seed, (specimen, microscope) in enumerate(itertools.product(SPECIMENS, MICROSCOPES), first_seed):
        photons = PHOTONS[(seed + seed // len(MICROSCOPES)) % len(PHOTONS)]
        rng, (na, pixel, z_step, extent, power) = np.random.default_rng(seed), MICROSCOPES[microscope]
        psf = widefield(na, 0.52, 1.33, pixel, z_step, extent) ** power
        frame = np.array((20, 56, 56) if psf.ndim == 3 else (160, 160))
        scene = SPECIMENS[specimen]((6, *(frame + psf.shape - 1))[-3:], z_step / pixel, rng)
        scene = scene if psf.ndim == 3 else scene.sum(axis=0)
        # No PSF is known exactly.
        actual = widefield(na * rng.uniform(0.95, 1.05), 0.52, 1.33, pixel, z_step, extent) ** power
        light = scipy.signal.fftconvolve(scene, actual / actual.sum(), "valid").clip(0)
        background, gain = photons * rng.choice([0, 0.02, 0.2]), 10 ** rng.uniform(-1, 1.5)
        observed = gain * rng.poisson(photons * light / light.max() + background)
        truth = gain * photons / light.max() * scene[tuple(slice(side // 2, -(side // 2)) for side in psf.shape)]
        yield Case(
            f"Stacks, {microscope}",
            f"{specimen}, {photons} photons, background {background:g}, gain {gain:.2g}",
            "microscopy",
            {"observed": observed, "blur": psf, "background": gain * background, "pixel": pixel, "z_step": z_step},
            error_from(truth),
        )
