"""`converged` means at the optimum, however badly the problem is conditioned."""

import tracemalloc

import numpy as np
import pytest
import scipy.optimize
import scipy.signal
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import lars_path

from benchmark_utils.adapter import cache
from benchmark_utils.data.images import sized_image
from benchmark_utils.scoring.metrics import Metrics
from deconv_phase import solve
from scripts.default_weight.case import error_from
from tests.helpers import endings, lagged, run

CAMERA = sized_image("camera", 32)


def ridge(X, y, reg):
    """With an intercept, and the shortest kernel where there are several."""
    u, s, vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return vt.T @ (np.where(s > 1e-12 * s[0], s / (s * s + reg * len(y) + 1e-300), 0) * (u.T @ (y - y.mean())))


def lasso(X, y, reg, free):
    """Exactly, by following its path. The `free` columns and an intercept are not penalised."""
    fixed = np.column_stack([X[:, free], np.ones(len(y))])
    rest = np.eye(len(y)) - fixed @ np.linalg.pinv(fixed)
    # LARS compares weights with an absolute tolerance.
    w = np.zeros(X.shape[1])
    w[~free] = reg * lars_path(rest @ X[:, ~free], rest @ y / reg, alpha_min=1, method="lasso", max_iter=5000)[2][:, -1]
    w[free] = np.linalg.lstsq(fixed, y - X @ w)[0][:-1]
    return w


def logistic_ridge(X, y, reg):
    X, penalty = np.column_stack([X - X.mean(axis=0), np.ones(len(y))]), reg * (np.arange(X.shape[1] + 1) < X.shape[1])
    w = np.zeros(X.shape[1])
    for k in range(150):
        p = scipy.special.expit(X @ w)
        hessian = X.T * p * (1 - p) @ X / len(y) + np.diag(penalty)
        w -= min(0.1 + k / 50, 1) * np.linalg.solve(hessian, X.T @ (p - y) / len(y) + penalty * w)
    return w[:-1]


@pytest.mark.parametrize("penalty", ["tv", "l2", "l1"])
def test_a_drifting_input(rng, penalty):
    x, step = scipy.signal.lfilter([1], [1, -0.99], rng.normal(size=5000)), 1.0 * (np.arange(64) < 32)
    fit = solve("signals", inputs=x, targets=np.convolve(x, step)[:5000], taps=64, penalty=penalty)
    assert fit.status == "converged" and error_from(step)(fit.x) < 1e-4


def test_masks_of_zeros_and_ones(rng):
    H = rng.integers(2, size=(500, 1024))
    fit = solve("measurements", matrix=H, observed=H @ CAMERA.ravel(), width=32, model="linear")
    assert fit.status == "converged" and error_from(CAMERA)(fit.x) < 0.04


def test_few_masks_give_the_least_variation_that_fits_them(rng):
    H, image = rng.integers(2, size=(60, 144)), sized_image("camera", 12)
    D = np.vstack([np.kron(*pair) for pair in ((np.eye(12), np.diff(np.eye(12), axis=0))[::k] for k in (1, -1))])
    constraints = np.block([[H, np.zeros((60, 2 * len(D)))], [D, -np.eye(len(D)), np.eye(len(D))]])
    costs, y = np.repeat([0, 1], [144, 2 * len(D)]), H @ image.ravel()
    bounds = [(None, None)] * 144 + [(0, None)] * 2 * len(D)
    least = scipy.optimize.linprog(costs, A_eq=constraints, b_eq=np.pad(y, (0, len(D))), bounds=bounds).fun
    for solver in (None, "APGM"):
        fit = solve("measurements", solver, matrix=H, observed=y, width=12, model="linear", reg=1e-3)
        assert fit.status == "converged" and fit.metrics["value"] == pytest.approx(1e-3 * least, rel=5e-3)


def test_a_matrix_with_a_large_mean(rng):
    H = rng.normal(10, 1, (2000, 1024))
    given = {"matrix": H, "observed": H @ CAMERA.ravel(), "width": 32, "model": "linear"}
    fit = solve("measurements", **given)
    assert fit.status == "converged" and error_from(CAMERA)(fit.x) < 2e-3
    assert solve("measurements", "APGM", **given, reg=1, max_passes=300).status == "max_passes"


@pytest.mark.parametrize("model", ["intensity", "amplitude"])
def test_intensities_through_a_matrix_with_a_large_mean(rng, model):
    H, image = rng.normal(10, 1, (600, 256)), sized_image("camera", 16)
    fit = solve("measurements", matrix=H, observed=(H @ image.ravel()) ** 2, width=16, model=model, max_passes=2000)
    assert fit.status == "converged" and error_from(image)(fit.x) < 2e-3


