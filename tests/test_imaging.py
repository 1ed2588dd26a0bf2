"""Photographs, complex unknowns and ptychographic scans."""

import dataclasses

import h5py
import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from benchmark_utils.data.images import sized_image
from benchmark_utils.data.scans import simulate_scan
from benchmark_utils.data.synthesis import predict
from benchmark_utils.losses import Amplitude
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.scan import Ptychography
from benchmark_utils.peers.function import NumpyFunction
from benchmark_utils.penalties.norms import L2
from benchmark_utils.problem import Problem
from deconv_phase import solve
from tests.helpers import SOLVERS, final, iterates, load, pose, run


def complex_normal(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def error(found, expected):
    """Relative, at the best complex scale."""
    return np.linalg.norm(found * np.vdot(found, expected) / np.vdot(found, found) - expected) / np.linalg.norm(
        expected
    )


@given(st.integers(1, 70), st.integers(1, 70), st.integers(1, 6), st.integers(1, 6))
def test_a_blur_of_any_size_matches_scipy(height, width, rows, columns):
    rng = np.random.default_rng(height)
    image, psf = rng.random((height, width)), rng.random((rows, columns))
    expected = sum(
        psf[i, j] * np.roll(image, (i - rows // 2, j - columns // 2), (0, 1)) for i, j in np.ndindex(psf.shape)
    )
    assert_allclose(predict(Blur(psf, image.shape), image)[0], expected.ravel())


@pytest.mark.parametrize("scale", [1.0, 4000.0])
@pytest.mark.parametrize("shape", [(7, 7), (4, 9)])
def test_a_photograph_is_restored_up_to_its_edges(rng, shape, scale):
    scene, psf = scale * sized_image("astronaut", 90)[:, :75], rng.random(shape) ** 3
    psf /= psf.sum()
    observed = scipy.signal.convolve2d(scene, psf, "valid")
    top, left = np.subtract(shape, 1) - np.floor_divide(shape, 2)
    truth = scene[top : top + len(observed), left : left + observed.shape[1]]
    observed, is_dead = observed + 0.002 * scale * rng.normal(size=truth.shape), rng.random(truth.shape) < 0.02
    fit = solve("deblurring", observed=np.where(is_dead, np.nan, observed), blur=psf, weights=~is_dead, positive=True)
    assert (fit.status, fit.solver) == ("converged", "ADMM") and fit.x.min() >= 0
    rim = ~scipy.ndimage.binary_erosion(np.ones(truth.shape), iterations=5)
    for part in (rim, ~rim):
        assert np.linalg.norm((fit.x - truth)[part]) < 0.6 * np.linalg.norm((observed - truth)[part])
    wrapped = solve("deblurring", observed=observed, blur=psf, borders="periodic").x
    assert np.linalg.norm((wrapped - truth)[rim]) > 3 * np.linalg.norm((fit.x - truth)[rim])


def test_a_mild_blur_with_no_noise_gives_the_picture_back():
    scene, psf = sized_image("camera", 64), np.outer([0.1, 0.8, 0.1], [0.1, 0.8, 0.1])
    assert (
        error(solve("deblurring", observed=scipy.signal.convolve2d(scene, psf, "valid"), blur=psf).x, scene[1:-1, 1:-1])
        < 0.03
    )


def test_admm_keeps_its_fft_with_open_borders():
    fit = solve("deblurring", "ADMM", observed=sized_image("camera", 40), positive=True, max_passes=300, tol=0)
    assert fit.trace["passes"].iloc[-1] < 3 * fit.trace["iteration"].iloc[-1] + 10


def test_excess_does_not_depend_on_the_start():
    results = run("-d", "deblurring[size=24]", "-s", "ADMM", "-o", "deconv_phase[tol=1e-9]")
    values = results["objective_value"].to_numpy()
    assert_allclose(results["objective_excess"], values / values[-1] - 1, atol=1e-6)
    assert values[0] < 100 * values[-1]


@pytest.mark.parametrize("loss", ["intensity", "amplitude"])
@pytest.mark.parametrize("operator", ["gaussian", "complex_gaussian", "coded_diffraction"])
def test_a_complex_unknown_is_recovered_up_to_its_phase(rng, operator, loss):
    dataset = f"phase_retrieval[image=camera,size=8,ratio=14,field=complex,operator={operator},loss={loss},reg=1e-6]"
    results = run(
        "-d",
        dataset,
        "-s",
        "APGM",
        "-s",
        "RAAR",
        "-s",
        "RAF",
        "-s",
        "GerchbergSaxton",
        "-o",
        "deconv_phase[max_passes=6000]",
    )
    for _, last in results.groupby("solver_name").last().iterrows():
        assert last["objective_snr_db"] > 40 and last["objective_misfit"] < 1e-5
        assert_allclose(last["final_results"]["x"], last["final_results"]["truth"], atol=0.02)
    problem = pose(dataset)
    x = rng.normal(size=problem.x0.size)
    for ours, theirs in zip(problem.prepare().data_term(x), NumpyFunction(problem).data_term(x), strict=True):
        assert_allclose(ours, theirs, atol=1e-9)


def test_a_transmission_matrix_with_dead_pixels(rng):
    H, x, is_dead = 1e-3 * complex_normal(rng, 300, 30), complex_normal(rng, 30), rng.random(300) < 0.1
    observed = np.where(is_dead, np.nan, np.abs(H @ x) ** 2)
    fit = solve("measurements", matrix=H, observed=observed, weights=~is_dead, model="amplitude", field="complex")
    assert error(fit.x, x) < 0.01
    with pytest.raises(ValueError, match="positive=True needs a real unknown"):
        solve("measurements", matrix=H, observed=np.ones(300), field="complex", positive=True)


def waves(design, x):
    height, width = design.probe.shape
    return np.fft.fft2([design.probe * x[i : i + height, j : j + width] for i, j in design.corners], norm="ortho")


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([0, 1, 5]), st.sampled_from([0.0, 5.0]))
def test_a_scan_of_any_size_matches_its_definition(height, width, masks, beta):
    rng = np.random.default_rng(height)
    design = Ptychography(complex_normal(rng, height, width), rng.integers(0, 9, (5, 2)), (height + 8, width + 9))
    x, r = complex_normal(rng, *design.shape), rng.normal(size=design.output_shape)
    z, operator = waves(design, x).ravel(), design.prepare()
    # An overflow must leave nothing behind.
    operator.forward(np.full(design.size, np.inf), np.empty(design.output_shape))
    assert_allclose(predict(design, x), [z.real, z.imag], atol=1e-10)
    assert operator.adjoint(r) @ x.view(float).ravel() == pytest.approx(r[0] @ z.real + r[1] @ z.imag)

    amplitudes, weights = (
        rng.random(z.size, np.float32),
        rng.choice([0.0, 1, 2], masks * height * width) if masks else None,
    )
    problem = Problem(design, Amplitude(amplitudes, beta), L2(), 1.0, 0.0, np.ones(design.size), weights)
    pull = (
        np.resize(1 if weights is None else weights, z.size)
        * (abs(z) - amplitudes)
        / (abs(z) + beta * amplitudes.astype(float))
    )
    cost, gradient = 0.5 * pull @ (abs(z) * (abs(z) - amplitudes)), operator.adjoint(pull * np.array([z.real, z.imag]))
    for narrow, tolerance in ((False, 1e-10), (True, 1e-4)):
        found = problem.prepare(narrow).data_term(x)
        assert found[0] == pytest.approx(cost, tolerance)
        assert np.linalg.norm(found[1] - gradient) <= tolerance * np.linalg.norm(gradient)
    if not beta:
        assert_allclose(NumpyFunction(problem).data_term(x.view(float).ravel())[1], gradient, atol=1e-9)


@pytest.fixture(scope="module")
def scan():
    frames, positions, probe, truth = simulate_scan(44, 16, 1e7, np.random.default_rng(0))
    return {"frames": frames, "positions": positions, "probe": probe}, truth


INSIDE = np.s_[8:-8, 8:-8]


@pytest.mark.parametrize(
    "solver",
    [
        None,
        "APGM",
        "Homotopy",
        "PGM",
        "RAF",
        "GerchbergSaxton",
        "RAAR",
        "numpy-fista",
        "SPGM[blocks=4]",
        "signProx[blocks=4]",
    ],
)
def test_every_method_recovers_a_scan(scan, solver):
    fit = solve("ptychography", solver, **scan[0], calibrate=0, max_passes=1500)
    assert error(fit.x[INSIDE], scan[1][INSIDE]) < (0.1 if "signProx" in str(solver) else 0.03)


def test_the_preconditioned_method_finds_the_same_optimum():
    problem = pose("ptychography", size=30, frame_size=16)
    f = problem.prepare()
    assert f.value(final("PAPGM", problem, 400)) == pytest.approx(f.value(final("APGM", problem, 600)), rel=1e-7)


@pytest.mark.parametrize("block", [2**20, 500])
def test_raar_follows_its_reflections(monkeypatch, block):
    for name, value in (("PULL", 1e-12), ("BLOCK", block)):
        monkeypatch.setitem(SOLVERS["RAAR"].iterate.__globals__, name, value)
    problem = pose("ptychography", size=20, frame_size=8, calibrate=0)
    x = np.exp(1j * np.random.default_rng(0).random((20, 20)))
    design, problem = problem.design, dataclasses.replace(problem, x0=x.view(float).ravel())
    z, light, measured = waves(design, x), design.illumination(), problem.loss.targets.reshape(-1, 8, 8)
    rho = 1e-12 * light.mean()

    def fitted(z, earlier):
        total = rho * earlier
        for wave, (i, j) in zip(np.fft.ifft2(z, norm="ortho"), design.corners, strict=True):
            total[i : i + 8, j : j + 8] += design.probe.conj() * wave
        return total / (light + rho)

    is_lit = light > 0.3 * light.max()
    for found in iterates("RAAR", problem, 4):
        on_moduli = measured * np.exp(1j * np.angle(z))
        x = fitted(on_moduli, x)
        assert_allclose(found.view(complex).reshape(20, 20)[is_lit], x[is_lit], atol=1e-4)
        reflected = 2 * on_moduli - z
        z = 0.75 / 2 * (2 * waves(design, fitted(reflected, x)) - reflected + z) + 0.25 * on_moduli


def test_calibration_mends_a_wrong_probe(scan):
    given = scan[0] | {"probe": 7 * scan[0]["probe"] * np.exp(1j * np.linspace(-1.2, 1.2, 16) ** 2)}
    raw, mended = (solve("ptychography", **given, calibrate=count, max_passes=300) for count in (0, 60))
    assert error(raw.probe, given["probe"]) < 1e-12
    assert np.sum(abs(raw.probe) ** 2) == pytest.approx(given["frames"].sum(axis=(1, 2)).mean(), rel=1e-5)
    assert error(mended.probe, scan[0]["probe"]) < 0.3 * error(raw.probe, scan[0]["probe"])
    assert mended.trace["value"].iloc[-1] < 0.2 * raw.trace["value"].iloc[-1]


def test_calibration_puts_no_ramp_on_the_object(scan):
    assert error(solve("ptychography", **scan[0], max_passes=600).x[INSIDE], scan[1][INSIDE]) < 0.04


def test_a_centred_masked_scan_in_a_cxi_file(scan, tmp_path):
    (given, truth), mask = scan, np.ones((16, 16))
    mask[3, 5] = mask[8, 8] = 0
    frames = np.fft.fftshift(given["frames"], axes=(1, 2)).astype(np.int32)
    with h5py.File(tmp_path / "a.cxi", "w") as file:
        file["entry/data"], file["entry/probe"] = np.where(mask, frames, -1)[None], given["probe"][None, None]
        file["entry/positions"], file["entry/mask"], file["truth"] = given["positions"] - 100.2, mask, 3j * truth
    names = {
        "frames": "entry/data",
        "probe": "entry/probe",
        "positions": "entry/positions",
        "weights": "entry/mask",
        "truth": "truth",
    }
    data = load("ptychography", **{key: f"{tmp_path}/a.cxi::{name}" for key, name in names.items()}, calibrate=0)
    expected = pose("ptychography", **given, weights=np.fft.ifftshift(mask), calibrate=0)
    assert data["problem"].loss.targets.dtype == np.float32
    x = final("PAPGM", data["problem"], 150)
    assert_allclose(x, final("PAPGM", expected, 150), atol=1e-6)
    assert_allclose(
        abs(x.view(complex)).reshape(44, 44)[INSIDE],
        abs(data["truth"].view(complex)).reshape(44, 44)[INSIDE],
        atol=0.05,
    )


def test_misfit_and_the_stored_scan():
    dataset = "ptychography[size=24,frame_size=16]"
    last, problem = run("-d", dataset, "-s", "PAPGM", "-o", "deconv_phase[max_passes=60]").iloc[-1], pose(dataset)
    record, amplitudes = last["final_results"], problem.loss.targets.astype(float)
    z = waves(Ptychography(record["probe"], problem.design.corners, (24, 24)), record["x"])
    assert last["objective_misfit"] == pytest.approx(np.sum((abs(z).ravel() - amplitudes) ** 2) / np.sum(amplitudes**2))


def test_workers_share_out_the_frames():
    problem = pose("ptychography", size=24, frame_size=16)
    spread = solve("ptychography[size=24,frame_size=16]", "SPGM[n_workers=2]", max_passes=60)
    count = spread.trace["iteration"].iloc[-1]
    assert_allclose(spread.x.view(float).ravel(), final("SPGM", problem, count, blocks=2), atol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: {"frames": s["frames"] - 1}, "frame 0 .* negative count"),
        (lambda s: {"positions": s["positions"][1:]}, "positions has shape.*frames"),
        (lambda s: {"positions": s["positions"] * 1e-8}, "in metres"),
        (lambda s: {"positions": s["positions"] * 1e3}, "Are the positions in pixels"),
        (lambda s: {"probe": s["probe"][1:]}, r"size of a frame, \(16, 16\)"),
        (lambda s: {"positions": None}, "positions is missing"),
        (lambda s: {"weights": np.ones((8, 8))}, "weights has shape"),
        (lambda s: {"truth": np.ones((8, 8))}, "the scan covers"),
    ],
)
def test_a_bad_scan_is_named(scan, change, message):
    with pytest.raises(ValueError, match=message):
        solve("ptychography", **scan[0] | change(scan[0]))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"truth": np.ones((5, 5))}, "truth has shape"),
        ({"weights": np.ones((5, 5))}, "weights has shape"),
        ({"size": 64}, "size is for simulating"),
        ({"observed": None, "borders": "open", "size": 8}, "larger than the blur"),
    ],
)
def test_a_bad_photograph_is_named(given, message):
    with pytest.raises(ValueError, match=message):
        solve("deblurring", **{"observed": np.eye(20)} | given)
