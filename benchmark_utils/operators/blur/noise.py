"""A blurred picture's power at each frequency, split into the scene's and the noise's.

Both are sums of a few smooth shapes, fitted to the periodogram by Whittle's likelihood. JPEG and demosaicing leave
little noise in the finest detail, so the noise need not be white: it is whatever the blur cannot have let through.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.sparse.linalg
from numpy.lib.stride_tricks import sliding_window_view

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.blur.scene import filled

_TILE, _MOST_TILES = 256, 12
# Under a mild blur, scenes and noises look alike. The likelihood then charges this much more for any noise but the
# plainest: white, and no stronger than the finest detail shows at most pixels. Scenes of points pay half the extra.
_PRICE = 1.05


class Spectrum(NamedTuple):
    """Each entry is a band of like frequencies. White noise has its variance in all of them."""

    # Of all the frequencies.
    share: Array
    # The squared modulus of the blur's transform.
    gain: Array
    # Before the blur, and after it.
    scene: Array
    blurred: Array
    noise: Array
    # `blurred` over what it is for the usual scene, whose neighbouring pixels differ by about one.
    strength: Array


def split_spectrum(picture: Array, is_known: Array, psf: Array) -> Spectrum | None:
    """Nothing if the picture is flat. Colours are pooled."""
    planes = zip(*(np.moveaxis(np.atleast_3d(values), 2, 0) for values in (picture, is_known)), strict=True)
    tiles, known = map(np.concatenate, zip(*(_tiles(*plane) for plane in planes if plane[1].any()), strict=True))
    if not np.ptp(tiles, axis=(1, 2)).any():
        return None
    window = np.outer(*map(_taper, tiles.shape[1:]))
    most_white = 1.2 * _finest_variance(tiles, known)
    tiles = window * (tiles - np.tensordot(tiles, window)[:, None, None] / window.sum())
    seen = np.tensordot(known, window**2).mean()

    # The first frequency is the mean, which a pedestal would fill.
    (d, angle), responses = (values.ravel()[1:] for values in _frequencies(window.shape)), _responses(psf, window)
    likeness = [3 * np.log(d), 1.5 * np.log(responses[0] / responses[0].max()), 12 * angle / np.pi]
    keys = np.round(np.array(likeness) + 0.1).T @ [1e6, 1e3, 1]
    _, band, counts = np.unique(keys, return_inverse=True, return_counts=True)

    def by_band(rows: Array) -> Array:
        return np.array([np.bincount(band, row) for row in rows]) / counts

    blurred, noises = by_band(responses), by_band(_noises(d))
    for refills_left in reversed(range(1 if known.all() else 3)):
        power = by_band(abs(scipy.fft.rfft2(tiles).reshape(len(tiles), -1)[:, 1:]) ** 2).mean(axis=0)
        of_scene, of_noise = _whittle(power, blurred, noises, counts, most_white)
        if refills_left:
            # Under the fitted noise the gaps would soak up more of it in every round.
            floor = most_white + 1e-9 * power.max() if most_white < np.inf else of_noise @ noises
            _refill(tiles, ~known, np.append(np.inf, (of_scene @ blurred + floor)[band]))
    # Filled pixels have no noise. A scene that does not show is taken to lie just under the noise.
    noise = of_noise @ noises / seen
    of_scene[0] += np.min(noise / blurred[0])
    scene, shown = of_scene @ by_band(_scenes(d, angle)), of_scene @ blurred
    return Spectrum(counts / counts.sum(), blurred[-1], scene, shown, noise, shown / blurred[0])


def _scenes(d: Array, angle: Array) -> Array:
    """The usual spectrum, softer ones, ones with a direction, and last those of soft and of sharp points."""
    usual = d**-1.25
    grains = [usual * np.cos(angle - turn * np.pi / 4) ** 8 for turn in range(4)]
    grains += [np.exp(-d / 0.7) * np.cos(angle - turn * np.pi / 8) ** 24 for turn in range(8)]
    straight_edges = [usual * np.cos(angle) ** 100, usual * np.sin(angle) ** 100]
    return np.array(
        [usual, d**-2.0, np.exp(-d / 3) / d, np.exp(-d / 0.7), *grains, *straight_edges, np.exp(-d / 2), np.isfinite(d)]
    )


def _noises(d: Array) -> Array:
    """White noise comes twice, for its two prices."""
    return np.exp(-np.outer([0, 0, 1 / 2, 1 / 0.7], d))


def _tiles(picture: Array, is_known: Array) -> tuple[Array, Array]:
    """A few of the best known tiles, with their gaps roughly filled, and which of their pixels are known."""
    shape = np.minimum(picture.shape, _TILE)
    rows, columns = (np.linspace(0, side - _TILE, -(-side // _TILE), dtype=int).clip(0) for side in picture.shape)
    tiles, known = (sliding_window_view(values, tuple(shape)) for values in (picture, is_known))
    counts = {(row, column): np.count_nonzero(known[row, column]) for row in rows for column in columns}
    enough = max(counts.values()) / 2
    corners = [corner for corner, count in counts.items() if count >= enough]
    chosen = tuple(np.random.default_rng(0).permutation(corners)[:_MOST_TILES].T)
    return np.array(list(map(filled, tiles[chosen], known[chosen]))), known[chosen]


def _taper(length: int) -> Array:
    """Tukey's window, of unit norm."""
    from_the_end = np.minimum(np.arange(1, length + 1), np.arange(length, 0, -1)) / (length + 1)
    taper = np.sin(2 * np.pi * np.minimum(from_the_end, 0.25)) ** 2
    return taper / np.linalg.norm(taper)


