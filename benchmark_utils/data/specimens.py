"""Made-up fluorescent specimens. Lengths are in pixels, and `aspect` is the distance between planes."""

import math
from collections.abc import Callable

import numpy as np
import scipy.ndimage

from benchmark_utils.compiler.arrays import Array

Specimen = Callable[[tuple[int, ...], float, np.random.Generator], Array]


def _count(shape: tuple[int, ...], aspect: float, volume_of_each: float) -> int:
    return math.ceil(math.prod(shape) * aspect / volume_of_each)


def _ellipsoids(
    shape: tuple[int, ...], aspect: float, generator: np.random.Generator, profile: Callable[[Array], Array]
) -> Array:
    """Each has the `profile` of the distance from its centre, which is 1 on its surface, and an uneven stain."""
    light = np.zeros(shape)
    for _ in range(_count(shape, aspect, 15_000)):
        centre, radii = generator.uniform(0, shape), generator.uniform(6, 12, 3) / (aspect, 1, 1)
        box = tuple(map(slice, np.maximum(centre - 1.4 * radii, 0).astype(int), (centre + 1.4 * radii + 1).astype(int)))
        offsets = [
            (np.arange(side)[part] - at) / radius
            for side, part, at, radius in zip(shape, box, centre, radii, strict=True)
        ]
        distance = np.sqrt(sum(np.square(offset) for offset in np.ix_(*offsets)))
        light[box] = np.maximum(light[box], generator.uniform(0.4, 1) * profile(distance))
    stain = scipy.ndimage.gaussian_filter(generator.standard_normal(shape), (2 / aspect, 2, 2))
    return light * np.exp(0.25 * stain / stain.std())


def _points(shape: tuple[int, ...], aspect: float, places: Array, strengths: Array | float) -> Array:
    """Too small to resolve. They wrap around the scene, and the brightest is 1."""
    light = np.zeros(shape)
    np.add.at(light, tuple((np.floor(places).astype(int) % shape).T), strengths)
    light = scipy.ndimage.gaussian_filter(light, (0.9 / aspect, 0.9, 0.9))
    return light / light.max()


def nuclei(shape: tuple[int, ...], aspect: float, generator: np.random.Generator) -> Array:
    return _ellipsoids(shape, aspect, generator, lambda distance: distance < 1)


def membranes(shape: tuple[int, ...], aspect: float, generator: np.random.Generator) -> Array:
    return _ellipsoids(shape, aspect, generator, lambda distance: np.exp(-np.square(8 * (distance - 1))))


def filaments(shape: tuple[int, ...], aspect: float, generator: np.random.Generator) -> Array:
    count = _count(shape, aspect, 20_000)
    headings = generator.standard_normal((count, 3)) + 0.05 * generator.standard_normal((400, count, 3)).cumsum(axis=0)
    headings *= (0.4, 1, 1)
    steps = 0.3 * headings / np.linalg.norm(headings, axis=2, keepdims=True) / (aspect, 1, 1)
    return _points(shape, aspect, (generator.uniform(0, shape, (count, 3)) + steps.cumsum(axis=0)).reshape(-1, 3), 1.0)


def spots(shape: tuple[int, ...], aspect: float, generator: np.random.Generator) -> Array:
    count = _count(shape, aspect, 3000)
    return _points(shape, aspect, generator.uniform(0, shape, (count, 3)), generator.uniform(0.3, 1, count))


def cells(shape: tuple[int, ...], aspect: float, generator: np.random.Generator) -> Array:
    """Nuclei among filaments."""
    return nuclei(shape, aspect, generator) + 2 * filaments(shape, aspect, generator)


SPECIMENS: dict[str, Specimen] = {each.__name__: each for each in (cells, nuclei, membranes, filaments, spots)}
