"""`reg=None` on noisy recordings and measurements, against the truth and scikit-learn's cross-validation."""

import itertools

import numpy as np
import pytest
import scipy.fft
import scipy.ndimage
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import d2_log_loss_score, d2_tweedie_score, r2_score
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict

from benchmark_utils.data.images import sized_image
from benchmark_utils.data.synthesis import with_noise
from benchmark_utils.losses import Loss
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.convolution.folds import stretches
from deconv_phase import solve
from scripts.default_weight import kernels, matrices
from scripts.default_weight.case import Case, error_from, errors
from tests.helpers import DATASETS, lagged, optimum, pose, run


def response(x, kernel):
    return scipy.signal.fftconvolve(x.T, kernel, axes=1)[:, : len(x)].sum(axis=0)


def waves(rng, channels, taps):
    return rng.normal(size=(channels, 1)) * np.sin(np.arange(taps) / 4) * np.exp(-3 * np.arange(taps) / taps)


def against_the_best(dataset, error, **parameters):
    default, best, _ = errors(Case("", "", dataset, parameters, error))
    return default / best


def test_low_pass_channels_under_noise_ten_times_the_response(rng):
    x, kernel = scipy.signal.lfilter(*scipy.signal.butter(4, 0.15), rng.normal(size=(7680, 16)), 0), waves(rng, 16, 52)
    y = with_noise(response(x, kernel), -10, rng)
    assert against_the_best("signals", error_from(kernel), inputs=x, targets=y, taps=52) < 1.3
    assert solve("signals", inputs=x, targets=y, taps=52, holdout=0.2).metrics["test_score"] > 0.03


def test_a_spectrogram_with_nearly_silent_top_bands(rng):
    syllables = scipy.ndimage.gaussian_filter(rng.normal(size=(6000, 16)), (3, 1.5))
    x, kernel = np.maximum(syllables / syllables.std(), 0) ** 2 * np.logspace(0, -5, 16), waves(rng, 16, 30)
    y = with_noise((clean := response(x, kernel)) - clean.mean(), 2, rng)
    assert against_the_best("signals", error_from(kernel), inputs=x, targets=y, taps=30) < 1.3
    # Later, someone hisses.
    later = x[:2000] + 0.02 * rng.random((2000, 16))
    predicted = solve("signals", inputs=x, targets=y, taps=30).predict(later)
    assert np.corrcoef(predicted[29:], response(later, kernel)[29:])[0, 1] > 0.98


@pytest.mark.parametrize("penalty", ["l2", "l1", "elastic_net", "l1_l2", "tv", "huber_tv"])
def test_clean_data_with_offsets_give_the_filter(rng, penalty):
    x, kernel = rng.normal(size=(2000, 1)), np.array([[1, 0.5, -0.3, 0, 0]])
    fit = solve("signals", inputs=x + 3, targets=response(x, kernel) + 10, taps=5, penalty=penalty)
    assert fit.status == "converged"
    assert_allclose(np.append(fit.x, fit.intercept), np.append(kernel, 10 - 3 * 1.2), atol=2e-5)


@pytest.mark.parametrize("penalty", ["l2", "l1"])
def test_a_faint_channel_is_found_below_a_loud_one_that_says_nothing(rng, penalty):
    x, kernel = rng.normal(size=(3000, 2)) * [1e3, 1e-2], waves(rng, 2, 12) * [[0], [1]]
    fit = solve("signals", inputs=x, targets=with_noise(response(x, kernel), 10, rng), taps=12, penalty=penalty)
    assert error_from(kernel)(fit.x) < 0.1


@pytest.mark.parametrize("seed", range(6))
def test_a_sweep_of_frequencies_is_fitted_although_no_stretch_foretells_another(seed):
    rng = np.random.default_rng(seed)
    sweep = np.pad(scipy.signal.chirp(np.arange(1500), 0, 1500, 0.5), (0, 500))[:, None]
    room = rng.normal(size=(1, 400)) * np.exp(-np.arange(400) / 80)
    fit = solve("signals", inputs=sweep, targets=with_noise(response(sweep, room), 50, rng), taps=400, edges="zero")
    assert error_from(room)(fit.x) < 0.01


