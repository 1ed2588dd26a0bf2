"""Users' recordings under the defaults, against independent answers."""

import numpy as np
import pytest
import scipy.io
import scipy.optimize
import scipy.signal
import scipy.special
import soundfile
from glum import GeneralizedLinearRegressor
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import d2_log_loss_score, mean_poisson_deviance, r2_score

from benchmark_utils.scoring.reference import find_reference
from deconv_phase import solve
from tests.helpers import endings, final, lagged, load, make_solver, optimum, pose, run, trace

KERNEL = np.array([1, 0.5, -0.3])


def filtered(x):
    return np.convolve(x, KERNEL)[: len(x)]


def windows(x, taps, shift=0):
    """The lag matrix of (samples, channels), and which rows were wholly recorded."""
    x, t = x.reshape(len(x), -1), np.arange(len(x))
    return lagged(x.T[None], taps, shift), (t + shift >= taps - 1) & (t + shift < len(x))


def relative_error(found, expected):
    return np.linalg.norm(np.ravel(found) - np.ravel(expected)) / np.linalg.norm(expected)


@pytest.mark.parametrize(
    "solver", [None, "GD", "MO", "AMO", "PAMO", "Newton", "APGM", "ADMM", "numpy-normal", "sklearn"]
)
def test_an_offset_costs_no_accuracy(rng, solver):
    x = rng.normal(size=3000)
    y = filtered(x) + 0.1 * rng.normal(size=3000)
    X, whole = windows(x, 5)
    expected = Ridge(1e-3 * whole.sum()).fit(X[whole], y[whole])
    fit = solve("signals", solver, inputs=x + 1e5, targets=y + 1e5, taps=5, intercept=True, reg=1e-3)
    assert fit.status == "converged"
    assert_allclose(fit.x.ravel(), expected.coef_, atol=1e-7)
    assert_allclose(fit.intercept + 1e5 * (fit.x.sum() - 1), expected.intercept_, atol=1e-7)


@pytest.mark.parametrize("shift", [-3, 0, 2, 7])
@pytest.mark.parametrize("edges", ["drop", "zero"])
def test_an_intercept_is_exact_with_either_edges(rng, edges, shift):
    x, y = rng.normal(3, 1, size=(80, 2)), rng.normal(5, 1, size=(80, 2))
    X, whole = windows(x, 4, shift)
    rows = whole | (edges == "zero")
    expected = Ridge(0.1 * rows.sum()).fit(X[rows], y[rows])
    fit = solve("signals", inputs=x, targets=y, taps=4, shift=shift, edges=edges, intercept=True, reg=0.1)
    assert_allclose(fit.x.reshape(2, -1), expected.coef_, atol=1e-7)
    assert_allclose(fit.intercept, expected.intercept_, atol=1e-6)


@pytest.mark.parametrize("solver", ["PAMO", "Newton", "AMO"])
def test_rare_labels_keep_their_rate(rng, solver):
    x, y = rng.normal(size=60_000), np.arange(60_000) % 10_000 == 5000
    fit = solve("signals", solver, inputs=x, targets=y, taps=3, loss="logistic", intercept=True)
    X, whole = windows(x, 3)
    assert fit.status == "converged"
    assert scipy.special.expit(X[whole] @ fit.x.ravel() + fit.intercept).mean() == pytest.approx(y[whole].mean(), 1e-6)


def test_multinomial_biases_are_free_and_add_up_to_zero(rng):
    x, y = rng.normal(2, 1, size=400), rng.choice(3, 400, p=[0.8, 0.15, 0.05])
    X, whole = windows(x, 3)
    expected = LogisticRegression(C=1 / (0.1 * whole.sum()), tol=1e-12, solver="newton-cg").fit(X[whole], y[whole])
    fit = solve("signals", inputs=x, targets=y, taps=3, loss="multinomial", intercept=True, reg=0.1)
    assert_allclose(fit.x[:, 0], expected.coef_, atol=1e-6)
    assert_allclose(fit.intercept, expected.intercept_ - expected.intercept_.mean(), atol=1e-6)


