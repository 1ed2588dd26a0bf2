"""Pictures measured through Gaussian matrices and through masks, at several noise levels."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from benchmark_utils.data.images import sized_image
from benchmark_utils.data.synthesis import with_noise
from scripts.default_weight.case import Case, error_from

# The model, the matrix, the penalty, and the measurements for each pixel.
SETTINGS = (
    ("linear", "gaussian", "tv", 0.5),
    ("linear", "masks", "tv_iso", 0.7),
    ("linear", "gaussian", "l2", 1.5),
    ("intensity", "gaussian", "tv", 2.0),
    ("intensity", "gaussian", "tv_iso", 4.0),
    ("amplitude", "gaussian", "tv", 3.0),
)
PICTURES = (("phantom", 28), ("coins", 26), ("cell", 20))


def _error_up_to_sign(image: np.ndarray) -> Callable[[np.ndarray], float]:
    return lambda x: min(map(error_from(image), (x, -x)))


def cases(seed: int = 7000) -> Iterator[Case]:
    for number, (setting, picture, snr_db) in enumerate(itertools.product(SETTINGS, PICTURES, (12, 22, 35))):
        (model, kind, penalty, ratio), image = setting, sized_image(*picture)
        generator, shape = np.random.default_rng(seed + number), (round(ratio * image.size), image.size)
        matrix = generator.normal(size=shape) if kind == "gaussian" else generator.integers(2, size=shape)
        clean = (matrix @ image.ravel()) ** (1 if model == "linear" else 2)
        observed = with_noise(clean - clean.mean(), snr_db, generator) + clean.mean()
        yield Case(
            f"Matrices, `{model}`",
            f"{kind}, {penalty}, {picture[0]}, {snr_db} dB",
            "measurements",
            {"matrix": matrix, "observed": observed, "width": image.shape[1], "model": model, "penalty": penalty},
            _error_up_to_sign(image),
        )
