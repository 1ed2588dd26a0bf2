"""Refusing a user's blur that is not the image of a point: one that lies at a corner, or on a dark level."""

import functools

import numpy as np
import scipy.ndimage

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.errors import BadInput

_IF_MEANT = "If the blur is right as it is, give it a border of zeros."


def check_blur(psf: Array, picture_shape: tuple[int, ...], name: str) -> None:
    check_image_of_point(psf, name)
    check_centre(psf, picture_shape, name)


def check_image_of_point(psf: Array, name: str) -> None:
    if not psf.any():
        raise BadInput(f"{name}: the blur is all zeros.")
    if level := _dark_level(psf):
        raise BadInput(
            f"{name}: the blur sits on a flat level, {level / psf.max():.2%} of its peak, like a camera's dark level. "
            f"Subtract a dark frame or that level, and crop the blur. {_IF_MEANT}"
        )
    if (_stack_wraps_around if psf.ndim > 2 else _wraps_around)(abs(psf)):
        raise BadInput(
            f"{name}: the blur is centred at a corner and wraps around, as for an FFT. "
            f"Centre it with numpy.fft.fftshift. {_IF_MEANT}"
        )


def check_centre(psf: Array, picture_shape: tuple[int, ...], name: str) -> None:
    centre, spread = _moments(abs(psf))
    offset = abs(centre - np.floor_divide(psf.shape, 2))
    if (offset > np.maximum(np.divide(picture_shape, 4), 4 * spread + 8)).any():
        raise BadInput(
            f"{name}: the blur lies {offset.max():.0f} pixels from the centre of its array, "
            "which would move the scene out of the frame. Crop the array around the blur."
        )


def _dark_level(psf: Array) -> float:
    """The level of a flat surround from which the blur stands out, or zero. A halo keeps falling outwards."""
    # Out of focus, haze looks like a dark level and hides a real one. The plane of the peak has none.
    if psf.ndim > 2:
        plane = psf[_brightest(psf)[0]]
        level = _dark_level(plane)
        # The rim of a tight crop may lie on the first Airy ring.
        return level if plane.size > 21**2 or level > 0.025 * plane.max() else 0.0
    if psf.size <= 25:
        return 0.0
    radius = functools.reduce(np.hypot, np.ix_(*(abs(np.arange(side) - side // 2) for side in psf.shape)))
    outside_in = psf.ravel()[np.argsort(-radius, axis=None, kind="stable")]
    outer, inner = np.split(outside_in[: psf.size // 5 * 2], 2)
    level = float(np.median(outer))
    noise = 1.48 * np.median(abs(np.append(outer - level, inner - np.median(inner))))
    is_flat = abs(np.median(inner) - level) <= 0.02 * level + 5 * noise / np.sqrt(outer.size)
    stands_out = psf.max() > 1.1 * level + 20 * noise
    matters = level > 2 * noise and level * psf.size > 0.02 * abs(psf).sum()
    return level if is_flat and stands_out and matters else 0.0


def _wraps_around(mass: Array) -> bool:
    """Whether moving the first entry to the centre makes the blur symmetric, or joins its pieces."""
    centred = np.fft.fftshift(mass)
    # Two points at opposite ends are a double exposure.
    if np.count_nonzero(mass) <= 2:
        return False
    if mass.flat[0] == mass.max() and _is_symmetric(centred) and not _is_symmetric(mass):
        return True
    if min(mass.shape) > 2 and _pieces(_bright(centred, 1e-4)) == 1 < _pieces(_bright(mass, 1e-4)):
        return True
    # Faint tails or noise may join the pieces.
    mass, centred = _bright(mass, 0.05), _bright(centred, 0.05)
    return _pieces(centred) < _pieces(mass) and 1.5 * _moments(centred)[1] + 0.5 < _moments(mass)[1]


def _stack_wraps_around(mass: Array) -> bool:
    """Along any axis at whose end the peak lies: a stack made plane by plane with FFTs is centred only in depth."""
    peak = _brightest(mass)
    ends = [axis for axis, side in enumerate(mass.shape) if side > 1 and peak[axis] in (0, side - 1)]
    lines = [np.moveaxis(mass, axis, -1)[peak[:axis] + peak[axis + 1 :]] for axis in ends]
    return bool(ends) and any(map(_wraps_around, [*lines, mass]))


def _brightest(mass: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(mass.argmax(), mass.shape)))


def _is_symmetric(mass: Array) -> bool:
    """About the entry `shape // 2`, which leaves out the first row or column of an even number."""
    mass = mass[tuple(slice(1 - side % 2, None) for side in mass.shape)]
    return np.allclose(mass, np.flip(mass), atol=1e-6 * mass.max())


def _bright(mass: Array, share_of_peak: float) -> Array:
    return mass * (mass > share_of_peak * mass.max())


def _pieces(mass: Array) -> int:
    return scipy.ndimage.label(mass, np.ones((3,) * mass.ndim))[1]


def _moments(mass: Array) -> tuple[Array, float]:
    """The centre of mass, and the root mean square distance from it."""
    sums = (mass.sum(axis=tuple(set(range(mass.ndim)) - {axis})) for axis in range(mass.ndim))
    profiles = [(np.arange(len(profile)), profile / mass.sum()) for profile in sums]
    centre = np.array([places @ shares for places, shares in profiles])
    return centre, float(np.sqrt(sum(places**2 @ shares for places, shares in profiles) - centre @ centre + 1e-6))
