"""Scans whose probe, modes and positions are unknowns, at fractions of a pixel, in the far and the near field."""

import dataclasses
import importlib.util

import numpy as np
import pytest
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from benchmark_utils.data.scans import simulate_scan
from benchmark_utils.data.synthesis import predict
from benchmark_utils.errors import BadInput
from benchmark_utils.losses import Amplitude
from benchmark_utils.operators.scan import Ptychography
from benchmark_utils.operators.scan.alignment import aligned
from benchmark_utils.operators.scan.blind import BlindScan
from benchmark_utils.operators.scan.subsets import spread_order
from benchmark_utils.peers.blind import NumpyBlind
from benchmark_utils.peers.function import NumpyFunction
from benchmark_utils.penalties.norms import L2
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.agreement import Misfit
from deconv_phase import solve
from tests.helpers import final, iterates, load, pose, run

SMALL = {"size": 44, "frame_size": 16}
SIDES, SPREADS = st.integers(1, 36), st.sampled_from([(), (3.0, -1.5)])


def complex_normal(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def at_detector(waves, spreads):
    spectra = np.fft.fft2(waves, norm="ortho")
    if not spreads:
        return spectra
    down, along = (np.fft.fftfreq(side) for side in waves.shape[-2:])
    return np.fft.ifft2(
        spectra * np.exp(-1j * np.pi * np.add.outer(spreads[0] * down**2, spreads[1] * along**2)), norm="ortho"
    )


def recorded(seed, modes=1, stage_error=0.0, size=80, side=32, photons=1e5):
    """The dataset's parameters, the true probe, and the true positions. Shifts are exact for a periodic object."""
    rng = np.random.default_rng(seed)
    _, positions, probe, truth = simulate_scan(size, side, photons, rng, modes)
    is_inside = (positions > 0) & (positions < size - side)
    actual, spectrum = positions + is_inside * rng.normal(0, stage_error, positions.shape), np.fft.fft2(truth)
    windows = np.array([np.fft.ifft2(scipy.ndimage.fourier_shift(spectrum, -at))[None, :side, :side] for at in actual])
    frames = rng.poisson(np.sum(abs(at_detector(probe * windows, ())) ** 2, axis=1))
    return {"frames": frames, "positions": positions, "truth": truth}, probe, actual


@given(SIDES, SIDES, SPREADS)
def test_windows_between_pixels_follow_a_smooth_object(height, width, spreads):
    rng = np.random.default_rng(height)
    probe, corners, slopes = complex_normal(rng, height, width), rng.uniform(3, 9, (4, 2)), rng.uniform(-1, 1, 2)
    design = Ptychography(probe, corners, (height + 13, width + 13), spreads=spreads)

    def wave(shape, corner=(0, 0)):
        return np.exp(1j * (np.moveaxis(np.indices(shape), 0, -1) + corner) @ slopes)

    z = at_detector(np.array([probe * wave(probe.shape, corner) for corner in corners]), spreads).ravel()
    assert np.linalg.norm([1, 1j] @ predict(design, wave(design.shape)) - z) < 0.01 * np.linalg.norm(z)


@given(SIDES, SIDES, SPREADS)
def test_the_adjoint_and_the_rivals_agree_up_to_the_objects_edge(height, width, spreads):
    rng = np.random.default_rng(width)
    corners = np.r_[rng.uniform(0, 8, (3, 2)), [[-0.49, 8.49], [8.3, -0.2]]]
    design = Ptychography(complex_normal(rng, height, width), corners, (height + 8, width + 8), spreads=spreads)
    x, r = rng.normal(size=design.size), rng.normal(size=design.output_shape)
    assert design.prepare().adjoint(r) @ x == pytest.approx(np.vdot(r, predict(design, x)))
    problem = Problem(design, Amplitude(rng.random(r.shape[1])), L2(), 1.0, 0.0, x)
    assert_allclose(problem.prepare().data_term(x)[1], NumpyFunction(problem).data_term(x)[1], atol=1e-9)


@given(st.integers(2, 36), st.integers(2, 36), SPREADS, st.integers(1, 3), st.sampled_from([0, 1, 6]))
def test_every_blocks_gradient_matches_finite_differences(height, width, spreads, modes, masks):
    rng = np.random.default_rng(height + width)
    corners, shape = rng.uniform(0, 8, (7, 2)), (height + 8, width + 8)
    scan = Ptychography(complex_normal(rng, modes, height, width), corners, shape, spreads=spreads)
    design = BlindScan.of(scan.with_frames([5, 0, 6, 2, 3, 1]), slope=0.3)
    weights = rng.choice([0.0, 1, 2], masks * height * width) if masks else None
    loss = Amplitude(rng.random(6 * height * width, np.float32))
    problem = Problem(design, loss, L2(), 1.0, 0.0, design.start(), weights)
    f, x = problem.prepare(), problem.x0 + 0.3 * rng.normal(size=design.unknowns)
    cost, gradient = f.data_term(x)
    for block in np.s_[: design.size], np.s_[design.size : -14], np.s_[-14:]:
        v = np.zeros(x.size)
        v[block] = rng.normal(size=v[block].size)
        assert (f.value(x + 1e-6 * v) - f.value(x - 1e-6 * v)) / 2e-6 == pytest.approx(gradient @ v, rel=1e-5, abs=1e-5)
    halves = np.mean([problem.block(k, 2).prepare().data_term(x)[1] for k in range(2)], axis=0)
    rivals = NumpyBlind(problem).data_term(x.astype(np.float32), np.arange(6))
    assert rivals[0] == pytest.approx(cost, rel=1e-4)
    for other in (halves, problem.prepare(narrow=True).data_term(x)[1], rivals[1]):
        assert np.linalg.norm(other - gradient) < 1e-3 * np.linalg.norm(gradient)


def test_the_solution_gives_the_stated_value():
    parameters = recorded(0, modes=2, size=30, side=16)[0]
    fit = solve("ptychography", **parameters, modes=2, reg=0, max_passes=40)
    windows = np.array([fit.x[None, i : i + 16, j : j + 16] for i, j in fit.positions.astype(int)])
    moduli = np.linalg.norm(at_detector(fit.probe * windows, ()), axis=1)
    assert fit.metrics["value"] == pytest.approx(0.5 * np.sum((moduli - np.sqrt(parameters["frames"])) ** 2), rel=1e-5)
    assert abs(np.vdot(*fit.probe)) < 1e-9 * np.vdot(fit.probe[1], fit.probe[1]).real


def test_positions_that_run_away_are_held():
    problem = pose("ptychography", **SMALL, refine_positions=True)
    f, x = problem.prepare(), problem.x0.copy()
    x[-4:] = 1e9, -1e9, np.nan, np.inf
    assert np.isfinite(f.data_term(x)[1]).all()
    with pytest.raises(NotImplementedError, match="LINEAR"):
        f.forward(x)


@pytest.mark.parametrize("propagation", ["far", "near"])
def test_with_no_probe_the_object_is_as_good_as_with_the_true_one(propagation):
    blind, told = (solve("ptychography", propagation=propagation, blind=flag, calibrate=0) for flag in (True, False))
    assert (blind.solver, blind.status) == ("OSM", "converged")
    assert blind.metrics["snr_db"] > told.metrics["snr_db"] - 1.5 > 25


@pytest.mark.parametrize("curvature", [-14, -5, 9, "pinhole"])
def test_the_start_finds_the_defocus(curvature):
    rng = np.random.default_rng(3)
    _, positions, _, truth = simulate_scan(80, 32, 1, rng)
    radii = np.hypot(*np.indices((32, 32)) - 16) / 16
    probe = radii < 0.45 if curvature == "pinhole" else np.exp(-4 * radii**2 + 1j * curvature * radii**2)
    waves = at_detector(np.array([probe * truth[i : i + 32, j : j + 32] for i, j in positions]), ())
    frames = rng.poisson(2000 * abs(np.fft.fftshift(waves, (1, 2))) ** 2)
    assert solve("ptychography", frames=frames, positions=positions, truth=truth, max_passes=400).metrics["snr_db"] > 22


def test_stage_errors_fall_under_a_seventh_of_a_pixel():
    parameters, _, actual = recorded(1, stage_error=0.8)
    fit = solve("ptychography", **parameters | {"positions": parameters["positions"] + 100}, refine_positions=True)
    errors = fit.positions - 100 - actual
    assert errors.std(axis=0).max() < 0.15 and abs(errors.mean(axis=0)).max() < 1


def test_two_modes_are_fitted_to_their_photon_noise():
    parameters, probe, positions = recorded(2, modes=2, photons=1e6)
    windows = np.array([parameters["truth"][None, i : i + 32, j : j + 32] for i, j in positions.astype(int)])
    moduli, frames = np.linalg.norm(at_detector(probe * windows, ()), axis=1), parameters["frames"]
    noise = np.sum((moduli - np.sqrt(frames)) ** 2) / frames.sum()
    one, two = (solve("ptychography", **parameters, modes=count, max_passes=400) for count in (1, 2))
    assert two.metrics["misfit"] < noise < 0.5 * one.metrics["misfit"]
    powers = np.sum(abs(two.probe) ** 2, axis=(1, 2))
    assert powers[1] / powers.sum() == pytest.approx(0.2, abs=0.04)


def test_fractions_of_a_pixel_beat_rounding():
    parameters, probe, actual = recorded(4, stage_error=0.4, size=44, side=16, photons=1e6)
    kept, rounded = (
        solve("ptychography", **parameters | {"positions": each}, probe=probe, calibrate=0)
        for each in (actual, np.rint(actual))
    )
    assert kept.metrics["snr_db"] > rounded.metrics["snr_db"] + 3
    assert_allclose(kept.positions, actual)


def test_calibration_puts_no_ramp_on_a_near_field_object():
    assert solve("ptychography", propagation="near").metrics["snr_db"] > 28


ISTA = """
from benchmark_utils.adapter.solver import IterativeSolver

class Solver(IterativeSolver):
    name = "ISTA"

    def iterate(self, f):
        x = f.x0
        step = f.first_step(x, f.data_term(x)[1])
        while f.running:
            x = f.prox(x - step * f.data_term(x)[1], step * f.reg, x)
            yield x
"""


@pytest.mark.parametrize(
    "solver", ["PGM", "APGM", "PAPGM", "OSM[subsets=4]", "numpy-joint", "SPGM[blocks=4]", "signProx[blocks=4]", "ISTA"]
)
def test_gradient_methods_fit_object_probe_and_positions(solver, tmp_path):
    parameters, probe, _ = recorded(5, stage_error=0.5, size=44, side=16, photons=1e6)
    (file := tmp_path / "ista.py").write_text(ISTA)
    problem = pose(
        "ptychography", **parameters, probe=probe * np.exp(1j * np.linspace(-1, 1, 16) ** 2), refine_positions=True
    )
    design, misfit = problem.design, Misfit(problem)
    x = final(str(file) if solver == "ISTA" else solver, problem, 500)
    assert misfit(x) < 0.08 * misfit(problem.x0)
    # Each block has done its share.
    for block in np.s_[design.size : -design.places.size], np.s_[-design.places.size :]:
        (undone := x.copy())[block] = problem.x0[block]
        assert misfit(undone) > 1.2 * misfit(x)


@pytest.mark.parametrize("solver", ["AMO", "Newton", "RAAR", "scipy-lbfgs", "numpy-fista", "GD[backtracking=True]"])
def test_solvers_that_need_a_linear_operator_skip(solver):
    with pytest.raises(BadInput, match="does not suit"):
        solve("ptychography", solver, **SMALL, blind=True, penalty="l2")


def test_other_penalties_and_starts():
    fit = solve("ptychography", **SMALL, blind=True, penalty="l2", max_passes=600)
    assert fit.solver == "APGM" and fit.metrics["snr_db"] > 22
    for x0 in (fit, fit.x):
        again = solve("ptychography", **SMALL, blind=True, x0=x0, max_passes=20)
        assert again.metrics["misfit"] < 3 * fit.metrics["misfit"]


def test_subsets_need_far_fewer_passes():
    problem = pose("ptychography", size=120, blind=True)
    f = problem.prepare()
    assert f.value(final("OSM[subsets=4]", problem, 6)) < f.value(final("PAPGM", problem, 15))


@given(st.integers(1, 200))
def test_the_order_of_subsets_keeps_every_frame(count):
    assert sorted(spread_order(np.random.default_rng(count).integers(0, 9, (count, 2)))) == list(range(count))


def test_workers_share_a_blind_scan():
    problem = pose("ptychography", size=24, frame_size=16, refine_positions=True)
    alone, shared = (iterates(f"signProx[blocks=2,n_workers={count}]", problem, 4) for count in (1, 2))
    assert_allclose(shared, alone)


@given(st.floats(-6, 6), st.floats(-0.5, 0.5), st.integers(0, 9))
def test_scores_ignore_a_factor_a_ramp_and_a_shift(shift, slope, seed):
    rng = np.random.default_rng(seed)
    truth = 1 + scipy.ndimage.gaussian_filter(complex_normal(rng, 60, 50), 1.5, mode="wrap")
    moved = np.fft.ifft2(scipy.ndimage.fourier_shift(np.fft.fft2(truth), (shift, -shift / 2)))
    is_lit, noise = np.pad(np.ones((40, 30), bool), 10), 0.01 * complex_normal(rng, 60, 50)
    found = (2 - 3j) * (moved + noise) * np.exp(1j * np.tensordot([slope, 0.1], np.indices(truth.shape), 1))
    error = np.linalg.norm((aligned(found, truth, is_lit) - truth)[is_lit])
    assert error == pytest.approx(np.linalg.norm(noise[is_lit]), rel=0.1)


def test_a_race_stores_what_the_report_shows():
    dataset = "ptychography[size=30,frame_size=16,modes=2,refine_positions=True,stage_error=0.5]"
    last = run("-d", dataset, "-s", "OSM", "-o", "deconv_phase[max_passes=200]").iloc[-1]
    record = last["final_results"]
    assert last["objective_suboptimality"] < 0.02 and record["probe"].shape == (2, 16, 16)
    assert 0.2 < (record["positions"] - record["given_positions"]).std() < 1 and 0.3 < record["lit"].mean() < 1


@pytest.mark.parametrize(
    ("solver", "propagation"), [("ptychi", "far"), ("cdtools[step=1e-4]", "far"), ("cdtools[step=1e-4]", "near")]
)
@pytest.mark.parametrize("unknowns", [{}, {"refine_positions": True}])
def test_a_library_stays_at_the_truth(solver, propagation, unknowns):
    if not importlib.util.find_spec(solver.partition("[")[0]):
        pytest.skip("It is not installed.")
    rng, spreads = np.random.default_rng(0), (4.0, 4.0) if propagation == "near" else ()
    _, positions, probe, truth = simulate_scan(44, 16, 1e6, rng, spreads=spreads)
    frames = abs(at_detector(np.array([probe * truth[i : i + 16, j : j + 16] for i, j in positions]), spreads)) ** 2
    lengths = {"wavelength": 4, "distance": 1, "detector_pixel": 1} if spreads else {}
    given = {"frames": frames, "positions": positions, "probe": probe, "propagation": propagation, "calibrate": 0}
    problem = load("ptychography", **given, **lengths, **unknowns)["problem"]
    problem = dataclasses.replace(
        problem, x0=problem.design.joined(truth, probe[None] if unknowns else probe, positions)
    )
    if not unknowns:
        problem = dataclasses.replace(
            problem, x0=problem.x0 * np.linalg.norm(probe) / np.linalg.norm(problem.design.probe)
        )
    assert Misfit(problem)(final(solver, problem, 3)) < 1e-5


RADII = np.hypot(*np.indices((32, 32)) - 16)


def under(probe, seed=0, fractions=True):
    """A smooth object on a jittered raster, with centred frames."""
    rng = np.random.default_rng(seed)
    _, positions, _, truth = simulate_scan(64, 32, 1, rng)
    spectrum = scipy.ndimage.fourier_gaussian(np.fft.fft2(truth), 0.8)
    positions = positions + fractions * rng.uniform(-0.49, 0.49, positions.shape)
    windows = np.array([np.fft.ifft2(scipy.ndimage.fourier_shift(spectrum, -at))[:32, :32] for at in positions])
    light = np.fft.fftshift(abs(at_detector(probe * windows, ())) ** 2, (1, 2))
    frames = rng.poisson(1e6 * light / np.sum(abs(probe) ** 2))
    return {"frames": frames, "positions": positions, "truth": np.fft.ifft2(spectrum)}


@pytest.mark.parametrize("solver", ["PAPGM", "numpy-fista"])
@pytest.mark.parametrize("radius", [5, 7])
def test_a_sharp_probe_between_pixels_is_stable(solver, radius):
    probe = radius >= RADII
    fit = solve("ptychography", solver, **under(probe), probe=probe, calibrate=0, max_passes=200)
    assert fit.metrics["snr_db"] > 25


def test_calibration_keeps_an_exact_probe_behind_a_beamstop():
    probe = np.exp((-4 + 2j) * (RADII / 16) ** 2)
    given = under(probe) | {"probe": probe, "mask": RADII <= 1.5, "max_passes": 400}
    fit, truth = solve("ptychography", **given), given["truth"][12:-12, 12:-12]
    found = aligned(fit.x[12:-12, 12:-12], truth, np.ones(truth.shape, bool))
    assert np.linalg.norm(found - truth) < 0.03 * np.linalg.norm(truth)


def test_flaws_of_a_scan_with_no_probe():
    given = under(probe := np.exp((-4 + 7j) * (RADII / 16) ** 2))
    for positions in (given["positions"][:, ::-1], given["positions"] * [1, -1]):
        with pytest.raises(BadInput, match="far better with"):
            solve("ptychography", frames=given["frames"], positions=positions)
    with pytest.raises(BadInput, match="centred at a corner"):
        solve("ptychography", **given, probe=np.fft.ifftshift(probe))
    given["frames"][:, 3, 5] = 300_000
    assert solve("ptychography", **given, max_passes=400).metrics["snr_db"] > 28
