"""Where the frames of a scan look, how their light travels, and how much of it falls where."""

from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import add_to, dot

FAR_FIELD = (np.empty(0, complex), np.empty(0, complex))


class Geometry(NamedTuple):
    """Each frame takes the next `modes` of the complex `probes`, and adds up their intensities.

    A pixel of the object has two `channels`, or one if it is real. `corners` may hold fractions of a pixel.
    """

    probes: Array
    corners: Array
    height: int
    width: int
    channels: int
    modes: int = 1
    # In the near field, what the spectrum of a wave is multiplied by: along its rows' index, and along its columns'.
    transfer: tuple[Array, Array] = FAR_FIELD


def fresnel_transfer(shape: tuple[int, ...], spreads: tuple[float, ...]) -> tuple[Array, Array]:
    """Along each axis, a spread is the wavelength times the distance, over the pixel's square."""
    down, along = (np.exp(-1j * np.pi * s * np.fft.fftfreq(side) ** 2) for side, s in zip(shape, spreads, strict=True))
    return down, along


def floored(light: Array) -> Array:
    """Safe to divide by, where hardly any light falls."""
    return light + 0.01 * light.max()


def power_of(probes: Array) -> Array2D:
    return np.sum(probes.real**2 + probes.imag**2, axis=0)


@jit
def illumination(geometry: Geometry) -> Array2D:
    """The light that falls on each pixel. At whole pixels, that is the diagonal, and all, of `AᵀA`."""
    result, probes = np.zeros((geometry.height, geometry.width)), geometry.probes
    powers = np.zeros((len(probes) // geometry.modes, *probes.shape[1:]))
    for k in range(len(probes)):
        waves, power = probes[k].reshape(-1), powers[k // geometry.modes].reshape(-1)
        for i in range(waves.size):
            power[i] += waves[i].real ** 2 + waves[i].imag ** 2
    for frame in range(len(geometry.corners)):
        top, left = round(geometry.corners[frame, 0]), round(geometry.corners[frame, 1])
        for i in range(probes.shape[1]):
            add_to(result[top + i, left : left + probes.shape[2]], 1.0, powers[frame % len(powers), i])
    return result


@jit
def sum_of_windows(image: Array2D, corners: Array2D, height: int, width: int) -> Array2D:
    result = np.zeros((height, width))
    for frame in range(len(corners)):
        top, left = round(corners[frame, 0]), round(corners[frame, 1])
        for i in range(height):
            add_to(result[i], 1.0, image[top + i, left:])
    return result


@jit
def sums_under(power: Array2D, image: Array2D, corners: Array2D) -> Vector:
    """For each frame, the sum of its window times `power`."""
    result = np.zeros(len(corners))
    for frame in range(len(corners)):
        top, left = round(corners[frame, 0]), round(corners[frame, 1])
        for i in range(len(power)):
            result[frame] += dot(power[i], image[top + i, left:])
    return result