def test_noise_alone_gives_next_to_no_kernel(rng):
    x, y = rng.normal(size=(1000, 8)), rng.normal(size=1000)
    default, unpenalised = (solve("signals", inputs=x, targets=y, taps=20, reg=reg).x for reg in (None, 0))
    assert np.linalg.norm(default) < 0.1 * np.linalg.norm(unpenalised)


@pytest.mark.parametrize("trials", [1, 7])
@pytest.mark.parametrize(
    ("loss", "penalty"), [("squared", "l2"), ("squared", "l1"), ("logistic", "l2"), ("poisson", "l2")]
)
def test_the_path_is_scikit_learns(rng, loss, penalty, trials):
    samples, folds = 700 // trials + 7, 4 if trials == 1 else trials
    x = scipy.signal.lfilter([0.5], [1, -0.8], rng.normal(size=(trials, samples, 3)), axis=1)
    X, whole = lagged(x.transpose(0, 2, 1), 8), np.tile(np.arange(samples) >= 7, trials)
    z, n = 0.3 * X @ waves(rng, 3, 8).ravel(), 700 - 700 // folds
    y = {"squared": rng.normal(z), "logistic": z > rng.logistic(size=z.size), "poisson": rng.poisson(np.exp(z))}[loss]
    fit = solve("signals", inputs=x, targets=y.reshape(trials, -1), taps=8, loss=loss, penalty=penalty, folds=folds)

    def score(reg):
        split = KFold(folds) if trials == 1 else PredefinedSplit(np.repeat(np.arange(trials), 100))
        if loss == "logistic":
            model = LogisticRegression(C=1 / (reg * n), tol=1e-8)
            return d2_log_loss_score(
                y[whole], cross_val_predict(model, X[whole], y[whole], cv=split, method="predict_proba")
            )
        model = PoissonRegressor(alpha=reg) if loss == "poisson" else Ridge(reg * n) if penalty == "l2" else Lasso(reg)
        predicted = cross_val_predict(model, X[whole], y[whole], cv=split)
        return d2_tweedie_score(y[whole], predicted, power=1) if loss == "poisson" else r2_score(y[whole], predicted)

    assert list(fit.path) == ["reg", "test_score"] and fit.reg == fit.path["reg"][fit.path["test_score"].idxmax()]
    # An iterative fit is as accurate as telling its weight from the best needs.
    found = fit.path["test_score"]
    tolerance = 1e-9 if (loss, penalty) == ("squared", "l2") else 2e-3 + 0.05 * (found.max() - found)
    assert (abs(found - fit.path["reg"].map(score)) < tolerance).all()


def test_the_choice_never_sees_the_holdout(rng):
    x = rng.normal(size=(600, 2))
    y = with_noise(response(x, waves(rng, 2, 10)), 0, rng)
    spoilt = np.where(np.arange(600) < 450, y, 100 * rng.normal(size=600))
    clean, other = (solve("signals", inputs=x, targets=targets, taps=10, holdout=0.25) for targets in (y, spoilt))
    assert clean.path.equals(other.path) and other.metrics["test_score"] < 0.1 < clean.metrics["test_score"]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12), st.integers(2, 6), st.integers(0, 100))
def test_folds_share_out_every_sample_and_keep_trials_whole(lengths, count, seed):
    weights, starts = np.random.default_rng(seed).random(sum(lengths)) < 0.8, np.cumsum([0, *lengths[:-1]])
    weights[0] = True
    folds, trial = stretches(weights, count, starts), np.repeat(np.arange(len(lengths)), lengths)
    members = [lo + np.flatnonzero(weights[lo:hi]) for lo, hi in folds]
    assert len(folds) == min(count, weights.sum()) and all(map(len, members))
    assert np.concatenate(members).tolist() == np.flatnonzero(weights).tolist()
    assert max(map(len, members)) <= np.ceil(weights.sum() / min(count - 0.5, 2))
    if len(set(trial[weights])) >= count and np.bincount(trial[weights]).max() <= weights.sum() / 6:
        assert sum(len(set(trial[own])) for own in members) == len(set(trial[weights]))


