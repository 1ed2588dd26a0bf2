"""Computed and measured point spread functions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from benchmark_utils.data.psfs import measured_psf, widefield
from benchmark_utils.errors import BadInput

FRAME = (64, 128, 128)
OIL = {"na": 1.4, "wavelength": 0.52, "index": 1.515, "pixel": 0.065, "z_step": 0.2, "frame": FRAME}


def offsets(side, step):
    return step * (np.arange(side) - side // 2)


def bell(shape, peak, width=1.5):
    squares = sum((places - at) ** 2 for places, at in zip(np.indices(shape), peak, strict=True))
    return np.exp(-squares / (2 * width**2))


def assert_centred(psf):
    assert np.unravel_index(psf.argmax(), psf.shape) == tuple(side // 2 for side in psf.shape)
    assert psf.dtype == np.float64 and psf.min() >= 0 and psf.sum() == pytest.approx(1)


@pytest.mark.parametrize("pixel", [0.03, 0.15, 0.6, 2])
def test_the_plane_in_focus_is_the_airy_pattern_summed_over_each_pixel(pixel):
    psf, fine = widefield(0.8, 0.5, 1.0, pixel, None, (20, 30)), 60
    down, across = (
        (offsets(side, pixel)[:, None] + (offsets(fine, 1) + 0.5) * pixel / fine).ravel() for side in psf.shape
    )
    v = 2 * np.pi * 0.8 / 0.5 * np.hypot(down[:, None], across)
    airy = ((special.j1(v) / v) ** 2).reshape(len(psf), fine, -1, fine).sum(axis=(1, 3))
    assert_allclose(psf, airy / airy.sum(), atol=1e-3 * psf.max(), rtol=0)


def test_at_low_aperture_the_axis_follows_a_squared_sinc():
    psf = widefield(0.1, 0.5, 1.33, 0.05, 20, (41, 3, 3))
    assert_allclose(psf[:, 1, 1] / psf.max(), np.sinc(0.1**2 * offsets(41, 20) / (2 * 1.33 * 0.5)) ** 2, atol=3e-3)


def test_far_from_focus_it_matches_the_transform_of_a_pupil_too_wide_to_wrap():
    psf = widefield(**OIL | {"frame": (41, 21, 21)})
    k = np.fft.fftfreq(1024, 0.065)
    squares = k[:, None] ** 2 + k**2
    pixel_response = np.outer(np.sinc(0.065 * k), np.sinc(0.065 * k))
    planes = []
    for z in (0, 1, 4):
        pupil = (squares <= (1.4 / 0.52) ** 2) * np.exp(2j * np.pi * z * np.sqrt(abs((1.515 / 0.52) ** 2 - squares)))
        image = np.fft.ifft2(np.fft.fft2(abs(np.fft.ifft2(pupil)) ** 2) * pixel_response).real
        planes.append(np.fft.fftshift(image)[502:523, 502:523])
    for found, plane in zip(psf[[20, 25, 0]] / psf.max(), planes / planes[0].max(), strict=True):
        assert_allclose(found, plane, atol=0.04 * plane.max())


@pytest.mark.parametrize(
    ("changes", "shape"),
    [
        ({}, (41, 65, 65)),
        ({"frame": (8, 21, 300)}, (9, 21, 65)),
        ({"frame": (1, 1, 4)}, (1, 1, 5)),
        ({"frame": (99, 99)}, (57, 57)),
        ({"pixel": 1, "z_step": 2}, (7, 35, 35)),
    ],
)
def test_the_extent_follows_the_optics_and_the_frame(changes, shape):
    psf = widefield(**OIL | changes)
    assert psf.shape == shape
    assert_centred(psf)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"index": 1.4}, "below index"),
        ({"wavelength": 520}, "520 nm is 0.52"),
        ({"wavelength": 5.2e-7}, "too small"),
        ({"pixel": 65}, "pixel=65.*µm"),
        ({"z_step": 200}, "z_step=200.*µm"),
        ({"z_step": None}, "needs z_step"),
    ],
)
def test_impossible_optics_are_refused(changes, message):
    with pytest.raises(BadInput, match=message):
        widefield(**OIL | changes)


@pytest.mark.parametrize("frame", [FRAME, (41, 9, 9), (9, 15, 15), (5, 65, 65), (3, 3, 3), (33, 33)])
@pytest.mark.parametrize("pixel", [0.03, 0.065, 0.3])
def test_a_computed_psf_at_any_scale_is_used_as_it_is(frame, pixel):
    psf = widefield(**OIL | {"frame": frame, "pixel": pixel})
    assert_allclose(measured_psf(1e5 * psf, frame, "blur"), psf)


def test_rings_are_taken_neither_for_a_dark_level_nor_for_wrapping():
    for psf in (widefield(0.3, 0.52, 1, 0.65, 1, (7, 9, 9)), widefield(0.3, 0.52, 1, 0.3, 1, FRAME)[1:, 2:]):
        assert_centred(measured_psf(psf, FRAME, "blur"))


@pytest.mark.parametrize("margins", [((0, 9), (4, 0), (1, 1)), 3, ((60, 0), (0, 0), (0, 1))])
def test_borders_of_zeros_are_trimmed_wherever_they_leave_the_peak(margins):
    for shape in ((7, 9, 9), (8, 8, 10)):
        counts = (1 + 6e4 * bell(shape, np.floor_divide(shape, 2))).astype(np.uint16)
        assert_allclose(measured_psf(np.pad(counts, margins), FRAME, "blur"), counts / counts.sum())


def test_a_peak_off_the_centre_is_moved_there_and_loses_no_light():
    given = bell((11, 15, 15), (3, 9, 7))
    assert_allclose(measured_psf(given, FRAME, "blur"), np.pad(given, ((4, 0), (0, 3), (0, 0))) / given.sum())


@pytest.mark.parametrize("place", [(1, 2, 12), (5, 7, 10), (0, 0, 0)])
@pytest.mark.parametrize("height", [1.1, 5, 50])
def test_a_hot_voxel_is_not_the_peak(place, height):
    given = bell((11, 15, 15), (5, 7, 7))
    given[place] = height
    assert_allclose(measured_psf(given, FRAME, "blur"), given / given.sum())


def test_ties_are_centred_on_their_middle():
    even = bell((8, 8, 8), (3.5, 3.5, 3.5))
    assert_allclose(measured_psf(even, FRAME, "blur"), even / even.sum())
    assert_allclose(measured_psf(np.pad(np.ones((5, 7)), (0, 3)), FRAME[1:], "blur"), np.full((5, 7), 1 / 35))
    assert measured_psf(np.pad([[[7]]], (1, 4)), FRAME, "blur").tolist() == [[[1]]]


def test_noise_below_zero_is_dropped(rng):
    given = 1000 * bell((11, 15, 15), (5, 7, 7)) + rng.normal(0, 3, (11, 15, 15))
    assert_allclose(measured_psf(given, FRAME, "blur"), given.clip(0) / given.clip(0).sum())


def test_what_is_not_the_image_of_a_point_is_refused(rng):
    psf = widefield(**OIL | {"frame": (21, 41, 41)})
    psf = 3000 * psf / psf.max()
    for given, message in [
        (psf[10], "has 2 axes.*data have 3"),
        (0 * psf, "all zeros"),
        (-psf, "largely negative"),
        (psf - 100, "largely negative"),
        (psf - np.roll(psf, 4, 1) / 2, "largely negative"),
        (psf + 100, "dark level"),
        (rng.poisson(psf + 100), "dark level"),
        *((np.fft.ifftshift(psf, axes), "wraps around") for axes in (None, (1, 2), 0)),
    ]:
        with pytest.raises(BadInput, match=f"bead.tif: .*{message}"):
            measured_psf(given, FRAME, "bead.tif")