@pytest.mark.parametrize(
    ("shape", "scales", "options"),
    [
        ((1, 100, 8), 1, {"taps": 16, "reg": 0}),
        ((60, 31, 1), 1, {"taps": 64, "shift": 32, "edges": "zero", "reg": 0}),
        ((1, 60, 8), np.logspace(0, 3, 8), {"taps": 16, "reg": 1e-8}),
        ((1, 60, 8), np.logspace(-3, 0, 8), {"taps": 16, "reg": 1e-8}),
        ((1, 400, 12), np.logspace(0, 3, 12), {"taps": 100, "reg": 0}),
    ],
)
def test_kernels_that_the_data_leave_open(rng, shape, scales, options):
    x, y, taps = rng.normal(1, 1, shape) * scales, rng.normal(size=shape[:2]), options["taps"]
    X, rows = (
        lagged(x.transpose(0, 2, 1), taps, options.get("shift", 0)),
        slice(0 if "edges" in options else taps - 1, None),
    )
    expected, fit = ridge(X[rows], y.ravel()[rows], options["reg"]), solve("signals", inputs=x, targets=y, **options)
    assert fit.status == "converged" and error_from(expected)(fit.x) < 1e-6
    if options["reg"]:
        fit = solve("signals", "PAMO", inputs=x, targets=y, max_passes=3000, **options)
        assert fit.status != "converged" or error_from(expected)(fit.x) < 0.01


@pytest.mark.parametrize("solver", [None, "AMO", "APGM", "ADMM"])
def test_a_constant_input_ends_at_once(rng, solver):
    y = rng.normal(2, 1, 500)
    fit = solve("signals", solver, inputs=np.full(500, 3.3), targets=y, taps=4)
    assert fit.status == "converged" and len(fit.trace) <= 2 and not fit.x.any()
    assert_allclose(fit.intercept, y[3:].mean())


@pytest.mark.parametrize("borders", ["open", "periodic"])
def test_a_flat_picture_ends_at_once(borders):
    fit = solve("deblurring", observed=np.full((40, 50), 1000.1), blur="gaussian", borders=borders)
    assert fit.status == "converged" and len(fit.trace) <= 2
    assert_allclose(fit.x, 1000.1)


def test_a_run_diverges_without_a_reference(monkeypatch):
    def failed(*arguments):
        return cache.new_reference(*arguments[1:])._replace(is_trusted=False)

    monkeypatch.setattr(cache.joblib.Memory, "cache", lambda *_, **__: failed)
    results = run("-d", "simulated[loss=squared,n_samples=200,taps=4]", "-s", "PGM[step=1]", "-n", 40)
    assert results["objective_suboptimality"].isna().all() and np.isfinite(results["objective_value"]).all()
    assert endings(results) == {"PGM[step=1.0]": "diverged"}


def test_a_value_of_minus_infinity_is_divergence(monkeypatch):
    score = Metrics.__call__
    monkeypatch.setattr(Metrics, "__call__", lambda self, x: score(self, x) | ({"value": -np.inf} if x.any() else {}))
    assert endings(run("-d", "simulated[n_samples=200,taps=4]", "-s", "AMO")) == {"AMO": "diverged"}


def test_the_command_line_waits_for_more_than_the_mean(rng, tmp_path):
    H, image = rng.normal(100, 1, (300, 100)), sized_image("camera", 10)
    np.savez(tmp_path / "a.npz", H=H, y=H @ image.ravel())
    dataset = f"measurements[matrix='{tmp_path}/a.npz::H',observed='{tmp_path}/a.npz::y',width=10,model=linear,reg=0.1]"
    results = run("-d", dataset, "-s", "ADMM", "-s", "PGM", "-o", "deconv_phase[max_passes=5000,tol=1e-6]")
    assert endings(results) == {"ADMM": "converged", "PGM": "max_passes"}
    assert error_from(image)(results.query("solver_name == 'ADMM'")["final_results"].iloc[-1]["x"]) < 0.04