def test_a_class_seen_in_one_stretch_alone_does_not_decide(rng):
    x = rng.normal(size=1500)
    labels = np.where(np.arange(1500) == 20, 2, np.convolve(x, [2, 1])[:1500] > rng.logistic(size=1500))
    fit = solve("signals", inputs=x, targets=labels, taps=2, loss="multinomial")
    assert_allclose(fit.x[1, 0] - fit.x[0, 0], [2, 1], atol=0.3)


def test_neurons_that_fire_once_do_not_take_the_penalty_from_the_others(rng):
    x, kernel = rng.normal(size=(1500, 1)), np.hanning(30)[None] / 30
    counts = np.column_stack([rng.poisson(np.exp(response(x, kernel))), np.eye(1500)[:, 200::300]])
    default, light = (solve("signals", inputs=x, targets=counts, taps=30, loss="poisson", reg=r) for r in (None, 1e-6))
    assert error_from(kernel)(default.x[0]) < error_from(kernel)(light.x[0]) and abs(default.x[1:]).max() < 0.1


@pytest.mark.parametrize("loss", ["poisson", "logistic"])
@pytest.mark.parametrize("events", [[1000], [1100, 1110, 1120]])
def test_a_few_events_together_show_no_kernel(rng, loss, events):
    fit = solve("signals", inputs=rng.normal(size=5000), targets=np.isin(np.arange(5000), events), loss=loss)
    assert fit.path is None and fit.metrics["score"] < 0.05


def test_scraps_beside_a_long_trial_do_no_harm(rng):
    xs, kernel = [rng.normal(size=(n, 1)) for n in (5000, 40, 40, 40, 40)], waves(rng, 1, 32)
    ys = [with_noise(response(x, kernel), 5, rng) for x in xs]
    assert against_the_best("signals", error_from(kernel), inputs=xs, targets=ys) < 1.3


def test_a_loud_output_does_not_decide_for_a_quiet_one(rng):
    x, kernel = rng.normal(size=(3000, 1)), waves(rng, 1, 32)
    fit = solve("signals", inputs=x, targets=np.c_[response(x, kernel), 1000 * rng.normal(size=3000)])
    assert error_from(kernel)(fit.x[0]) < 0.05


@pytest.mark.parametrize(
    ("matrix", "signal", "penalty"),
    [
        *itertools.product(["identity", "cosines"], ["spikes", "rough", "picture"], ["l2", "l1", "tv"]),
        *zip(3 * ["gaussian"], ["spikes", "rough", "picture"], ["l1", "l2", "tv"], strict=True),
    ],
)
def test_a_clean_square_system_stays_exact(rng, matrix, signal, penalty):
    H = {
        "identity": np.eye(196),
        "cosines": scipy.fft.dct(np.eye(196), axis=0),
        "gaussian": rng.normal(size=(196, 196)),
    }
    x = {"spikes": np.arange(196) % 20 == 5, "rough": rng.normal(size=196), "picture": sized_image("camera", 14)}
    H, x = H[matrix], 1.0 * x[signal]
    fit = solve("measurements", matrix=H, observed=H @ x.ravel(), width=x.shape[-1], model="linear", penalty=penalty)
    assert error_from(x)(fit.x) < 0.01