def test_a_steady_level_before_the_recording_is_not_invented(rng):
    x = 5 + 0.01 * rng.normal(size=2100)
    fit = solve("signals", inputs=x[100:], targets=filtered(x)[100:], taps=3)
    assert fit.status == "converged"
    assert_allclose(fit.x.ravel(), KERNEL, atol=1e-3)


@pytest.mark.parametrize("loss", ["squared", "logistic", "poisson"])
@pytest.mark.parametrize("penalty", ["l2", "l1", "elastic_net", "tv", "huber_tv"])
def test_units_change_only_the_units_of_the_kernel(rng, penalty, loss):
    x = scipy.signal.lfilter([1], [1, -0.9], rng.normal(size=2000))
    y = {
        "squared": filtered(x),
        "logistic": filtered(x) > rng.logistic(size=2000),
        "poisson": rng.poisson(np.exp(0.2 * filtered(x))),
    }[loss]
    options = {"taps": 3, "penalty": penalty, "loss": loss, "tol": 1e-8}
    volts, microvolts = (solve("signals", inputs=scale * x, targets=y, **options) for scale in (1, 1e6))
    assert volts.status == microvolts.status == "converged"
    # The elastic net's two parts have different units, so on noisy data it is another penalty in other units.
    atol = 1e-5 if penalty != "elastic_net" else 1e-3 if loss == "squared" else 0.05
    assert_allclose(1e6 * microvolts.x, volts.x, atol=atol)
    if loss == "squared":
        assert relative_error(volts.x, KERNEL) < 0.03
        assert_allclose(1e6 * solve("signals", inputs=x, targets=1e-6 * y, **options).x, volts.x, atol=1e-3)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e4])
@pytest.mark.parametrize("model", ["linear", "intensity", "amplitude"])
def test_a_matrix_of_any_scale_gives_its_image(rng, model, scale):
    H, image = scale * rng.normal(size=(400, 64)), rng.random((8, 8))
    observed = (H @ image.ravel()) ** (1 if model == "linear" else 2)
    fit = solve("measurements", matrix=H, observed=observed, width=8, model=model)
    assert fit.status == "converged" and relative_error(fit.x, image) < 0.03


@pytest.mark.parametrize("case", ["identical", "constant"])
def test_every_solver_gives_the_least_norm_solution(rng, case):
    x = rng.normal(size=300)
    inputs, y = np.column_stack([x, x if case == "identical" else np.ones(300)]), filtered(x) + rng.normal(1, 0.1, 300)
    X, whole = windows(inputs, 4)
    expected, problem = (
        np.linalg.lstsq(X[whole], y[whole])[0],
        pose("signals", inputs=inputs, targets=y, taps=4, reg=0, intercept=False),
    )
    reference = find_reference(problem, None, 20)
    assert reference.stationarity < 1e-10
    assert_allclose(reference.x, expected, atol=1e-8)
    names = (
        "GD",
        "AGD",
        "AMO",
        "Newton",
        "Cholesky",
        "PGM",
        "APGM",
        "ADMM",
        "ChambollePock",
        "scipy-lbfgs",
        "numpy-fista",
    )
    for name in names:
        for horizon in (0, 1e6):
            solver = make_solver(name, problem)
            solver.horizon = horizon
            assert_allclose(trace(solver, 1500)[-1]["x"], expected, atol=1e-5, err_msg=f"{name} {horizon}")


@pytest.mark.parametrize("silence", [0, 16_000])
def test_a_sweep_through_a_room(rng, tmp_path, silence):
    sweep = 0.5 * scipy.signal.chirp(np.arange(96_000) / 48_000, 20, 2, 20_000, "logarithmic")
    room = 0.002 * rng.normal(size=16_000) * np.exp(-np.arange(16_000) / 3000)
    sweep = np.pad(sweep, (silence, 16_000))
    for name, sound in (("in.wav", sweep), ("out.wav", scipy.signal.fftconvolve(sweep, room)[: sweep.size])):
        soundfile.write(tmp_path / name, sound, 48_000, "PCM_24")
    problem = pose("signals", inputs=tmp_path / "in.wav", targets=tmp_path / "out.wav", taps=16_000)
    f, reference = problem.prepare(), find_reference(problem, None, 60)
    assert reference.stationarity < 1e-8
    band, found = slice(20, 6000), problem.design.solution(reference.x)["x"].ravel()
    assert relative_error(np.fft.rfft(found)[band], np.fft.rfft(room)[band]) < 0.03
    gaps = {
        name: f.value(final(name, problem, 40)) - f.value(reference.x)
        for name in ("PAMO", "AMO", "APGM", "scipy-lbfgs")
    }
    assert 0 <= gaps["PAMO"] < gaps["scipy-lbfgs"] and max(gaps.values()) < 0.1 * f.value(problem.x0)