@pytest.mark.parametrize("share_kept", [1, 0.5])
def test_weights_that_change_at_every_sample_take_no_lag_matrix(rng, share_kept):
    x, kernel = rng.normal(size=(100_000, 4)), rng.normal(size=(4, 256))
    y, weights = scipy.signal.fftconvolve(x.T, kernel, axes=1)[:, :100_000].sum(axis=0), rng.random(100_000)
    given = {"inputs": x, "targets": y, "weights": weights * (weights < share_kept), "taps": 256, "reg": 0}
    solve("signals", **given)
    tracemalloc.start()
    fit, peak = solve("signals", **given), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.status == "converged" and error_from(kernel)(fit.x) < 1e-6
    assert peak < 80e6 and fit.trace["passes"].iloc[-1] < 200


def test_the_last_resort_takes_over_from_a_solver_that_crawls(rng):
    x = scipy.signal.lfilter([1], [1, -0.999], rng.normal(size=(70, 8)), axis=0) * np.logspace(0, 3, 8)
    X, y = lagged(x.T[None], 16)[15:], rng.normal(size=70)
    fit = solve("signals", inputs=x, targets=y, taps=16, penalty="l1", reg=1e-3)
    assert (fit.solver, fit.status) == ("InteriorPoint", "converged")
    assert_allclose(fit.x.ravel(), lasso(X, y[15:], 1e-3, np.zeros(128, bool)), atol=1e-5)


SOLVERS = {
    "l2": [None, "PAMO", "AMO", "Newton", "APGM", "ADMM", "InteriorPoint", "scipy-lbfgs"],
    "kinked": [None, "APGM", "ADMM", "InteriorPoint"],
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["l2", "l1", "tv", "positive", "logistic"])
@settings(max_examples=12)
@given(seed=st.integers(0, 10_000))
def test_no_solver_converges_away_from_the_optimum(kind, seed):
    rng = np.random.default_rng(seed)
    channels, taps = rng.integers(2, 5), rng.choice([4, 12])
    samples = int(channels * taps * rng.choice([0.6, 4])) + taps + 4
    x = scipy.signal.lfilter([1], [1, -rng.choice([0, 0.999])], rng.normal(size=(samples, channels)), axis=0)
    x[:, 1] = x[:, 0 if rng.random() < 0.3 else 1]
    x *= 10 ** (rng.choice([0, 4]) * rng.random(channels) + rng.uniform(-4, 4))
    X = lagged(x.T[None], taps)[taps - 1 :]
    X -= X.mean(axis=0)
    y = X @ (np.repeat(rng.normal(size=channels * taps // 2), 2) / X.std(axis=0))
    y = y / y.std() + rng.choice([0, 0.3]) * rng.normal(size=y.size)
    y = 1.0 * (y > np.median(y)) if kind == "logistic" else y
    steepest, differences = np.abs(X.T @ y).max() / y.size, np.kron(np.eye(channels), np.diff(np.eye(taps), axis=0))
    reg = rng.choice([1e-2, 1e-4, 1e-7]) * steepest ** (1 if kind in ("l1", "tv") else 2)

    if kind == "tv":
        sums = np.kron(np.eye(channels), np.tri(taps))
        best = sums @ lasso(X @ sums, y, reg, np.arange(channels * taps) % taps == 0)
    elif kind == "positive":
        stacked = np.vstack([X, np.sqrt(reg * y.size) * np.eye(X.shape[1])])
        best = scipy.optimize.nnls(stacked, np.pad(y - y.mean(), (0, X.shape[1])), maxiter=10_000)[0]
    else:
        free = np.zeros(X.shape[1], bool)
        best = lasso(X, y, reg, free) if kind == "l1" else (ridge if kind == "l2" else logistic_ridge)(X, y, reg)

    def value(w):
        return np.var(y - X @ w) / 2 + reg * np.abs(w if kind == "l1" else differences @ w).sum()

    options = {"positive": kind == "positive", "loss": "logistic" if kind == "logistic" else "squared"}
    options |= {"penalty": kind if kind in ("l1", "tv") else "l2", "reg": reg, "taps": taps}
    for solver in SOLVERS["l2" if kind in ("l2", "logistic") else "kinked"]:
        limit = {"max_passes": 3000} if solver else {}
        fit = solve("signals", solver, inputs=x, targets=np.pad(y, (taps - 1, 0)), **options, **limit)
        assert solver or fit.status == "converged"
        if fit.status == "converged" and kind in ("l1", "tv"):
            # The minimiser need not be unique, but its value is.
            assert value(fit.x.ravel()) <= 1.002 * value(best) + 1e-13, solver
        elif fit.status == "converged":
            assert np.linalg.norm(fit.x.ravel() - best) <= 1e-3 * np.linalg.norm(best), solver