def test_a_trial_for_each_class(rng):
    means = rng.normal(size=(5, 1, 6))
    x, new = (rng.normal(means, 2, (5, 40, 6)) for _ in range(2))
    labels = np.repeat(np.arange(5), 40).reshape(5, 40)
    fits = [solve("signals", inputs=x, targets=labels, taps=4, loss="multinomial", reg=reg) for reg in (None, 1e-9)]
    default, unpenalised = (-np.nanmean(np.log(np.diagonal(fit.predict(new), 0, 0, 2) + 1e-9)) for fit in fits)
    assert default < min(unpenalised / 2, np.log(5))


def test_a_zero_weight_on_complex_measurements_keeps_them_exact(rng):
    H, x = rng.normal(size=(200, 40)), np.where(rng.random(40) < 0.3, np.exp(6j * rng.random(40)), 0)
    given = {"model": "linear", "field": "complex", "penalty": "l1", "weights": np.arange(200) > 0}
    assert error_from(x)(solve("measurements", matrix=H, observed=H @ x, **given).x) < 1e-3


class Counts(Loss):
    """Poisson's loss with a known offset for each sample, as a user would write it: it goes below zero."""

    name = "counts"
    is_convex = has_prox = True

    def evaluate(self, z, slope, lo, hi):
        cost = 0.0
        for i in range(lo, hi):
            slope[0, i] = np.exp(z[0, i] + self.offsets[i]) - self.targets[0, i]
            cost += np.exp(z[0, i] + self.offsets[i]) - self.targets[0, i] * z[0, i]
        return cost

    def curve(self, z, slope, change, out, lo, hi):
        for i in range(lo, hi):
            out[0, i - lo] = (slope[0, i] + self.targets[0, i]) * change[0, i]


def test_a_users_loss_is_cross_validated(rng):
    x, kernel, offsets = rng.normal(size=(1500, 1)), np.hanning(20)[None] / 3, np.linspace(-2, 1, 1500)
    loss = Counts(rng.poisson(np.exp(response(x, kernel) + offsets)), offsets=offsets)
    dataset = DATASETS["simulated"].get_instance(reg=None)
    data = dataset.pose(Convolution(x.T[None].copy(), 20, 1500), loss)
    assert max(data["context"].path["test_score"]) < 1 and error_from(kernel)(optimum(data["problem"])) < 0.12


@pytest.mark.parametrize("model", ["intensity", "amplitude"])
def test_noisy_intensities_of_a_phantom(rng, model):
    image, H = sized_image("phantom", 24), rng.normal(size=(900, 576))
    given = {"matrix": H, "observed": with_noise((H @ image.ravel()) ** 2, 15, rng), "width": 24, "model": model}
    assert against_the_best("measurements", error_from(image), **given) < 10 ** (2 / 20)


def test_few_clean_intensities_stay_exact(rng):
    image, H = sized_image("phantom", 24), rng.normal(size=(520, 576))
    assert error_from(image)(solve("measurements", matrix=H, observed=(H @ image.ravel()) ** 2, width=24).x) < 1e-3


def test_the_choice_is_the_same_for_every_solver_and_repetition(rng, tmp_path):
    image, H = sized_image("phantom", 8), rng.normal(size=(300, 64))
    np.savez(tmp_path / "a.npz", H=H, y=with_noise((H @ image.ravel()) ** 2, 15, rng))
    files = f"matrix='{tmp_path}/a.npz::H',observed='{tmp_path}/a.npz::y'"
    dataset = f"measurements[{files},width=8,init=random,penalty=huber_tv]"
    results = run("-d", dataset, "-s", "APGM", "-s", "PGM", "-r", 2, "-n", 2)
    assert set(results["reg"]) == {pose(dataset, repetition=5).reg}
    assert results["final_results"].iloc[-1]["path"]["reg"].count(results["reg"].iloc[0]) == 1


@pytest.mark.parametrize(("cases", "every", "most"), [(kernels.cases, 9, 1.3), (matrices.cases, 14, 10 ** (2 / 20))])
def test_a_sample_of_the_sweep(cases, every, most):
    ratios = [default / best for default, best, _ in map(errors, list(cases())[::every])]
    assert np.median(ratios) < most
