"""A microscope's point spread function: computed from its optics, or measured and made ready for use."""

import math

import numpy as np
import scipy.special

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.blurs import check_centre, check_image_of_point
from benchmark_utils.errors import BadInput

# How far a computed PSF reaches from its peak: in widths of the focus, and at most in planes and pixels.
_REACH, _MOST_PLANES, _MOST_PIXELS = 8, 20, 32


def widefield(
    na: float, wavelength: float, index: float, pixel: float, z_step: float | None, frame: tuple[int, ...]
) -> Array:
    """The light that each pixel collects from a point, by scalar diffraction. Lengths are in micrometres."""
    if not 0 < na < index:
        raise BadInput(f"na={na:g} must be positive and below index={index:g}, that of the immersion medium.")
    _require_micrometres("wavelength", wavelength, 0.1, 20)
    # The first zeros across and along the axis.
    angle = math.asin(na / index)
    focus_radius, focus_depth = 0.61 * wavelength / na, wavelength / (index * (1 - math.cos(angle)))
    _require_micrometres("pixel", pixel, 1e-3, 32 * focus_radius)
    depths: Array = np.zeros(1)
    if len(frame) == 3:
        if z_step is None:
            raise BadInput("the PSF of a stack needs z_step, the distance between its planes in µm.")
        _require_micrometres("z_step", z_step, 1e-3, 40 * focus_depth)
        depths = z_step * np.arange(1 + min(math.ceil(_REACH * focus_depth / z_step), _MOST_PLANES, frame[0] // 2))
    reach = math.ceil((depths[-1] * math.tan(angle) + _REACH * focus_radius) / pixel)
    rows, columns = (1 + min(reach, _MOST_PIXELS, side // 2) for side in frame[-2:])

    # Each pixel is integrated by Gauss's rule, with points enough for the finest fringes.
    points, weights = scipy.special.roots_legendre(3 + math.ceil(3 * pixel / focus_radius))
    down, across = (pixel * (np.arange(count)[:, None] + points / 2) for count in (rows, columns))
    distances = np.hypot(down[:, None, :, None], across[:, None, :])
    radii = np.arange(0, distances.max() + focus_radius, focus_radius / 50)
    profiles = _intensity(radii, depths, angle, 2 * math.pi * index / wavelength)
    octant = np.array([np.interp(distances, radii, profile) @ weights @ weights for profile in profiles])
    psf = np.pad(octant, [(side - 1, 0) for side in octant.shape], "reflect")
    return (psf if len(frame) == 3 else psf[0]) / psf.sum()


def _require_micrometres(name: str, length: float, least: float, most: float) -> None:
    if length > most:
        raise BadInput(
            f"{name}={length:g} is too large for these optics. It is in µm: {length:g} nm is {length / 1e3:g}."
        )
    if not length >= least:
        raise BadInput(f"{name}={length:g} is too small. It is in µm.")


def _intensity(radii: Array, depths: Array, angle: float, wavenumber: float) -> Array:
    """The pupil is round, so its transform is one integral over the rays' angles. Unlike an FFT, that cannot wrap."""
    phase = wavenumber * angle * (radii[-1] + depths[-1] * math.sin(angle))
    points, weights = scipy.special.roots_legendre(16 + math.ceil(phase / 2))
    rays = angle * (points + 1) / 2
    defocus = np.exp(1j * wavenumber * np.outer(depths, np.cos(rays))) * weights * np.sin(2 * rays)
    return abs(defocus @ scipy.special.j0(wavenumber * np.outer(np.sin(rays), radii))) ** 2


def measured_psf(values: Array, frame: tuple[int, ...], name: str) -> Array:
    """Non-negative, adding up to one, with its peak at `shape // 2` and no needless border of zeros."""
    if values.ndim != len(frame):
        raise BadInput(
            f"{name}: the blur has {values.ndim} axes, with shape {values.shape}, but the data have {len(frame)}, "
            f"with shape {frame}. A stack needs a stack as its blur, and one plane needs the plane in focus."
        )
    psf = values.astype(np.float64)
    if psf.min() < 0 and (psf.min() < -0.25 * psf.max() or psf.sum() <= 0):
        raise BadInput(
            f"{name}: the blur is largely negative, from {psf.min():.3g} to {psf.max():.3g}. "
            "It must be an intensity. If a dark level was subtracted, subtract less."
        )
    cooled = _without_hot_voxel(psf)
    check_image_of_point(cooled, name)
    psf = _centred(psf.clip(0) / psf.max(), _peak(cooled))
    check_centre(psf, frame, name)
    return psf / psf.sum()


def _peak(psf: Array) -> Array:
    """The middle of the brightest part, which may be flat or noisy. A tie goes to the array's centre."""
    summit = psf - 0.8 * psf.max()
    centre = np.floor_divide(psf.shape, 2)
    offset = np.average(np.argwhere(summit > 0), axis=0, weights=summit[summit > 0]) - centre
    return centre + (np.sign(offset) * np.floor(abs(offset) + 0.499)).astype(int)


def _without_hot_voxel(psf: Array) -> Array:
    """The brightest voxel is hot if it stands alone, away from the centre, and the next has brighter neighbours."""
    rest, beside, places = psf.copy(), [], []
    for _ in range(2):
        places.append(np.unravel_index(rest.argmax(), psf.shape))
        rest[places[-1]] = 0
        beside.append(rest[tuple(slice(max(index - 1, 0), index + 2) for index in places[-1])].max())
    first, second = places
    if psf[first] < 2 * beside[0] or beside[1] <= beside[0] or first == tuple(side // 2 for side in psf.shape):
        return psf
    rest[first], rest[second] = beside[0], psf[second]
    return rest


def _centred(psf: Array, peak: Array) -> Array:
    lit = np.nonzero(psf)
    first, last = np.array([(places.min(), places.max()) for places in lit]).T
    before = np.maximum(peak - first, last - peak)
    after = np.maximum(last - peak, before - 1)
    margins = np.transpose([before - (peak - first), after - (last - peak)])
    return np.pad(psf[tuple(map(slice, first, last + 1))], margins)
