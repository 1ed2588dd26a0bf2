"""Least squares through the Gram matrix, against the lag matrix."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from benchmark_utils.losses import Squared
from benchmark_utils.operators.convolution import Convolution, gram
from benchmark_utils.operators.convolution.correlation import choice
from benchmark_utils.operators.convolution.diagonals import leading
from benchmark_utils.peers.normal_equations import from_correlations, from_lags
from tests.helpers import iterates, lagged, make_solver, pose, trace

SHAPES = [st.integers(1, most) for most in (3, 5, 11, 24)]


def random_weights(rng, size):
    return np.repeat(rng.choice([0, 1, 1, 2.5], size // 7 + 1), 7)[:size]


@pytest.mark.parametrize("way", [(choice.DIRECT, 0), (choice.SHORT, 0), (choice.FEW_ROWS, 64), (choice.MANY_ROWS, 128)])
@given(*SHAPES, st.integers(1, 700) | st.just(9001), st.integers(-30, 30), st.booleans())
def test_correlations_by_every_way(way, count, channels, outputs, taps, samples, shift, is_weighted):
    rng, taps = np.random.default_rng(samples), taps % choice.MOST_TAPS + 1 if way[0] == choice.SHORT else taps
    signals, y = rng.normal(size=(count, channels, samples)), rng.normal(size=(outputs, count * samples))
    weights, X = random_weights(rng, y.shape[1]) if is_weighted else np.ones(y.shape[1]), lagged(signals, taps, shift)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choice, "cheapest_way", lambda *_: (1e6, *way))
        design = Convolution(signals, taps, samples, outputs, shift, intercept=True)
        sums, totals = choice.correlations(design, y, weights if is_weighted else np.empty(0))
    rows = np.vstack([y, X[:, ::taps].T, np.ones(len(X))]) * weights
    assert_allclose(sums.reshape(len(rows), -1), rows @ X, atol=1e-10)
    assert_allclose(totals[:, 0], rows.sum(axis=1), atol=1e-10)
    assert totals[:outputs, 1].sum() == pytest.approx((weights * y**2).sum())


@given(*SHAPES, st.integers(1, 90), st.integers(-30, 30), st.booleans(), st.booleans())
def test_every_form_of_the_matrix(count, channels, outputs, taps, samples, shift, intercept, is_dense):
    rng, is_dense = np.random.default_rng(samples), is_dense or taps == 1
    signals, y = rng.normal(size=(count, channels, samples)), rng.normal(size=(outputs, count * samples))
    design, weights = (
        Convolution(signals, taps, samples, outputs, shift, intercept, 4.0),
        random_weights(rng, y.shape[1]),
    )
    X, x = lagged(signals, taps, shift), rng.normal(size=design.unknowns)
    residual = x[: design.size].reshape(outputs, -1) @ X.T + (4 * x[design.size :, None] if intercept else 0) - y
    expected = np.append((weights * residual) @ X, 4 * residual @ weights if intercept else [])

    sums = gram.sums_of(design, Squared(y).targets, weights)
    operator, _, form, *_ = gram.route(design, sums, gram.GramPlan(is_dense, 0, 0), None)
    cost, gradient = operator.pull_back(form, x, *np.empty((2, 2, x.size)))
    assert cost == pytest.approx(0.5 * (weights * residual**2).sum(), abs=1e-8)
    assert_allclose(gradient, expected, atol=1e-8)
    lags = min(taps, 3)
    first = X.reshape(len(X), channels, taps)[:, :, :lags].transpose(0, 2, 1).reshape(len(X), -1)
    assert_allclose(leading(operator.diagonals, lags), first.T @ (weights[:, None] * first), atol=1e-9)
    for build in (from_lags, from_correlations):
        matrix, sums = build(design, weights * y, weights)
        assert_allclose(matrix, X.T @ (weights[:, None] * X), atol=1e-9)
        assert_allclose(sums, (weights * y) @ X, atol=1e-9)


def test_the_cost_model_takes_it_only_where_it_pays():
    def takes(samples, channels, taps, horizon):
        return gram.plan(Convolution(np.empty((1, channels, samples)), taps, samples), None, horizon)

    assert takes(100_000, 1, 64, 100).is_dense and not takes(100_000, 1, 4096, 100).is_dense
    assert not takes(100_000, 1, 64, 0) and not takes(100_000, 256, 4, 4) and not takes(50, 30, 30, 100)
    assert takes(50, 30, 30, math.inf).is_dense


@pytest.mark.parametrize("name", ["GD", "AGD", "MO", "AMO", "Newton", "PGM", "APGM"])
def test_solvers_keep_their_iterates_and_pay_for_the_set_up(name):
    problem = pose("simulated", loss="squared", n_samples=20_000, n_channels=2, taps=12, correlation=0.6, holdout=0.1)
    direct = make_solver(name, problem)
    direct.horizon = 0
    expected = trace(direct, 1 if name == "Newton" else 8)
    found = trace(make_solver(name, problem), len(expected))
    assert_allclose(iterates(name, problem, len(expected)), [result["x"] for result in expected], atol=1e-9)
    assert 1 < found[0]["passes"] <= found[-1]["passes"] < expected[-1]["passes"]