@pytest.mark.parametrize(("depths"), [("PCM_U8", "PCM_U8"), ("PCM_16", "PCM_24")])
def test_sound_of_any_depth_gives_its_kernel(rng, tmp_path, depths):
    x = rng.uniform(-0.5, 0.5, 20_000)
    for name, sound, depth in zip(("x.wav", "y.wav"), (x, filtered(x)), depths, strict=True):
        soundfile.write(tmp_path / name, sound, 8000, depth)
    fit = solve("signals", inputs=tmp_path / "x.wav", targets=tmp_path / "y.wav", taps=3)
    assert_allclose(fit.x.ravel(), KERNEL, atol=2e-3)


@pytest.mark.parametrize("edges", ["drop", "zero"])
@pytest.mark.parametrize("form", ["lists", "ids", "cells"])
def test_trials_of_unequal_length_with_weights(rng, tmp_path, form, edges):
    lengths = (40, 3, 25, 61)
    xs, ys, ws = ([rng.random((n, columns)) + 1 for n in lengths] for columns in (2, 1, 1))
    ws[2][10], ys[2][10] = 0, np.nan
    X, whole = map(np.concatenate, zip(*(windows(x, 5, 1) for x in xs), strict=True))
    w = np.concatenate(ws)[:, 0] * (whole | (edges == "zero"))
    expected = Ridge(0.01 * w.sum()).fit(X, np.nan_to_num(np.concatenate(ys)[:, 0]), w)

    given = {"inputs": xs, "targets": ys, "weights": ws}
    if form == "ids":
        given = {key: np.concatenate(value) for key, value in given.items()} | {
            "trials": np.repeat(list("abac"), lengths)
        }
    if form == "cells":
        scipy.io.savemat(
            tmp_path / "a.mat", {key: np.array([*value, None], object)[:-1] for key, value in given.items()}
        )
        given = {key: f"{tmp_path}/a.mat::{key}" for key in given}
    for solver in (
        "PAMO",
        "Cholesky",
        "sklearn",
        "numpy-normal[form=lags]",
        "numpy-normal[form=correlations]",
        "scipy-lbfgs",
    ):
        fit = solve("signals", solver, **given, taps=5, shift=1, edges=edges, intercept=True, reg=0.01)
        assert_allclose(np.append(fit.x, fit.intercept), np.append(expected.coef_, expected.intercept_), atol=1e-5)


@pytest.mark.parametrize("loss", ["squared", "logistic", "poisson"])
def test_held_out_scores(rng, tmp_path, loss):
    x = rng.normal(size=(2, 205, 1))
    X, t = lagged(x.transpose(0, 2, 1), 3), np.tile(np.arange(205), 2)
    z = X @ KERNEL
    y = {
        "squared": z + rng.normal(7, 1, 410),
        "logistic": 1.0 * (z > rng.logistic(size=410)),
        "poisson": rng.poisson(np.exp(z)),
    }[loss]
    np.savez(tmp_path / "a.npz", x=x, y=y.reshape(2, -1))
    train, test = (t >= 2) & (t < 205 - 51), t >= 205 - 51
    files = f"inputs='{tmp_path}/a.npz::x',targets='{tmp_path}/a.npz::y'"
    dataset = f"signals[{files},taps=3,loss={loss},intercept=True,holdout=0.25,reg=0]"
    last = run("-d", dataset, "-s", "Newton", "-o", "deconv_phase[tol=1e-18]").iloc[-1]
    if loss == "squared":
        predicted = LinearRegression().fit(X[train], y[train]).predict(X[test])
        expected = 0.5 * np.mean((predicted - y[test]) ** 2), r2_score(y[test], predicted)
    elif loss == "logistic":
        p = LogisticRegression(C=1e30, tol=1e-12, solver="newton-cg").fit(X[train], y[train]).predict_proba(X[test])
        expected = -np.log(p[np.arange(len(p)), y[test].astype(int)]).mean(), d2_log_loss_score(y[test], p)
    else:
        rate = PoissonRegressor(alpha=0, tol=1e-12, solver="newton-cholesky").fit(X[train], y[train]).predict(X[test])
        deviances = [mean_poisson_deviance(y[test], guess) for guess in (rate, np.full(rate.size, y[test].mean()))]
        expected = np.mean(rate - y[test] * np.log(rate)), 1 - deviances[0] / deviances[1]
    assert_allclose(last[["objective_test_loss", "objective_test_score"]].to_numpy(float), expected, rtol=1e-6)


