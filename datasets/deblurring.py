"""Restore a blurred, noisy picture: a user's own, or one that is simulated."""

import math
from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.parameters import COUNT, SOURCE, between, one_of, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe, file_name
from benchmark_utils.data.images import SAMPLES, is_picture, load_image, resized_shape, sized_image
from benchmark_utils.data.photographs import margins, scene_around
from benchmark_utils.data.sizes import require_room_for_image
from benchmark_utils.data.synthesis import predict, with_noise
from benchmark_utils.data.weights import known, read_weights
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Squared
from benchmark_utils.operators.blur import Blur

_BELL = np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2)
BLURS = {"gaussian": np.outer(_BELL, _BELL), "motion": np.eye(9)}
SIMULATION = ("image", "size", "snr_db")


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
        "penalty": ["tv_iso"],
        "reg": [None],
    }
    rules = {
        "image": SOURCE,
        "size": optional(COUNT),
        "snr_db": optional(between(-100, 300)),
        "blur": SOURCE,
        "borders": optional(one_of("open", "periodic")),
    } | dict.fromkeys(("observed", "truth", "weights"), optional(SOURCE))
    test_config = {"size": 16}

    @property
    def unsaid(self) -> tuple[str, ...]:  # type: ignore[override]
        return "observed", "truth", "weights", "borders", *(() if self.observed is None else SIMULATION)

    @property
    def is_open(self) -> bool:
        return self.borders == "open" if self.borders else self.observed is not None

    def check(self) -> None:
        if self.observed is not None:
            if changed := [key for key in SIMULATION if str(getattr(self, key)) != str(self.parameters[key][0])]:
                raise BadInput(f"deblurring: {changed[0]} is for simulating a picture, so it cannot go with observed.")
            self._get_data()
            return
        if self.truth is not None:
            raise BadInput("deblurring: truth goes with observed. A simulated picture's truth is its image.")
        shape, psf = resized_shape(load_image(self.image, "image"), self.size), self._load_blur()
        require_room_for_image(math.prod(shape), math.prod(shape), 0, f"deblurring: size={self.size}")
        frame = (shape[0] - len(psf) + 1, shape[1] - psf.shape[1] + 1) if self.is_open else shape
        if min(frame) < 1:
            raise BadInput(
                f"deblurring: with open borders, the image {shape} must be larger than the blur {psf.shape}."
            )
        read_weights(self.weights, frame)

    def get_data(self) -> dict[str, Any]:
        psf = self._load_blur()
        observed, truth = self._simulate(psf) if self.observed is None else self._read(psf)
        name = describe(self.image, "image") if self.observed is None else describe(self.observed, "observed")
        weights = read_weights(self.weights, observed.shape)
        observed = known(observed.ravel(), weights, name).reshape(observed.shape)
        weights = np.ones(observed.shape) if weights is None else weights.reshape(observed.shape)
        scene = scene_around(observed, weights, psf, self.is_open)
        is_sample = self.observed is None and name in (*SAMPLES, "phantom") and file_name(self.blur) in BLURS
        return self.pose(
            scene.design,
            Squared(scene.targets.ravel()),
            truth,
            scene.start,
            weights=scene.weights.ravel(),
            default_reg=(lambda _: 1e-3) if is_sample else None,
            title=f"Deblurring {name}, {'×'.join(map(str, observed.shape))}, {describe(self.blur, 'given')} blur",
            observed=observed,
        )

    def _simulate(self, psf: Array) -> tuple[Array, Array]:
        image = sized_image(self.image, self.size, "image")
        blurred = predict(Blur(psf, image.shape, range(len(image))), image).reshape(image.shape)
        frame = tuple(slice(before, -after or None) for before, after in margins(psf)) if self.is_open else ...
        return with_noise(blurred[frame], self.snr_db, self.random_generator()), image[frame]

    def _read(self, psf: Array) -> tuple[Array, Array | None]:
        observed = load_image(self.observed, "observed", allow_nan=self.weights is not None)
        name, pixels = describe(self.observed, "observed"), int(np.add(observed.shape, psf.shape).prod())
        require_room_for_image(pixels, pixels, 0, name)
        truth = None if self.truth is None else load_image(self.truth, "truth")
        if truth is not None and truth.shape != observed.shape:
            raise BadInput(f"{describe(self.truth, 'truth')} has shape {truth.shape}, but {name} {observed.shape}.")
        return observed, truth

    def _load_blur(self) -> Array:
        """Arrays are used as given. Pictures have no units, so they are scaled to add up to one."""
        name = file_name(self.blur)
        if name and name not in BLURS and "." not in name:
            raise BadInput(f"deblurring: blur must be gaussian, motion or a file; got {name!r}.")
        psf = BLURS[name] if name in BLURS else load_image(self.blur, "blur", background=0)
        if not psf.any():
            raise BadInput(f"{describe(self.blur, 'blur')}: the blur is all zeros.")
        return psf / psf.sum() if name in BLURS or is_picture(self.blur) else psf
