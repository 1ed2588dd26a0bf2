"""Where the solvers end, against scikit-learn and the papers."""

import dataclasses
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, LogisticRegression, Ridge

from benchmark_utils.adapter.cache import new_reference
from benchmark_utils.driver.run import flatten
from benchmark_utils.penalties.catalogue import PENALTIES
from benchmark_utils.report import rates
from benchmark_utils.report.results import by_solver, cost_to_reach
from benchmark_utils.scoring.reference import find_reference
from tests.helpers import (
    INSTALLED,
    endings,
    final,
    iterates,
    lagged,
    last,
    load,
    make_solver,
    optimum,
    pose,
    run,
    snr_db,
)

SMALL = {"n_signals": 3, "n_samples": 120, "n_channels": 2, "taps": 5, "correlation": 0.5, "reg": 0.02}


def fit(problem, X):
    strength, y, options = (
        problem.reg / problem.weight,
        problem.loss.targets,
        {"fit_intercept": problem.design.intercept},
    )
    if problem.loss.name == "squared":
        return Ridge(strength, **options).fit(X, y.T).coef_.ravel()
    model = LogisticRegression(C=1 / strength, solver="newton-cholesky", tol=1e-14, **options)
    return model.fit(X, y[0] if len(y) == 1 else y.argmax(axis=0)).coef_.ravel()


@pytest.mark.parametrize("loss", ["squared", "logistic", "multinomial"])
def test_every_deterministic_solver_finds_scikit_learns_optimum(loss):
    problem = pose("simulated", loss=loss, **SMALL)
    expected = fit(problem, lagged(problem.design.signals, 5))
    assert_allclose(optimum(problem), expected, atol=1e-10)
    for name in ("GD", "AGD", "MO", "AMO", "Newton", "PAMO", "PGM", "SPGM", "APGM", "Homotopy", "pyproximal"):
        assert_allclose(final(name, problem, 2500), expected, atol=1e-9, err_msg=name)
    assert_allclose(final("GD", problem, 2500, backtracking=True), expected, atol=1e-9)
    assert_allclose(iterates("scipy-lbfgs", problem, 500)[-1], expected, atol=1e-6)
    assert_allclose(last(make_solver("sklearn", problem), 100), expected, atol=1e-7)


def test_l1_matches_the_lasso():
    problem = pose("simulated", loss="squared", penalty="l1", **SMALL | {"reg": 0.1})
    model = Lasso(problem.reg, fit_intercept=False, tol=1e-14).fit(
        lagged(problem.design.signals, 5), problem.loss.targets[0]
    )
    assert 0 < np.count_nonzero(model.coef_) < 10
    for x in (optimum(problem), final("PGM", problem, 500), final("APGM", problem, 500)):
        assert_allclose(x, model.coef_, atol=1e-8)


def test_a_huge_tv_weight_gives_the_best_constant_image():
    problem = pose("deblurring", size=6, reg=1e6)
    f, flat = problem.prepare(), np.full(36, problem.loss.targets.mean())
    assert f.value(optimum(problem)) == pytest.approx(f.value(flat), rel=1e-6)


def test_a_smoothed_picture_gets_its_reference():
    problem = pose("deblurring", image="moon", size=64, penalty="huber_tv")
    f, reference = problem.prepare(), find_reference(problem, None, 60)
    assert reference.stationarity < 1e-10
    assert f.value(reference.x) == pytest.approx(f.value(last(make_solver("scipy-lbfgs", problem), 3000)), rel=1e-9)


def test_the_grasshopper_recording_matches_scikit_learn():
    problem = pose("spikes", taps=20)
    X = lagged(problem.design.signals[..., -10_000:], 20)
    assert 900 < problem.loss.targets.sum() < 1000
    for x in (optimum(problem), final("PAMO", problem, 40)):
        assert_allclose(x[:20], fit(problem, X), atol=1e-8)


def test_digits_orders_the_methods_and_meets_their_rates():
    solvers = [f"--solver={name}" for name in ("Newton", "AMO", "MO", "AGD", "GD[backtracking=False]")]
    results = run("-d", "digits", *solvers, "-o", "deconv_phase[tol=1e-19,budget=300]", "--no-timeout")
    curves = {solver: found[0] for solver, found in by_solver(results).items()}
    needed = [
        cost_to_reach(curves[name], 1e-8, "stop_val", "objective_distance")
        for name in ("Newton", "AMO", "MO", "AGD", "GD")
    ]
    assert np.all(np.diff(needed) > 0) and np.isfinite(needed[-1])
    for solver, predicted in rates.predicted_rates(results).items():
        assert 1 - rates.measured_rate(curves[solver]) > 0.8 * (1 - predicted), solver


@pytest.mark.parametrize("seed", range(10))
def test_the_phantom_is_recovered(seed):
    data = load("phase_retrieval", seed)
    assert snr_db(final("PGM", data["problem"], 200), data["truth"]) > 20
    assert snr_db(final("Homotopy", dataclasses.replace(data["problem"], reg=1e-4), 400), data["truth"]) > 50


def test_homotopy_needs_few_measurements():
    cases = (load("phase_retrieval", seed, ratio=0.6, reg=1e-4) for seed in range(10))
    assert sum(snr_db(final("Homotopy", data["problem"], 500), data["truth"]) > 50 for data in cases) >= 9


