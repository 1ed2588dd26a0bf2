"""Colour photographs, and ADMM's fused iteration on them and under weights."""

import numpy as np
import PIL.Image
import pytest
import scipy.signal
import skimage
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from benchmark_utils.errors import BadInput
from benchmark_utils.operators.blur import fused_admm
from deconv_phase import solve
from tests.helpers import final, optimum, pose, snr_db

SHAKE = np.eye(7) / 7
SCENE = skimage.data.astronaut()[40:180:2, 160:320:2] / 255
TRUTH = SCENE[3:-3, 3:-3]
PHOTO = scipy.signal.convolve(SCENE, SHAKE[..., None], "valid") + 0.02 * np.random.default_rng(0).normal(
    size=TRUTH.shape
)


def test_the_objective_has_one_length_for_all_colours(rng):
    problem = pose("deblurring", observed=PHOTO, blur=SHAKE, reg=0.1)
    x = rng.random(problem.design.shape)
    squares = sum(np.diff(x, axis=axis, append=x.take([-1], axis)) ** 2 for axis in (0, 1)).sum(axis=2)
    residual = scipy.signal.convolve(x, SHAKE[..., None], "same")[problem.design.frame] - PHOTO
    assert problem.prepare().value(x) == pytest.approx(0.5 * np.sum(residual**2) + 0.1 * np.sqrt(squares).sum())


def test_colour_beats_three_grey_fits_and_has_weaker_fringes():
    fit = solve("deblurring", observed=PHOTO, blur=SHAKE)
    apart = np.dstack([solve("deblurring", observed=PHOTO[..., c], blur=SHAKE).x for c in range(3)])
    assert fit.status == "converged" and snr_db(fit.x, TRUTH) > snr_db(apart, TRUTH) + 0.3
    assert np.diff(fit.x - TRUTH).std() < 0.9 * np.diff(apart - TRUTH).std()


@settings(max_examples=15)
@given(
    st.tuples(st.integers(2, 20), st.integers(2, 36), st.sampled_from([1, 3])),
    st.sampled_from(["tv", "tv_iso", "huber_tv"]),
    st.sampled_from(["open", "periodic", "weighted"]),
)
def test_admm_and_its_rival_reach_the_optimum(shape, penalty, borders):
    rng = np.random.default_rng(0)
    options = {"weights": 9 * rng.random(shape).squeeze() ** 2} if borders == "weighted" else {"borders": borders}
    picture, blur = rng.random(shape).squeeze(), rng.random((2, 3))
    problem = pose("deblurring", observed=picture, blur=blur, penalty=penalty, reg=0.1, **options)
    f = problem.prepare()
    assert fused_admm.applies_to(problem)
    for solver in ("ADMM", "numpy-admm[rho=10,mu=0.5]")[: 1 if penalty == "huber_tv" else 2]:
        assert f.value(final(solver, problem, 3000)) == pytest.approx(f.value(optimum(problem)), rel=1e-5)


@pytest.mark.parametrize("options", [{"positive": True}, {"penalty": "l1"}, {"borders": "periodic", "penalty": "l2"}])
def test_the_general_admm_takes_colour(options):
    problem = pose("deblurring", observed=PHOTO[:14, :12], blur=np.eye(3) / 3, reg=0.01, **options)
    f = problem.prepare()
    assert f.value(problem.feasible(final("ADMM", problem, 3000))) == pytest.approx(f.value(optimum(problem)), rel=1e-5)


def test_a_large_picture_stops_near_its_minimiser():
    large = {"image": "coffee", "size": 1100, "borders": "open", "blur": "motion"}
    fit, longer = solve("deblurring", **large), solve("deblurring", **large, tol=0, max_passes=300)
    assert (fit.status, longer.status) == ("converged", "max_passes")
    assert fit.metrics["value"] == pytest.approx(longer.metrics["value"], rel=1e-4)


def test_grey_is_asked_for_or_found(tmp_path):
    grey, options = skimage.color.rgb2gray(PHOTO), {"blur": SHAKE, "reg": 0.01}
    expected = solve("deblurring", observed=grey, **options).x
    assert_array_equal(solve("deblurring", observed=PHOTO, colour="grey", **options).x, expected)
    assert_allclose(solve("deblurring", observed=np.dstack([grey] * 3), **options).x, expected, atol=1e-4)
    PIL.Image.fromarray(skimage.data.camera()[:30, :40]).save(tmp_path / "grey.jpg")
    assert solve("deblurring", observed=tmp_path / "grey.jpg", **options).x.shape == (30, 40)
    with pytest.raises(BadInput, match="give colour=grey"):
        solve("deblurring", observed=PHOTO, truth=grey, **options)


def test_weights_are_for_each_pixel_or_for_each_colour():
    is_known = np.random.default_rng(1).random(PHOTO.shape) < 0.6
    for weights in (is_known[..., 0], is_known):
        gappy = np.where(np.atleast_3d(weights), PHOTO, np.nan)
        assert (
            snr_db(solve("deblurring", observed=gappy, blur=SHAKE, weights=weights).x, TRUTH) > snr_db(PHOTO, TRUTH) + 2
        )


def test_a_stack_is_sent_to_microscopy():
    with pytest.raises(BadInput, match="use microscopy"):
        solve("deblurring", observed=np.ones((5, 8, 9)))
