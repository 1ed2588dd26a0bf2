"""`solve`'s `x0` and its progress bar."""

import io
import sys
import time

import numpy as np
import pytest
import scipy.ndimage
import skimage.data
from numpy.testing import assert_allclose

from deconv_phase import Fit, progress, solve
from tests.helpers import snr_db

RNG = np.random.default_rng(0)
INPUTS, BLUR = RNG.normal(size=(900, 2)) + 3, np.ones((3, 3)) / 9
DRIVE = np.convolve(INPUTS[:, 0] - 3, [1, 0.5, -0.3])[:900]
PICTURE = scipy.ndimage.convolve(skimage.data.camera()[100:140, 200:248] / 255, BLUR) + 0.01 * RNG.normal(size=(40, 48))
KERNEL = {"inputs": INPUTS, "taps": 5, "reg": 1e-2}
PROBLEMS = {
    "ridge": ("signals", KERNEL | {"targets": DRIVE + 10 + RNG.normal(size=900)}),
    "lasso": ("signals", KERNEL | {"targets": DRIVE + 10 + RNG.normal(size=900), "penalty": "l1"}),
    "counts": ("signals", KERNEL | {"targets": RNG.poisson(np.exp(DRIVE[:, None] + [0, 1])), "loss": "poisson"}),
    "classes": (
        "signals",
        KERNEL | {"targets": np.digitize(DRIVE + RNG.normal(size=900), [0, 1]), "loss": "multinomial"},
    ),
    "picture": ("deblurring", {"observed": PICTURE, "blur": BLUR, "borders": "periodic"}),
    "srgb": (
        "deblurring",
        {"observed": PICTURE, "blur": BLUR, "borders": "periodic", "encoding": "srgb", "positive": True},
    ),
    "intensities": ("phase_retrieval", {"size": 10, "ratio": 5}),
    "scan": ("ptychography", {"size": 24, "frame_size": 16}),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_start_at_the_answer_ends_at_once(name):
    dataset, parameters = PROBLEMS[name]
    fit = solve(dataset, **parameters)
    again = solve(dataset, x0=(given := fit.x.copy()), **parameters)
    assert isinstance(again, Fit) and again.status == "converged" and list(again.trace["iteration"]) == [0]
    assert_allclose(again.x, fit.x, atol=1e-12)
    assert_allclose(again.unknowns, fit.unknowns, atol=1e-6)
    assert not np.shares_memory(again.x, given)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_rough_start_is_used_and_leads_to_the_same_accuracy(name):
    dataset, parameters = PROBLEMS[name]
    fit = solve(dataset, **parameters)
    again = solve(dataset, x0=fit.x * (1 + 0.003 * np.random.default_rng(1).normal(size=fit.x.shape)), **parameters)
    assert again.status == "converged" and again.reg == fit.reg
    assert 0 < again.trace["stationarity"].iloc[0] < 0.9 and snr_db(again.x, fit.x) > 40


def test_an_earlier_fit_also_brings_the_scene_beyond_the_frame():
    given = {"observed": PICTURE, "blur": BLUR}
    fit = solve("deblurring", **given)
    assert list(solve("deblurring", x0=fit, **given).trace["iteration"]) == [0]
    from_picture = solve("deblurring", x0=fit.x, **given)
    assert from_picture.status == "converged" and snr_db(from_picture.x, fit.x) > 40


@pytest.mark.parametrize(
    ("x0", "message"),
    [
        (np.ones((10, 9)), r"x0 has shape \(10, 9\), but the solution has shape \(10, 10\)"),
        (np.full((10, 10), np.nan), "x0: NaN"),
        (np.ones((10, 10), complex), "x0: holds complex"),
        (np.zeros((10, 10)), "x0 is all zeros"),
    ],
)
def test_a_bad_start_is_named(x0, message):
    with pytest.raises(ValueError, match=message):
        solve("phase_retrieval", size=10, x0=x0)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "choice", "delay", "is_shown"),
    [
        (Terminal, None, 0, True),
        (Terminal, False, 0, False),
        (Terminal, None, 600, False),
        (io.StringIO, None, 0, False),
        (io.StringIO, True, 0, True),
    ],
)
def test_the_bar_shows_only_in_a_long_call_that_someone_watches(monkeypatch, stream, choice, delay, is_shown):
    class Slow:
        def __call__(self, x):
            return 0.0

        def prox(self, v, weight):
            time.sleep(0.01)
            return v

    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(progress, "_DELAY", delay)
    monkeypatch.setattr(progress, "_REFRESH", 0.01)
    solve("simulated", "PGM", taps=4, penalty=Slow(), progress=choice, max_passes=60)
    assert ("Solving" in sys.stderr.getvalue()) == bool(sys.stderr.getvalue()) == is_shown