def test_solvers_do_not_see_held_out_targets():
    data = load("simulated", loss="squared", n_signals=2, n_samples=10, holdout=0.3)
    assert (data["problem"].loss.targets.reshape(2, 10) != 0).tolist() == [[True] * 7 + [False] * 3] * 2


@pytest.mark.parametrize("penalty", ["l2", "elastic_net"])
@pytest.mark.parametrize("taps", [6, 40])
def test_poisson_optima(rng, penalty, taps):
    x = scipy.signal.lfilter([0.5], [1, -0.7], rng.normal(size=(3000, 2)), axis=0)
    y = rng.poisson(np.exp(filtered(x[:, 0]) - 1))
    X, whole = windows(x, taps)
    if penalty == "l2":
        model = PoissonRegressor(alpha=0.01, tol=1e-13, solver="newton-cholesky")
    else:
        model = GeneralizedLinearRegressor(family="poisson", alpha=0.01, l1_ratio=0.3, gradient_tol=1e-11)
    model.fit(X[whole], y[whole])
    given = {
        "inputs": x,
        "targets": y,
        "taps": taps,
        "loss": "poisson",
        "intercept": True,
        "penalty": penalty,
        "l1_ratio": 0.3,
        "reg": 0.01,
    }
    for solver in (
        "PAMO",
        "Newton",
        "APGM",
        "ADMM",
        "ChambollePock",
        "glum",
        *["sklearn", "scipy-lbfgs"] * (penalty == "l2"),
    ):
        fit = solve("signals", solver, **given, tol=1e-7)
        assert fit.status == "converged", solver
        assert_allclose(
            np.append(fit.x, fit.intercept), np.append(model.coef_, model.intercept_), atol=1e-5, err_msg=solver
        )


@pytest.mark.parametrize("solver", ["PAMO", "Newton", "AMO", "APGM"])
def test_large_counts_overflow_no_step(rng, solver):
    x = rng.normal(size=2000)
    y = rng.poisson(np.exp(4 * filtered(x)))
    fit = solve("signals", solver, inputs=1e3 * x, targets=y, taps=3, loss="poisson", reg=1e-9)
    assert fit.status == "converged"
    assert_allclose(1e3 * fit.x.ravel(), 4 * KERNEL, atol=0.01)


CONSTRAINED = ("PGM", "APGM", "ADMM", "ChambollePock", "PAMO", "Newton", "numpy-fista")


@pytest.mark.parametrize("solver", CONSTRAINED)
def test_a_positive_kernel_is_scipys_nnls(rng, solver):
    x = rng.normal(size=300)
    X, whole = windows(x, 8)
    y = filtered(x) + rng.normal(size=300)
    expected = scipy.optimize.nnls(X[whole], y[whole])[0]
    fit = solve("signals", solver, inputs=x, targets=y, taps=8, positive=True, reg=0, intercept=False)
    assert fit.status == "converged" and fit.x.min() >= 0 and expected.min() == 0
    assert_allclose(fit.x.ravel(), expected, atol=1e-6)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("solver", [*CONSTRAINED, "sklearn", "numpy-normal", "skglm", "skglm[gram=False]"])
