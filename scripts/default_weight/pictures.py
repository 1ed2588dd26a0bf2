"""Blurred photographs under white noise, JPEG's and a camera's."""

import io
from collections.abc import Callable, Iterator

import numpy as np
import PIL.Image
import scipy.ndimage
import scipy.signal
import skimage

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.blur.scene import margins
from scripts.default_weight.case import Case, error_from

Generator = np.random.Generator
# The rule's constants were not fitted on these.
PICTURES = ("coffee", "rocket", "page", "gravel", "cell", "retina", "grass", "horse")
# The error settles long before the last digits do, which are slow under the heaviest weights.
_MOST_PASSES = 3000
_BAYER = np.array([[[1, 0, 0], [0, 1, 0]], [[0, 1, 0], [0, 0, 1]]])


def gaussian(r: Generator) -> Array:
    width = r.uniform(0.7, 3)
    bell = scipy.signal.windows.gaussian(2 * round(3.5 * width) + 1, width)
    return np.outer(bell, bell)


def disc(r: Generator) -> Array:
    return skimage.morphology.disk(r.integers(2, 6)).astype(float)


def line(r: Generator) -> Array:
    length = int(r.integers(5, 16))
    return np.eye(length) if r.random() < 0.5 else np.ones((1, length))


def shake(r: Generator) -> Array:
    path = r.normal(size=(2, 300)).cumsum(axis=1).cumsum(axis=1)
    path -= path.min(axis=1, keepdims=True)
    edges = np.linspace(0, path.max(), r.integers(7, 18) + 1)
    return np.histogram2d(path[0], path[1], edges)[0]


def white(colours: Array, r: Generator) -> tuple[str, Array]:
    grey, deviation = skimage.color.rgb2gray(colours), 10 ** r.uniform(-3, -1)
    return f"noise {deviation:.2g}", grey + deviation * r.normal(size=grey.shape)


def jpeg(colours: Array, r: Generator) -> tuple[str, Array]:
    noisy = skimage.color.rgb2gray(colours) + 10 ** r.uniform(-3, -1.7) * r.normal(size=colours.shape[:2])
    file, quality = io.BytesIO(), int(r.integers(40, 96))
    PIL.Image.fromarray(skimage.util.img_as_ubyte(noisy.clip(0, 1))).save(file, "jpeg", quality=quality)
    return f"quality {quality}", np.asarray(PIL.Image.open(file))


def camera(colours: Array, r: Generator) -> tuple[str, Array]:
    """Shot and read noise behind a Bayer filter, whose gaps are filled bilinearly."""
    (height, width, _), photons = colours.shape, 10 ** r.uniform(2, 4.3)
    filters = np.tile(_BAYER, (height, width, 1))[:height, :width]
    raw = filters * (r.poisson(photons * colours.clip(0)) + 3 * r.normal(size=colours.shape)) / photons
    near = np.array([[[1, 2, 1], [2, 4, 2], [1, 2, 1]]]).T
    filled = scipy.ndimage.convolve(raw, near) / scipy.ndimage.convolve(filters, near)
    return f"{photons:.0f} photons", np.where(filters, raw, filled)


def gaps(colours: Array, r: Generator) -> tuple[str, Array]:
    (name, noisy), share = white(colours, r), r.uniform(0.02, 0.5)
    return f"{name}, {share:.0%} missing", np.where(r.random(noisy.shape) < share, np.nan, noisy)


NOISES: dict[str, Callable[[Array, Generator], tuple[str, Array]]] = {
    "white noise": white,
    "JPEG": jpeg,
    "camera noise": camera,
    "missing pixels": gaps,
}


def _scene(name: str, side: int, r: Generator) -> Array:
    """A square in colour, cut from anywhere in the picture at half to all of its resolution."""
    picture = skimage.util.img_as_float64(getattr(skimage.data, name)())
    picture = picture if picture.ndim == 3 else skimage.color.gray2rgb(picture)
    cut = min(round(side * r.uniform(1, 2)), *picture.shape[:2])
    top, left = (r.integers(length - cut + 1) for length in picture.shape[:2])
    scene = skimage.transform.resize(picture[top : top + cut, left : left + cut], (side, side))
    # A blank one has no best weight.
    return scene if skimage.color.rgb2gray(scene).std() > 0.02 else _scene(name, side, r)


def cases() -> Iterator[Case]:
    r = np.random.default_rng(2)
    for group, add_noise in NOISES.items():
        for name in 2 * PICTURES:
            kind = (gaussian, disc, line, shake)[r.integers(4)]
            scene, blur = _scene(name, r.choice([64, 96, 128, 192]), r), kind(r)
            blur /= blur.sum()
            noise, observed = add_noise(scipy.signal.fftconvolve(scene, blur[..., None], "valid", axes=(0, 1)), r)
            truth = skimage.color.rgb2gray(scene)[
                tuple(slice(before, -after or None) for before, after in margins(blur))
            ]
            weights = np.isfinite(observed) if add_noise is gaps else None
            yield Case(
                f"Pictures, {group}",
                f"{name}, {len(scene)} pixels, {kind.__name__} {blur.shape}, {noise}",
                "deblurring",
                {"observed": observed, "blur": blur, "weights": weights, "max_passes": _MOST_PASSES},
                error_from(truth),
            )
