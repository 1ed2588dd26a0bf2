"""Photon counts under a blur: the problem, its solvers, and what users may get wrong."""

import numpy as np
import pytest
import scipy.ndimage
import scipy.optimize
import scipy.signal
import scipy.special
import skimage.restoration
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from benchmark_utils.compiler.exponential import log
from benchmark_utils.compiler.threads import threads
from benchmark_utils.data import sizes
from benchmark_utils.data.psfs import widefield
from benchmark_utils.data.specimens import SPECIMENS
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Counts
from benchmark_utils.operators.base import total_loss
from deconv_phase import run_solver, solve
from tests.helpers import final, iterates, last, load, make_solver, optimum, pose, run, snr_db

PSF = widefield(1.2, 0.52, 1.33, 0.1, 0.25, (6, 10, 10))
SCENE = SPECIMENS["cells"]((20, 42, 42), 2.5, np.random.default_rng(5))
TRUTH = 300 * SCENE[3:-3, 5:-5, 5:-5]
COUNTS = np.random.default_rng(0).poisson(scipy.signal.convolve(300 * SCENE, PSF, "valid") + 4).astype(np.uint16)
STACK = {"observed": COUNTS, "blur": PSF, "background": 4, "pixel": 0.1, "z_step": 0.25}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fitted(**changes):
    return solve("microscopy", **STACK | changes)


def save(name, values, pixel=0.1, z_step=0.25, axes="ZYX"):
    metadata = {"axes": axes, "spacing": z_step, "unit": "um"}
    tifffile.imwrite(name, values, imagej=True, resolution=(1 / pixel, 1 / pixel), metadata=metadata)
    return name