def _finest_variance(tiles: Array, known: Array) -> float:
    """That of white noise with the same median in the finest detail (after Immerkær, 1996)."""
    detail = np.diff(np.diff(tiles, 2, axis=1), 2, axis=2)
    detail = detail[scipy.ndimage.minimum_filter(known, (1, 3, 3))[:, 1:-1, 1:-1]]
    return float(np.median(abs(detail)) / (6 * 0.6745)) ** 2 if detail.size else np.inf


def _frequencies(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The Laplacian's symbol and the direction. The first is infinite for the mean, so that no scene has one."""
    down, across = np.sin(np.pi * scipy.fft.fftfreq(shape[0]))[:, None], np.sin(np.pi * scipy.fft.rfftfreq(shape[1]))
    symbol = 4 * (down**2 + across**2)
    symbol[0, 0] = np.inf
    return symbol, np.arctan2(down, across)


def _responses(psf: Array, window: Array) -> Array:
    """The expected periodogram of each kind of scene. The window leaks into the blur's zeros, as noise would."""
    shape = 2 * window.shape[0], 2 * window.shape[1]
    gain = abs(Blur(psf, shape).frequency_response()) ** 2
    overlap = scipy.fft.irfft2(abs(scipy.fft.rfft2(window, shape)) ** 2)
    covariances = scipy.fft.irfft2(gain * _scenes(*_frequencies(shape)))
    responses = scipy.fft.rfft2(overlap * covariances).real[:, ::2, ::2].reshape(len(covariances), -1)[:, 1:]
    return np.maximum(responses, 1e-12 * responses.max())


def _whittle(power: Array, scenes: Array, noises: Array, counts: Array, most_white: float) -> list[Array]:
    """How much there is of each scene and each noise, by multiplicative updates."""
    power, shapes, plain = power + 1e-12 * power.max(), np.vstack([scenes, noises]), len(scenes)
    prices = np.concatenate([np.ones(plain - 2), [_PRICE**0.5] * 2, [1], np.full(len(noises) - 1, _PRICE)])
    amounts = counts.sum() / (shapes @ (counts / power)) / len(shapes)
    for _ in range(300):
        model = amounts @ shapes
        amounts *= (shapes @ (counts * power / model**2)) / (prices * (shapes @ (counts / model)))
        amounts[plain] = min(amounts[plain], most_white)
    return np.split(amounts, [plain])


def _refill(tiles: Array, is_missing: Array, power: Array) -> None:
    """Move the missing pixels towards their likeliest values under this spectrum. A rough fill looks like noise."""
    precision = 1 / power.reshape(tiles.shape[1], -1)

    def pull(values: Array) -> Array:
        return scipy.fft.irfft2(precision * scipy.fft.rfft2(values), tiles.shape[1:])[is_missing]

    def pull_of_change(change: Array) -> Array:
        values = np.zeros(tiles.shape)
        values[is_missing] = change
        return pull(values)

    hessian = scipy.sparse.linalg.LinearOperator((is_missing.sum(),) * 2, pull_of_change, dtype=float)
    tiles[is_missing] -= scipy.sparse.linalg.cg(hessian, pull(tiles), maxiter=20)[0]
