"""Taking out what a blind scan cannot tell of its object: a factor, a phase ramp and a shift."""

import numpy as np
import scipy.fft

from benchmark_utils.compiler.arrays import Array

# Enough to fit eight numbers to.
_MOST_PIXELS = 2**14
_MARGIN = 16


def aligned(image: Array, other: Array, is_lit: Array) -> Array:
    """The `image` that is nearest to `other` where it is lit."""
    if not (np.isfinite(image).all() and image[is_lit].any()):
        return image
    # A margin that fades keeps a shift from ringing.
    margins = [(_MARGIN, scipy.fft.next_fast_len(side + 2 * _MARGIN) - side - _MARGIN) for side in image.shape]
    spectrum, shift = scipy.fft.fft2(np.pad(image, margins, "linear_ramp")), _rough_shift(image, other, is_lit)
    inner = tuple(slice(_MARGIN, _MARGIN + side) for side in image.shape)
    moved, some = _moved(spectrum, shift), np.array(np.nonzero(is_lit))[:, :: is_lit.sum() // _MOST_PIXELS + 1]
    ramp = _rough_ramp(is_lit * other * moved[inner].conj())
    for _ in range(6):
        change = _gauss_newton_step(moved, some + _MARGIN, np.exp(1j * (ramp @ some)), other[*some])
        shift, ramp = shift + change[:2].clip(-1, 1), ramp + change[2:4]
        moved = _moved(spectrum, shift)
        if abs(change[:2]).max() < 1e-3:
            break
    result = moved[inner] * _plane_wave(ramp[0] * np.arange(len(image)), ramp[1] * np.arange(image.shape[1]))
    return result * (np.vdot(result[is_lit], other[is_lit]) / np.vdot(result[is_lit], result[is_lit]))


def _plane_wave(down: Array, along: Array) -> Array:
    return np.outer(np.exp(1j * down), np.exp(1j * along))


def _moved(spectrum: Array, shift: Array) -> Array:
    turns = (-2 * np.pi * pixels * np.fft.fftfreq(side) for pixels, side in zip(shift, spectrum.shape, strict=True))
    return scipy.fft.ifft2(spectrum * _plane_wave(*turns))


def _gauss_newton_step(image: Array, at: Array, tilt: Array, wanted: Array) -> Array:
    """For the shift, the ramp, and the factor's two parts."""
    here, centred = image[*at] * tilt, at - at.mean(axis=1, keepdims=True)
    factor = np.vdot(here, wanted) / (np.vdot(here, here) or 1.0)
    slopes = [_slope(image, at, step) * -tilt for step in np.eye(2, dtype=int)[..., None]]
    columns = factor * np.array([*slopes, *(1j * centred * here), here, 1j * here])
    gram, pull = (columns.conj() @ columns.T).real, (columns.conj() @ (wanted - factor * here)).real
    return np.linalg.lstsq(gram, pull, rcond=1e-10)[0]


def _slope(image: Array, at: Array, step: Array) -> Array:
    near, far = (image[*at + k * step] - image[*at - k * step] for k in (1, 2))
    return 0.8 * near - 0.15 * far


def _rough_shift(image: Array, other: Array, is_lit: Array) -> Array:
    """A ramp turns each product of neighbours alike, so those can be correlated."""
    scores = 0.0
    for axis in (0, 1):
        products = [(each * np.roll(each, 1, axis).conj())[is_lit] for each in (image, other)]
        spectra = []
        for product in products:
            (centred := np.zeros(image.shape, np.complex64))[is_lit] = (product - product.mean()) / abs(product).max()
            spectra.append(scipy.fft.fft2(centred))
        scores = scores + abs(scipy.fft.ifft2(spectra[1] * spectra[0].conj()))
    return _peak(np.nan_to_num(scores)) * image.shape


def _rough_ramp(products: Array) -> Array:
    return 2 * np.pi * _peak(abs(scipy.fft.fft2(products.astype(np.complex64), 2 * np.array(products.shape))))


def _peak(scores: Array) -> Array:
    """Its place, as a share of each side between -1/2 and 1/2."""
    return (np.divide(np.unravel_index(scores.argmax(), scores.shape), scores.shape) + 0.5) % 1 - 0.5