def test_the_stochastic_defaults_pass_one_percent():
    results = run(
        "-d",
        "phase_retrieval",
        "-s",
        "SPGM",
        "-s",
        "signProx",
        "-o",
        "deconv_phase[tol=1e-2,budget=60]",
        "--max-runs",
        55,
    )
    assert endings(results) == {"SPGM": "converged", "signProx": "converged"}


@pytest.mark.parametrize("operator", ["gaussian", "complex_gaussian", "coded_diffraction"])
@pytest.mark.parametrize("name", ["RAF", "GerchbergSaxton"])
def test_the_classical_methods_recover_from_many_measurements(name, operator):
    data = load("phase_retrieval", size=12, ratio=6, operator=operator, init="spectral")
    assert snr_db(final(name, data["problem"], 500), data["truth"]) > 80


@pytest.mark.parametrize("scale", [1e-3, 1e3])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [(name, {}) for name in ("PGM", "APGM", "Homotopy", "RAF", "GerchbergSaxton")]
    + [(name, {"sampling": mode}) for name in ("SPGM", "signProx") for mode in ("penalty", "data", "noise")],
)
def test_default_steps_follow_the_scale_of_an_image(name, parameters, scale):
    problem = pose("phase_retrieval", size=12, ratio=3, reg=1e-3)
    loss = type(problem.loss)(problem.loss.targets * scale**2)
    scaled = dataclasses.replace(problem, loss=loss, reg=problem.reg * scale**3, x0=problem.x0 * scale)
    expected, found = final(name, problem, 8, **parameters), final(name, scaled, 8, **parameters) / scale
    assert np.linalg.norm(found - expected) < 1e-3 * np.linalg.norm(expected)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
@pytest.mark.parametrize("name", ["GD", "AGD", "MO", "AMO", "Newton", "PAMO", "PGM", "APGM", "SPGM", "signProx"])
def test_default_steps_follow_the_scale_of_signals(name, scale):
    problem = pose("simulated", **SMALL)
    design = dataclasses.replace(problem.design, signals=problem.design.signals * scale)
    scaled = dataclasses.replace(problem, design=design, reg=problem.reg * scale**2)
    assert_allclose(final(name, scaled, 5) * scale, final(name, problem, 5), rtol=1e-3, atol=1e-6)


FAMILIES = [
    *(
        ("simulated", {"loss": loss, "n_signals": 2, "n_samples": 40, "taps": 4})
        for loss in ("squared", "poisson", "logistic", "multinomial")
    ),
    ("simulated", {"loss": "squared", "n_signals": 2, "n_samples": 40, "n_channels": 9, "taps": 50}),
    ("signals", {"inputs": np.sin(np.arange(60) ** 2), "targets": np.arange(60) % 5, "taps": 3, "intercept": True}),
    ("deblurring", {"size": 7, "image": "coins"}),
    ("deblurring", {"size": 12, "blur": "motion", "borders": "open", "positive": True}),
    (
        "phase_retrieval",
        {"size": 5, "ratio": 6, "operator": "complex_gaussian", "field": "complex", "loss": "amplitude"},
    ),
    ("ptychography", {"size": 10, "frame_size": 6, "photons": 1000, "calibrate": 0, "reg": 1}),
    *(
        ("phase_retrieval", {"size": 6, "ratio": 4, "operator": operator, "init": init, "snr_db": 20})
        for operator in ("gaussian", "complex_gaussian", "coded_diffraction")
        for init in ("flat", "random", "spectral")
    ),
]
DESCENDING = (
    *("GD", "AGD", "AMO", "Newton", "PAMO", "Cholesky", "PGM", "APGM", "PAPGM", "Homotopy", "SPGM", "ProxSVRG"),
    *("ADMM", "ChambollePock", "scipy-lbfgs", "sklearn", "pyproximal", "numpy-normal", "numpy-admm", "numpy-fista"),
)
SETTINGS = [
    *((name, {}) for name in INSTALLED),
    ("GD", {"backtracking": True}),
    *((name, {"sampling": mode}) for name in ("SPGM", "signProx") for mode in ("data", "noise")),
]


@pytest.mark.parametrize(("family", "penalty"), list(itertools.product(FAMILIES, PENALTIES)), ids=str)
def test_every_solver_runs_or_says_why_not(family, penalty):
    problem = pose(family[0], **{"reg": 1e-3} | family[1], penalty=penalty)
    f, reference = problem.prepare(), new_reference(problem, None, 20)
    start, best = f.value(problem.x0), f.value(reference.x)
    assert reference.stationarity < 1e-4
    ran = []
    for name, parameters in SETTINGS:
        solver = make_solver(name, problem, **parameters)
        if isinstance(solver, str):
            continue
        x = problem.feasible(flatten(last(solver, 60), problem))
        assert np.isfinite(x).all(), solver
        if problem.is_convex:
            assert f.value(x) >= best - 1e-9 * (start - best), solver
        # Others, a user's among them, need not descend so soon, or minimise another function.
        if name in DESCENDING:
            assert f.value(x) < start, solver
        ran.append(name)
    assert {"PGM", "APGM", "Homotopy", "SPGM", "signProx"} <= set(ran)
