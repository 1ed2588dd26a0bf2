"""Deconvolve a fluorescence stack or plane: a user's own, or one that is simulated."""

import functools
import math
from typing import Any

import numpy as np

from benchmark_utils.adapter.dataset import ProblemDataset
from benchmark_utils.adapter.loading import make_solver
from benchmark_utils.adapter.parameters import COUNT, NON_NEGATIVE, POSITIVE, SOURCE, integer, one_of, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.arrays import describe
from benchmark_utils.data.counts import checked_counts, spacings_from, weights_of
from benchmark_utils.data.psfs import measured_psf, widefield
from benchmark_utils.data.sizes import require_memory
from benchmark_utils.data.specimens import SPECIMENS
from benchmark_utils.data.stacks import Stack, read_stack
from benchmark_utils.data.synthesis import predict
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Counts, Squared
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.blur.count_weight import CountWeight
from benchmark_utils.operators.blur.scene import mean_level, scene_around
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.posing.validation import Choice, cross_validate
from benchmark_utils.problem import Problem

OPTICS = ("na", "wavelength", "index")
# Those of a simulated stack, unless they are given: a water objective, and green light.
USUAL = {"na": 1.2, "wavelength": 0.52, "index": 1.33, "pixel": 0.1, "z_step": 0.25}
SIMULATION = ("specimen", "size", "depth", "photons")
FILES = ("observed", "truth", "weights", "blur")
# For each voxel of the scene, with the default solver.
BYTES = 85


def _default_reg(rule: CountWeight, problem: Problem) -> float | Choice:
    return rule.reg(problem) if isinstance(problem.penalty.bare, TV) else cross_validate(problem, make_solver)


class Dataset(ProblemDataset):
    """Restore a fluorescence stack from its photon counts, given the microscope's blur."""

    name = "microscopy"
    parameters = {
        "specimen": ["cells"],
        "size": [32],
        "depth": [10],
        "photons": [200.0],
        "observed": [None],
        "truth": [None],
        "weights": [None],
        "blur": [None],
        "channel": [None],
        "na": [None],
        "wavelength": [None],
        "index": [None],
        "pixel": [None],
        "z_step": [None],
        "background": [0.0],
        "loss": ["poisson"],
        "borders": ["open"],
        "penalty": ["tv_iso"],
        "reg": [None],
        "positive": [True],
    }
    rules = {
        "specimen": one_of(*SPECIMENS),
        "size": integer(2),
        "depth": COUNT,
        "photons": POSITIVE,
        "channel": optional(integer(0)),
        "background": NON_NEGATIVE,
        "loss": one_of("poisson", "squared"),
        "borders": one_of("open", "periodic"),
        "positive": one_of(True),
        **dict.fromkeys(FILES, optional(SOURCE)),
        **dict.fromkeys(USUAL, optional(POSITIVE)),
    }
    test_config = {"size": 8, "depth": 4}

    @property
    def omitted(self) -> tuple[str, ...]:  # type: ignore[override]
        simulation = () if self.observed is None else SIMULATION
        return *FILES, *USUAL, "channel", "background", "loss", "borders", *simulation

    def check(self) -> None:
        if self.blur is not None and (optics := [key for key in OPTICS if getattr(self, key)]):
            raise BadInput(f"microscopy: {optics[0]} is for computing a PSF, so it cannot go with blur.")
        if self.observed is not None:
            self.refuse_changes(SIMULATION, "is for simulating a stack, so it cannot go with observed")
            self._get_data()
        else:
            self.refuse_changes(("truth", "channel"), "goes with observed")
            self._design(Stack(np.broadcast_to(0, self._simulated_shape), None, None), "microscopy: the stack")

    def get_data(self) -> dict[str, Any]:
        if self.observed is None:
            name, stack = f"simulated {self.specimen}", Stack(np.broadcast_to(0, self._simulated_shape), None, None)
        else:
            name = describe(self.observed, "observed")
            stack = read_stack(self.observed, "observed", self.channel, allow_nan=self.weights is not None)
        design, unit = self._design(stack, name)
        observed, typical, truth = self._simulate(design) if self.observed is None else self._read(stack.values, name)
        weights = weights_of(observed, self.weights, design.psf)
        counts = checked_counts(observed, weights, self.background, self.loss == "poisson", name)
        unmeasured = weights.size - np.count_nonzero(weights)
        rule = CountWeight(typical, weights, self.background, make_solver)
        targets = np.pad(counts, design.margins).ravel()
        return self.pose(
            design,
            Counts(targets, self.background) if self.loss == "poisson" else Squared(targets - self.background),
            truth,
            np.full(design.size, mean_level(counts, weights, self.background)),
            weights=np.pad(weights, design.margins).ravel(),
            default_reg=functools.partial(_default_reg, rule),
            default_width=lambda problem: 0.1 * rule.rough(problem).contrast,
            title=f"Deconvolving {name}, {'×'.join(map(str, counts.shape))}"
            + f", {unmeasured:,} left out" * bool(unmeasured),
            observed=observed,
            unit=unit,
        )

    @property
    def _simulated_shape(self) -> tuple[int, ...]:
        return (self.depth, self.size, self.size)[self.depth == 1 :]

    def _design(self, stack: Stack, name: str) -> tuple[Blur, str]:
        """With the unit of its spacings."""
        shape, usual = stack.values.shape, USUAL if self.observed is None and self.blur is None else {}
        optics: dict[str, Any] = {key: getattr(self, key) or usual.get(key) for key in USUAL}
        blur = None if self.blur is None else read_stack(self.blur, "blur", self.channel)
        optics |= spacings_from(optics, stack, name, blur, describe(self.blur, "blur"))
        if blur:
            psf = measured_psf(blur.values, shape, describe(self.blur, "blur"))
        elif missing := [key for key in list(USUAL)[: 2 + len(shape)] if not optics[key]]:
            raise BadInput(f"{name} needs a PSF: give one as blur, or give {', '.join(missing)} to compute one.")
        else:
            psf = widefield(**optics, frame=shape)
        spacings = (optics["z_step"], optics["pixel"], optics["pixel"])[-len(shape) :]
        design = scene_around(shape, psf, self.borders == "open", spacings=spacings if all(spacings) else ())
        require_memory(BYTES * design.size, f"{name}, with the {math.prod(design.shape):,} voxels that it sees,")
        return design, "µm" if all(spacings) else ""

    def _read(self, observed: Array, name: str) -> tuple[Array, Array, Array | None]:
        truth = None if self.truth is None else read_stack(self.truth, "truth", self.channel).values
        if truth is not None and truth.shape != observed.shape:
            raise BadInput(f"{describe(self.truth, 'truth')} has shape {truth.shape}, but {name} {observed.shape}.")
        return observed, observed, truth

    def _simulate(self, design: Blur) -> tuple[Array, Array, Array | None]:
        """The counts, those on which the weight is chosen in every repetition, and the truth."""
        aspect = design.axes[0].spacing / design.axes[-1].spacing
        # One plane is a thin specimen, seen from above.
        scene = SPECIMENS[self.specimen]((8, *design.shape)[-3:], aspect, np.random.default_rng(0))
        scene = scene if len(design.shape) == 3 else scene.sum(axis=0)
        light = design.in_view(predict(design, scene)).clip(0)
        gain = self.photons / (light.max() or 1.0)
        generators = self.random_generator(), np.random.default_rng(0)
        observed, typical = (generator.poisson(gain * light + self.background) for generator in generators)
        return observed, typical, gain * design.in_view(scene)
