"""Taking out what a blind scan cannot tell of its object: a factor, a phase ramp and a shift."""

import numpy as np
import scipy.fft

from benchmark_utils.compiler.arrays import Array

# Enough pixels to fit eight numbers to.
_MOST_PIXELS = 2**14


def aligned(image: Array, other: Array, is_lit: Array) -> Array:
    """The `image` that is nearest to `other` where it is lit."""
    if not (np.isfinite(image).all() and image[is_lit].any()):
        return image
    # A mirrored margin keeps the far edge out of a shift.
    margins = [(16, scipy.fft.next_fast_len(side + 32) - side - 16) for side in image.shape]
    spectrum = scipy.fft.fft2(np.pad(image, margins, "symmetric"))
    turns = np.meshgrid(*(-2j * np.pi * np.fft.fftfreq(side) for side in spectrum.shape), indexing="ij", sparse=True)
    some = np.array(np.nonzero(is_lit))[:, :: is_lit.sum() // _MOST_PIXELS + 1]

    def moved(shift: Array) -> Array:
        return scipy.fft.ifft2(spectrum * np.exp(shift[0] * turns[0]) * np.exp(shift[1] * turns[1]))

    def fitted(shift: Array) -> Array:
        # Gauss and Newton's method, from a shift and a ramp that are right to within a pixel and a turn.
        wanted, centred = other[*some], some - some.mean(axis=1, keepdims=True)
        ramp = _rough_ramp(is_lit * other * (whole := moved(shift))[inner].conj())
        for _ in range(6):
            tilt = np.exp(1j * (ramp @ some))
            here = whole[*some + 16] * tilt
            factor = np.vdot(here, wanted) / np.vdot(here, here)
            slopes = [_slope(whole, some + 16, step) * -tilt for step in np.eye(2, dtype=int)[..., None]]
            columns = factor * np.array([*slopes, *(1j * centred * here), here, 1j * here])
            gram, pull = (columns.conj() @ columns.T).real, (columns.conj() @ (wanted - factor * here)).real
            change = np.linalg.lstsq(gram, pull, rcond=1e-10)[0]
            shift, ramp = shift + change[:2].clip(-1, 1), ramp + change[2:4]
            whole = moved(shift)
            if abs(change[:2]).max() < 1e-3:
                break
        rows, columns = (np.exp(1j * slope * np.arange(side)) for slope, side in zip(ramp, image.shape, strict=True))
        result = whole[inner] * rows[:, None] * columns
        return result * (np.vdot(result[is_lit], other[is_lit]) / np.vdot(result[is_lit], result[is_lit]))

    inner = np.s_[16 : 16 + len(image), 16 : 16 + image.shape[1]]
    return fitted(_rough_shift(image, other, is_lit))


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
