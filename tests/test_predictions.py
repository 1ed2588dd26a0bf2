"""What a fit says of itself, and of new inputs; and recordings with gaps."""

import numpy as np
import pandas as pd
import pytest
import scipy.special
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.metrics import d2_log_loss_score, d2_tweedie_score, r2_score

from deconv_phase import load_dataset, solve
from tests.helpers import TINY_IMAGE, lagged, run


def by_definition(x, fit, shift, drops_edges):
    """The predictions for one trial, a column for each output."""
    taps, t = fit.x.shape[2], np.arange(len(x))
    z = lagged(x.T[None], taps, shift) @ fit.x.reshape(len(fit.x), -1).T + fit.intercept
    z[drops_edges & ((t + shift < taps - 1) | (t + shift >= len(x)))] = np.nan
    return z


@given(st.lists(st.integers(2, 25), min_size=1, max_size=4), st.integers(1, 6), st.integers(-4, 8), st.booleans())
def test_predictions_follow_the_definition_around_edges_and_gaps(lengths, taps, shift, drops_edges):
    rng, edges = np.random.default_rng(taps), "drop" if drops_edges else "zero"
    x, y = rng.normal(3, 1, (80, 2)), rng.normal(size=(80, 3))
    fit = solve("signals", inputs=x, targets=y, taps=taps, shift=shift, edges=edges, reg=0.1)
    trials = [np.where(rng.random((n, 2)) < 0.03, np.nan, rng.normal(size=(n, 2))) for n in lengths]
    found = fit.predict(trials)
    assert isinstance(found, list) and len(found) == len(trials)
    for predicted, trial in zip(found, trials, strict=True):
        assert_allclose(predicted, by_definition(trial, fit, shift, drops_edges), atol=1e-12)
        assert_allclose(fit.predict(trial), predicted, atol=1e-12)


@pytest.mark.parametrize(
    ("inputs", "targets"),
    [
        ((60,), (60,)),
        ((60,), (60, 1)),
        ((60, 2), (60,)),
        ((60, 2), (60, 3)),
        ((4, 60, 2), (4, 60)),
        ((4, 60, 1), (4, 60, 2)),
    ],
)
def test_predictions_have_the_targets_shape(rng, inputs, targets):
    x = rng.normal(size=inputs)
    assert solve("signals", inputs=x, targets=rng.normal(size=targets), taps=3).predict(x).shape == targets


@pytest.mark.parametrize("loss", ["squared", "poisson", "logistic", "multinomial"])
def test_expected_targets_and_their_scores(rng, loss):
    x = rng.normal(size=(800, 1))
    z, weights = np.convolve(x[:, 0], [1, 0.5])[:800], rng.random(800)
    labels = np.digitize(z + rng.logistic(size=800), [0] if loss == "logistic" else [-1, 1])
    y = {"squared": rng.normal(z), "poisson": rng.poisson(np.exp(z))}.get(loss, labels)
    fit = solve("signals", inputs=x, targets=y, weights=weights, taps=2, loss=loss, holdout=0.25)
    link = {"squared": np.asarray, "poisson": np.exp, "logistic": scipy.special.expit}.get(loss)
    logits = by_definition(x, fit, 0, True)
    expected = link(logits[:, 0]) if link else scipy.special.softmax(logits, axis=1)
    assert_allclose(fit.predict(x), expected)
    for name, rows in (("score", slice(1, 600)), ("test_score", slice(600, None))):
        arguments, options = (y[rows], expected[rows]), {"sample_weight": weights[rows]}
        if loss == "poisson":
            # Its own null model is the unweighted mean.
            null = d2_tweedie_score(
                y[rows], np.full(len(y[rows]), np.average(y[rows], weights=weights[rows])), **options, power=1
            )
            score = 1 - (1 - d2_tweedie_score(*arguments, **options, power=1)) / (1 - null)
        else:
            score = (r2_score if loss == "squared" else d2_log_loss_score)(*arguments, **options)
        assert fit.metrics[name] == pytest.approx(score)


def test_a_kernel_shorter_than_the_delay_scores_nothing(rng):
    x = rng.normal(size=5000)
    short, long = (solve("signals", inputs=x, targets=np.roll(x, 40), taps=taps).metrics["score"] for taps in (32, 48))
    assert abs(short) < 0.01 and long > 0.999


@pytest.mark.parametrize("dataset", [TINY_IMAGE, "simulated[n_samples=200,taps=4,holdout=0.2]"])
def test_metrics_are_the_result_files(dataset):
    fit = solve(dataset, "APGM", max_passes=10)
    last = run("-d", dataset, "-s", "APGM", "-o", "deconv_phase[max_passes=10]").iloc[-1]
    assert fit.path is None and {"value", "misfit", "snr_db", "test_score", "score"} <= set(fit.metrics)
    assert_allclose(list(fit.metrics.values()), [last.get(f"objective_{name}", np.nan) for name in fit.metrics])


def test_built_in_kernels_know_their_lags():
    assert (load_dataset("spikes")["context"].rate, load_dataset("digits[n_signals=1]")["context"].shift) == (1000, 14)


def test_the_score_of_intensities_is_their_r2():
    problem, fit = load_dataset(TINY_IMAGE)["problem"], solve(TINY_IMAGE, max_passes=6)
    intensities = (problem.design.planes[0] @ fit.x.ravel()) ** 2
    assert fit.metrics["score"] == pytest.approx(r2_score(problem.loss.targets[0], intensities))


def test_what_cannot_be_predicted_is_named(rng, tmp_path):
    for name, rate in (("a.wav", 8000), ("b.wav", 16_000)):
        soundfile.write(tmp_path / name, rng.uniform(-1, 1, (100, 2)), rate)
    fit = solve("signals", inputs=tmp_path / "a.wav", targets=rng.normal(size=100), taps=3)
    for inputs, message in ((np.ones((2, 50)), r"needs \(samples, 2\)"), (tmp_path / "b.wav", "16000 Hz.*8000 Hz")):
        with pytest.raises(ValueError, match=message):
            fit.predict(inputs)
    frame = pd.DataFrame(rng.normal(size=(50, 2)), columns=["a", "b"])
    with pytest.raises(ValueError, match="another order than the fitted ones: a, b"):
        solve("signals", inputs=frame, targets=frame["a"], taps=1).predict(frame[["b", "a"]])
    with pytest.raises(ValueError, match="predict needs a kernel"):
        solve(TINY_IMAGE).predict(np.ones(5))


@pytest.mark.parametrize("edges", ["drop", "zero"])
def test_windows_that_touch_a_gap_are_dropped(rng, edges):
    xs, ys = ([rng.normal(1e4, 1, (n, columns)) for n in (70, 50)] for columns in (2, 1))
    xs[0][30:34], xs[0][-1, 1], xs[1][0, 0] = np.nan, np.nan, np.nan
    weights, X = [np.isfinite(x).all(axis=1) for x in xs], np.vstack([lagged(x.T[None], 5, 1) for x in xs])
    rows = np.isfinite(X).all(axis=1) & np.concatenate(weights) & ((X != 0).all(axis=1) | (edges == "zero"))
    expected = Ridge(0.1 * rows.sum()).fit(X[rows], np.vstack(ys)[rows, 0])
    given = {"inputs": xs, "targets": ys, "taps": 5, "shift": 1, "edges": edges, "reg": 0.1}
    assert_allclose(solve("signals", weights=weights, **given).x.ravel(), expected.coef_, atol=1e-6)
    with pytest.raises(ValueError, match=r"inputs: NaN at measurement 30 .*weight is not zero"):
        solve("signals", weights=np.ones(120), **given)
