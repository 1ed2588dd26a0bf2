"""Restore a blurred, noisy picture: a user's own, or one that is simulated."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils import srgb
from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.loading import make_solver
from benchmark_utils.adapter.parameters import COUNT, SOURCE, between, one_of, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe, file_name
from benchmark_utils.data.blurs import check_blur
from benchmark_utils.data.images import SAMPLES, is_picture, load_image, resized_shape, says_srgb, sized_image
from benchmark_utils.data.sizes import require_memory, require_room_for_image
from benchmark_utils.data.synthesis import predict, with_noise
from benchmark_utils.data.weights import known, read_weights
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Squared
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.blur.scene import margins, scene_around, start_from
from benchmark_utils.operators.blur.weight import PictureWeight
from benchmark_utils.penalties.catalogue import PENALTIES
from benchmark_utils.posing.validation import Choice, cross_validate
from benchmark_utils.problem import Problem

_BELL = np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2)
BLURS = {"gaussian": np.outer(_BELL, _BELL), "motion": np.eye(9)}
SIMULATION = ("image", "size", "snr_db")
# For each colour of each pixel of the scene, with the default solver.
BYTES = 100


class Shot(NamedTuple):
    """In linear light. The weight is chosen on `typical`: `observed`, with the same noise in every repetition."""

    observed: Array
    typical: Array
    truth: Array | None
    psf: Array


def _default_reg(rule: Callable[[], PictureWeight], problem: Problem) -> float | Choice:
    if problem.penalty.name in PENALTIES:
        return rule().reg(problem)
    # No rule knows a user's penalty. The usual start has seen the pixels that a fold leaves out.
    return cross_validate(problem.starting_at(np.full(problem.x0.size, problem.x0.mean())), make_solver)


class Dataset(ProblemDataset):
    """Restore a picture from its blurred, noisy copy, given the blur."""

    name = "deblurring"
    parameters = {
        "image": ["camera"],
        "size": [128],
        "snr_db": [35.0],
        "observed": [None],
        "truth": [None],
        "weights": [None],
        "blur": ["gaussian"],
        "borders": [None],
        "encoding": [None],
        "colour": ["keep"],
        "penalty": ["tv_iso"],
        "reg": [None],
    }
    rules = {
        "image": SOURCE,
        "size": optional(COUNT),
        "snr_db": optional(between(-100, 300)),
        "blur": SOURCE,
        "borders": optional(one_of("open", "periodic")),
        "encoding": optional(one_of("srgb", "linear")),
        "colour": one_of("keep", "grey"),
    } | dict.fromkeys(("observed", "truth", "weights"), optional(SOURCE))
    test_config = {"size": 16}

    @property
    def omitted(self) -> tuple[str, ...]:  # type: ignore[override]
        simulation = () if self.observed is None else SIMULATION
        return "observed", "truth", "weights", "borders", "encoding", "colour", *simulation

    @property
    def is_open(self) -> bool:
        return self.borders == "open" if self.borders else self.observed is not None

    def check(self) -> None:
        if self.observed is not None:
            self.refuse_changes(SIMULATION, "is for simulating a picture, so it cannot go with observed")
            self._get_data()
            return
        if self.truth is not None:
            raise BadInput("deblurring: truth goes with observed. A simulated picture's truth is its image.")
        shape = resized_shape(load_image(self.image, "image", keeps_colour=self.colour == "keep"), self.size)
        psf = self._load_blur(shape)
        require_room_for_image(math.prod(shape), math.prod(shape), 0, f"deblurring: size={self.size}")
        frame = (shape[0] - len(psf) + 1, shape[1] - psf.shape[1] + 1) if self.is_open else shape
        if min(frame) < 1:
            raise BadInput(
                f"deblurring: with open borders, the image {shape} must be larger than the blur {psf.shape}."
            )
        self._read_weights((*frame, *shape[2:]))

    def get_data(self) -> dict[str, Any]:
        if self.observed is None:
            source, name = self.image, describe(self.image, "image")
        else:
            source, name = self.observed, describe(self.observed, "observed")
        is_srgb = self.encoding == "srgb" if self.encoding else says_srgb(source)
        observed, typical, truth, psf = self._simulate(is_srgb) if self.observed is None else self._read(is_srgb)
        weights = self._read_weights(observed.shape)
        if self.weights is not None:
            observed = known(observed.ravel(), weights.ravel(), name).reshape(observed.shape)
        design = scene_around(observed.shape, psf, self.is_open, is_srgb=is_srgb)
        rule = functools.cache(lambda: PictureWeight(typical, weights, psf))
        is_built_in = self.observed is None and name in (*SAMPLES, "phantom") and file_name(self.blur) in BLURS
        is_standard = is_built_in and self.snr_db == self.parameters["snr_db"][0] and observed.ndim == 2
        shown = srgb.encode if is_srgb else np.asarray
        return self.pose(
            design,
            Squared(np.pad(observed, design.margins).ravel()),
            None if truth is None else shown(truth),
            start_from(observed, weights > 0, design),
            weights=np.pad(weights, design.margins).ravel(),
            default_reg=(lambda _: 1e-3) if is_standard else functools.partial(_default_reg, rule),
            default_width=None if is_standard else lambda _: rule().huber_width(),
            title=f"Deblurring {name}, {'×'.join(map(str, observed.shape[:2]))}, {describe(self.blur, 'given')} blur",
            observed=shown(observed),
        )

    def _read_weights(self, shape: tuple[int, ...]) -> Array:
        """For each pixel, or for each of its colours."""
        weights = read_weights(self.weights, shape[:2], shape)
        return np.broadcast_to(1.0 if weights is None else weights.reshape(*shape[:2], *[-1] * (len(shape) - 2)), shape)

    def _simulate(self, is_srgb: bool) -> Shot:
        image = sized_image(self.image, self.size, "image", is_srgb=is_srgb, keeps_colour=self.colour == "keep")
        psf = self._load_blur(image.shape)
        blurred = predict(Blur(psf, image.shape), image).reshape(image.shape)
        frame = tuple(slice(before, -after or None) for before, after in margins(psf)) if self.is_open else ...
        generators = self.random_generator(), np.random.default_rng(0)
        observed, typical = (with_noise(blurred[frame], self.snr_db, generator) for generator in generators)
        return Shot(observed, typical, image[frame], psf)

    def _read(self, is_srgb: bool) -> Shot:
        name, load = describe(self.observed, "observed"), functools.partial(load_image, is_srgb=is_srgb)
        observed = load(
            self.observed, "observed", allow_nan=self.weights is not None, keeps_colour=self.colour == "keep"
        )
        psf = self._load_blur(observed.shape)
        require_memory(BYTES * scene_around(observed.shape, psf, self.is_open).size, name)
        truth = None if self.truth is None else load(self.truth, "truth", keeps_colour=observed.ndim > 2)
        if truth is not None and truth.shape != observed.shape:
            advice = " For a grey truth, give colour=grey." * (truth.ndim < observed.ndim)
            raise BadInput(
                f"{describe(self.truth, 'truth')} has shape {truth.shape}, but {name} {observed.shape}.{advice}"
            )
        return Shot(observed, observed, truth, psf)

    def _load_blur(self, picture_shape: tuple[int, ...]) -> Array:
        """Arrays are used as given. Pictures have no units, so they are scaled to add up to one."""
        name = file_name(self.blur)
        if name in BLURS:
            return BLURS[name] / BLURS[name].sum()
        if name and "." not in name:
            raise BadInput(f"deblurring: blur must be gaussian, motion or a file; got {name!r}.")
        psf = load_image(self.blur, "blur", background=0, is_srgb=self.encoding != "linear" and says_srgb(self.blur))
        check_blur(psf, picture_shape[:2], describe(self.blur, "blur"))
        return psf / psf.sum() if is_picture(self.blur) else psf