def test_the_elastic_net_is_scikit_learns(rng, solver, positive):
    x = rng.normal(size=(300, 2))
    X, whole = windows(x, 5)
    y = np.column_stack([filtered(x[:, 0]), filtered(x[:, 1])]) + rng.normal(-3, 1, (300, 2))
    expected = ElasticNet(0.1, l1_ratio=0.7, positive=positive, tol=1e-14).fit(X[whole], y[whole])
    given = {"penalty": "elastic_net", "l1_ratio": 0.7, "reg": 0.1, "intercept": True, "positive": positive}
    fit = solve("signals", solver, inputs=x, targets=y, taps=5, **given)
    assert_allclose(fit.x.reshape(2, -1), expected.coef_, atol=1e-6)
    assert_allclose(fit.intercept, expected.intercept_, atol=1e-6)


def test_mne_solves_the_same_problem():
    given = {"loss": "squared", "n_signals": 2, "n_samples": 200, "n_channels": 2, "n_outputs": 3, "taps": 5}
    assert_allclose(solve("simulated", "mne", **given).x.ravel(), optimum(pose("simulated", **given)), atol=1e-9)


def test_the_fixed_step_methods_run_on_spikes():
    results = run(
        "-d", "spikes[taps=8]", "-s", "GD", "-s", "MO", "-s", "PAMO", "-o", "deconv_phase[tol=1e-4,budget=30]"
    )
    assert set(endings(results).values()) == {"converged"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"taps": 51}, "whole window.*edges=zero"),
        ({"holdout": 1}, "holdout=1 leaves no sample to fit"),
        ({"holdout": 0.01}, "leaves no sample to score"),
        ({"loss": "poisson"}, "targets has a negative count"),
        ({"loss": "poisson", "targets": np.zeros(50), "intercept": True}, "no count"),
        ({"weights": np.ones(49)}, r"weights has shape \(49,\)"),
        ({"weights": -np.ones(50)}, "negative weight"),
        ({"weights": np.zeros(50)}, "all zeros"),
        ({"weights": np.ones(50), "targets": np.where(np.arange(50) == 7, np.nan, 1)}, "NaN at measurement 7"),
        ({"trials": np.ones(5)}, "5 ids"),
        ({"inputs": [np.ones(20), np.ones(30)], "targets": [np.ones(30), np.ones(20)]}, "different lengths"),
    ],
)
def test_bad_input_is_named(rng, given, message):
    with pytest.raises(ValueError, match=message):
        solve("signals", **{"inputs": rng.normal(size=50), "targets": rng.normal(size=50), "taps": 3} | given)


@pytest.mark.parametrize("dead", [0, 1])
def test_a_dead_channel_leaves_the_others_their_single_taps(rng, dead):
    inputs, kernel = rng.normal(size=(1000, 3)), np.array([1.0, 2.0, 3.0])
    inputs[:, dead] = kernel[dead] = 0
    fit = solve("signals", "ADMM", inputs=inputs, targets=inputs @ kernel, taps=1, penalty="tv", tol=1e-8)
    assert fit.status == "converged"
    assert_allclose(fit.x.ravel(), kernel, atol=1e-6)


def test_admm_stays_at_the_minimum_of_a_degenerate_lasso(rng):
    tones = np.sin(np.arange(4000)[:, None] * [0.1, 0.2, 0.37])
    targets = tones @ [1, 2, 3] + 0.3 * rng.normal(size=4000)
    problem = pose("signals", inputs=tones, targets=targets, taps=100, penalty="l1", reg=7.6e-9, intercept=False)
    f = problem.prepare()
    assert f.value(final("ADMM", problem, 20_000)) == pytest.approx(f.value(final("APGM", problem, 100)), rel=1e-5)


def test_faint_first_rows_do_not_overflow_a_narrow_matrix(rng):
    matrix, image = rng.normal(size=(2400, 300)), rng.random(300)
    matrix[:20] *= 1e-8
    fit = solve("measurements", matrix=matrix, observed=(matrix @ image) ** 2, penalty="l2", reg=0)
    assert_allclose(abs(fit.x.ravel()), image, atol=1e-5)