def peaked(rng, shape):
    psf = rng.random(shape)
    psf[tuple(side // 2 for side in shape)] = 1.9
    return psf / psf.sum()


class ByDefinition:
    """A small problem in dense matrices, on the scene that the frame sees and no more."""

    def __init__(self, rng, frame=(3, 4, 5), reg=0.03, background=0.5):
        self.psf, self.weights, self.reg, self.background = (
            peaked(rng, (3, 3, 2)),
            rng.uniform(0.5, 2, frame),
            reg,
            background,
        )
        self.shape = tuple(np.add(frame, self.psf.shape) - 1)
        units = np.eye(np.prod(self.shape)).reshape(-1, *self.shape)
        self.H = np.array([scipy.signal.convolve(unit, self.psf, "valid").ravel() for unit in units]).T
        steps = [np.diff(units, axis=axis, append=units.take([-1], axis)) for axis in (1, 2, 3)]
        self.D = np.array(
            [step.reshape(len(units), -1).T / spacing for step, spacing in zip(steps, (2, 1, 1), strict=True)]
        )
        self.y = rng.poisson(self.H @ (40 * (rng.random(len(units)) < 0.15)) + background)
        files = {"observed": self.y.reshape(frame), "blur": self.psf, "weights": self.weights}
        self.parameters = files | {"pixel": 0.2, "z_step": 0.4, "reg": reg, "background": background}

    def value_and_gradient(self, x, smoothing=0.0):
        z, steps, w = self.H @ x + self.background, self.D @ x, self.weights.ravel()
        lengths = np.sqrt(np.square(steps).sum(axis=0) + smoothing**2)
        value = w @ scipy.special.kl_div(self.y, z) + self.reg * lengths.sum()
        pull = np.einsum("dij,di->j", self.D, steps / np.maximum(lengths, 1e-300))
        return value, self.H.T @ (w * (1 - self.y / z)) + self.reg * pull

    def minimum(self):
        x, options = np.ones(self.H.shape[1]), {"ftol": 0, "gtol": 1e-10, "maxiter": 4000, "maxfun": 10**5}
        for smoothing in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5):
            bounds = scipy.optimize.Bounds(0)
            x = scipy.optimize.minimize(
                self.value_and_gradient, x, (smoothing,), jac=True, bounds=bounds, options=options
            ).x
        return self.value_and_gradient(x)[0]


@pytest.fixture(scope="module")
def small():
    small = ByDefinition(np.random.default_rng(1))
    small.least, small.problem = small.minimum(), pose("microscopy", **small.parameters)
    return small


def test_the_objective_is_the_stated_one(small, rng):
    x = rng.uniform(0, 20, small.H.shape[1])
    assert small.problem.design.shape == small.shape
    assert small.problem.prepare().value(x) == pytest.approx(small.value_and_gradient(x)[0], rel=1e-7)


@pytest.mark.parametrize("solver", ["AEM", "numpy-aem", "PGM", "APGM", "ADMM", "ChambollePock", "the reference"])
def test_the_optimum_is_scipys(small, solver):
    count = 20_000 if solver in ("PGM", "ChambollePock") else 2000
    x = optimum(small.problem) if solver == "the reference" else last(make_solver(solver, small.problem), count)
    assert small.value_and_gradient(x.ravel().clip(0))[0] == pytest.approx(small.least, rel=2e-5)


@pytest.mark.parametrize("solver", ["SPGM", "signProx", "SPGM[blocks=3]", "signProx[blocks=3]"])
def test_the_stochastic_solvers_come_near_it(small, solver):
    first, value = (
        small.value_and_gradient(x.clip(0))[0] for x in (small.problem.x0, final(solver, small.problem, 3000))
    )
    assert value - small.least < 0.1 * (first - small.least)


def test_richardson_lucy_is_as_published(small):
    x, w = small.problem.x0, small.weights.ravel()
    seen = small.H.T @ w
    for ours in iterates("RichardsonLucy", small.problem, 6):
        x = np.where(seen > 1e-3 * (w @ w) / w.sum(), x * (small.H.T @ (w * small.y / (small.H @ x + 0.5))) / seen, 0)
        assert_allclose(ours, x, rtol=1e-3, atol=1e-4)


def test_the_rival_adds_the_heavy_ball(small):
    x = before = small.problem.x0
    w = small.weights.ravel()
    for k, theirs in enumerate(iterates("numpy-rl", small.problem, 6), 1):
        ahead = np.maximum(x + (k - 1) / (k + 2) * (x - before), 1e-9)
        before, x = x, ahead * (small.H.T @ (w * small.y / (small.H @ ahead + 0.5))) / (small.H.T @ w)
        is_seen = small.H.T @ w > 2e-3
        assert_allclose(theirs.ravel()[is_seen], x[is_seen], rtol=0.01, atol=0.01)


def test_scikit_image_gets_the_frame_and_the_same_centre():
    problem = pose("microscopy", **STACK | {"blur": PSF[:-1, :-1], "reg": 0})
    psf = np.pad(problem.design.psf, [(0, 1), (0, 1), (0, 0)])
    expected = skimage.restoration.richardson_lucy((COUNTS - 4.0).clip(0), psf, 3, clip=False)
    assert_allclose(problem.design.in_view(final("skimage-rl", problem, 3)), expected, rtol=1e-3, atol=0.01)
    assert np.unravel_index(psf.argmax(), psf.shape) == (3, 5, 5)


@given(
    st.tuples(st.integers(1, 7), st.integers(2, 40), st.integers(5, 70)),
    st.tuples(st.integers(2, 5), st.integers(1, 5), st.integers(1, 5)),
    st.booleans(),
)
def test_the_back_projection_on_any_shape(frame, extent, is_open):
    rng = np.random.default_rng(0)
    frame, extent = frame[frame[0] == 1 :], extent[frame[0] == 1 :]
    counts, psf = rng.uniform(5, 50, frame), peaked(rng, extent)
    problem = pose("microscopy", observed=counts, blur=psf, reg=0, borders="open" if is_open else "periodic")
    f, (first, second) = problem.prepare(), iterates("RichardsonLucy", problem, 2)
    seen = f.adjoint(problem.every_weight())
    expected = first * (seen - f.data_term(first)[1]) / np.maximum(seen, 1e-9)
    assert_allclose(second[seen > 0.01], expected[seen > 0.01], rtol=2e-3)
    blurred = scipy.ndimage.convolve(first.reshape(problem.design.shape).astype(float), problem.design.psf, mode="wrap")
    assert_allclose(f.forward(first), blurred.ravel(), atol=1e-9)


def test_threads_do_not_change_the_iterates():
    problem = pose("microscopy", depth=40, size=48, reg=1e-3)
    with threads(1):
        alone = final("AEM", problem, 5)
    assert_array_equal(final("AEM", problem, 5), alone)


@given(st.floats(1e-300, 1e300))
def test_the_logarithm(x):
    assert log(x) == pytest.approx(np.log(x), rel=1e-15, abs=1e-16)


@given(st.floats(-50, 500), st.floats(1e-3, 1e3), st.sampled_from([0, 1, 7, 300]))
def test_the_loss_its_derivatives_and_its_prox(v, step, count):
    loss, (z, slope, curved) = Counts(np.array([float(count)]), 2.0), np.zeros((3, 1, 1))
    loss.prox(np.full((1, 1), v), step, z, slope, 0, 1)
    rate = z.item() + 2
    assert total_loss(loss, z, slope) == pytest.approx(scipy.special.kl_div(count, rate), abs=1e-9, rel=1e-7)
    if count:
        loss.curve(z, slope, np.ones((1, 1)), curved, 0, 1)
        assert curved.item() == pytest.approx(count / rate**2)
        assert v - z.item() == pytest.approx(step * slope.item(), rel=1e-6, abs=1e-7)
    else:
        assert rate == pytest.approx(max(v + 2 - step, 0))
    assert np.isfinite(total_loss(loss, np.full((1, 1), -9.0), slope))


@pytest.mark.parametrize(
    "simulation", [{}, {"specimen": "nuclei", "photons": 30}, {"photons": 2000, "background": 100}]
)
def test_the_default_beats_richardson_lucy_at_its_best(simulation):
    data, scores = load("microscopy", seed=3, **simulation), []

    def score(sample):
        scores.append(snr_db(data["problem"].design.in_view(sample.result["x"]).ravel(), data["truth"]))
        return sample.iteration < 3000

    run_solver("RichardsonLucy", data["problem"], score)
    fit = solve("microscopy", seed=3, **simulation)
    assert (fit.solver, fit.status) == ("AEM", "converged")
    assert scores[-1] < max(scores) < fit.metrics["snr_db"] - 0.2


def test_converged_is_near_the_minimiser_and_a_start_there_ends_soon():
    fit, tight = fitted(), fitted(tol=1e-6)
    assert snr_db(fit.x, tight.x) > 30
    again = fitted(x0=fit)
    assert again.status == "converged" and again.trace["iteration"].max() < fit.trace["iteration"].max() / 3
    assert snr_db(fitted(x0=0 * fit.x).x, tight.x) > 30
    assert fitted(solver="RichardsonLucy", max_passes=3000).status == "max_passes"


def test_a_dark_field_with_no_background_settles():
    problem = pose("microscopy", depth=1, size=64, specimen="spots", photons=3000)
    f = problem.prepare()
    assert f.value(final("AEM", problem, 400)) < 1.001 * f.value(optimum(problem))


@pytest.mark.parametrize("gain", [1e-6, 37.0])
def test_units_change_only_the_units(gain):
    fit, scaled = fitted(), fitted(observed=gain * COUNTS, background=4 * gain, blur=1e4 * PSF)
    assert scaled.reg == pytest.approx(fit.reg, rel=1e-3)
    assert snr_db(scaled.x / gain, fit.x) > 50
    assert fit.x.shape == COUNTS.shape and fit.x.min() >= 0 and fit.x.mean() == pytest.approx(TRUTH.mean(), rel=0.1)


@pytest.mark.parametrize(
    "changes",
    [{"loss": "squared"}, {"penalty": "tv"}, {"penalty": "huber_tv"}, {"blur": np.pad(PSF, [(0, 5), (7, 0), (0, 2)])}],
)
def test_other_settings_restore_it_as_well(changes):
    assert snr_db(fitted(**changes, budget=10).x, TRUTH) > snr_db(fitted().x, TRUTH) - 1.5 > snr_db(COUNTS, TRUTH)


def test_saturated_voxels_are_unmeasured():
    top = np.quantile(COUNTS, 0.98)
    clipped = np.minimum(COUNTS * (65535 / top), 65535).astype(np.uint16)
    problem = pose("microscopy", **STACK | {"observed": clipped, "reg": 1e-3})
    assert_array_equal(problem.design.in_view(problem.weights), clipped < 65535)


def test_hot_voxels_are_unmeasured_and_bright_points_are_not():
    hot = COUNTS.copy()
    hot[:, 9, 20], hot[5, 0, 0] = 9000, 30_000
    data = load("microscopy", **STACK | {"observed": hot})
    assert_array_equal(data["problem"].design.in_view(data["problem"].weights), hot == COUNTS)
    assert data["context"].title.endswith(", 15 left out")
    for optics in ({"photons": 3}, {"photons": 1e5}, {"photons": 1e3, "pixel": 0.4}, {"photons": 9, "pixel": 1.0}):
        assert "left out" not in load("microscopy", specimen="spots", size=64, reg=0, **optics)["context"].title


def test_weights_may_hide_nan_and_may_be_one_plane():
    is_good = np.random.default_rng(0).random(COUNTS.shape[1:]) > 0.05
    fit = fitted(observed=np.where(is_good, COUNTS, np.nan), weights=is_good)
    assert snr_db(fit.x, TRUTH) > snr_db(fitted().x, TRUTH) - 0.3


def test_a_file_gives_its_spacing_to_the_psf_the_penalty_and_the_record():
    save("a.tif", np.stack([0 * COUNTS, COUNTS], 1), 0.1, 0.4, "ZCYX")
    dataset = "microscopy[observed='a.tif',channel=1,na=1.2,wavelength=0.52,index=1.33]"
    problem = pose(dataset)
    assert_allclose(problem.design.psf, widefield(1.2, 0.52, 1.33, 0.1, 0.4, COUNTS.shape), rtol=1e-5)
    assert problem.penalty.bare.grid.gains == pytest.approx((1, 1, 0.25))
    assert_array_equal(problem.design.in_view(problem.loss.targets), COUNTS)
    record = run("-d", "microscopy[size=8,depth=4]", "-s", "AEM", "--max-runs", 3).iloc[-1]["final_results"]
    assert record["unit"] == "µm" and [axis["spacing"] for axis in record["axes"]] == [0.25, 0.1, 0.1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (lambda: {"observed": COUNTS - 20.0}, "negative counts, down to -"),
        (lambda: {"observed": 0 * COUNTS}, "all zeros"),
        (lambda: {"background": 2 * np.median(COUNTS)}, r"background=.* is above \d+% of the counts"),
        (lambda: {"blur": PSF[3]}, "the blur has 2 axes"),
        (
            lambda: {"blur": save("b.tif", PSF.astype("f4"), z_step=0.1)},
            "b.tif has z_step=0.1 µm, but observed has 0.25",
        ),
        (lambda: {"observed": save("a.tif", np.stack([COUNTS] * 2, 1), axes="ZCYX")}, "a.tif.*channel="),
        (lambda: {"blur": None, "na": 1.2}, "give wavelength, index to compute one"),
        (lambda: {"na": 1.2}, "cannot go with blur"),
        (lambda: {"photons": 5}, "cannot go with observed"),
        (lambda: {"truth": TRUTH[1:]}, "truth has shape"),
        (lambda: {"weights": np.ones(COUNTS.shape[:2])}, "weights has shape"),
        (lambda: {"positive": False}, "positive must be"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(BadInput, match=message):
        fitted(**changes())


@pytest.mark.parametrize("level", [0.05, 0.6, 3, 100])
def test_the_true_background_of_a_sparse_specimen_is_accepted(level):
    assert pose("microscopy", specimen="spots", photons=2, background=level, reg=1e-2).loss.background == level


def test_a_stack_past_memory_is_refused_before_it_is_made(monkeypatch):
    with pytest.raises(BadInput, match=r"needs .* GB of memory"):
        fitted(observed=None, size=20_000, depth=500)
    monkeypatch.setattr(sizes, "available_memory", lambda: 3e8)
    large = {"observed": None, "size": 160, "depth": 40, "reg": 1e-3, "max_passes": 5}
    assert fitted(**large).status == "max_passes"
    with pytest.raises(BadInput, match="APGM, in double precision, needs"):
        fitted(**large, solver="APGM")
