"""Recordings of several sizes, colours and noise levels, under each loss and penalty."""

import itertools
from collections.abc import Iterator

import numpy as np
import scipy.signal

from scripts.default_weight.case import Case, error_from

# Samples, channels, taps, and the correlation of neighbouring samples.
SIZES = ((900, 1, 40, 0.7), (2500, 6, 24, 0.95), (8000, 12, 36, 0.85), (15000, 3, 70, 0.98))
SETTINGS = (
    *(("squared", penalty) for penalty in ("l2", "l1", "elastic_net", "l1_l2", "tv", "huber_tv")),
    *itertools.product(("poisson", "logistic"), ("l2", "l1", "tv")),
    ("multinomial", "l2"),
)


def _kernel(generator: np.random.Generator, shape: tuple[int, int, int]) -> np.ndarray:
    """Damped waves, in about two channels of three."""
    lags = np.arange(shape[2]) / shape[2]
    turns, decays, gains = generator.uniform([1, 3, -1], [5, 9, 2], (*shape[:2], 1, 3)).transpose(3, 0, 1, 2)
    gains[:, 0] = 1
    return np.maximum(gains, 0) * np.sin(2 * np.pi * turns * lags) * np.exp(-decays * lags)


def _targets(generator: np.random.Generator, z: np.ndarray, loss: str) -> np.ndarray:
    if loss == "squared":
        return z[0] + generator.normal(size=z[0].size)
    if loss == "poisson":
        return generator.poisson(np.exp(z[0] - 1))
    return z[0] > generator.logistic(size=z[0].size) if len(z) == 1 else (z + generator.gumbel(size=z.shape)).argmax(0)


def cases(seed: int = 7000) -> Iterator[Case]:
    for number, ((loss, penalty), size) in enumerate(itertools.product(SETTINGS, SIZES)):
        generator, (samples, channels, taps, correlation) = np.random.default_rng(seed + number), size
        # The predictions' power, in decibels. Under the squared loss, that of the noise is one.
        for level in (-10, 3, 20) if loss == "squared" else (-10, 0):
            white = generator.normal(size=(samples, channels)) + 0.7 * generator.normal(size=(samples, 1))
            x = scipy.signal.lfilter([1], [1, -correlation], white, axis=0)
            kernel = _kernel(generator, (3 if loss == "multinomial" else 1, channels, taps))
            kernel -= kernel.mean(axis=0) * (len(kernel) > 1)
            z = scipy.signal.fftconvolve(x.T[None], kernel, axes=2)[..., :samples].sum(axis=1)
            gain = 10 ** (level / 20) / z.std()
            given = {"inputs": x, "targets": _targets(generator, gain * z, loss), "taps": taps}
            yield Case(
                f"Kernels, `{loss}`" + (f", `{penalty}`" if loss == "squared" else ""),
                f"{penalty}, {samples} × {channels} × {taps}, {level} dB",
                "signals",
                given | {"loss": loss, "penalty": penalty},
                error_from(gain * kernel),
            )
