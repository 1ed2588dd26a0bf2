"""CXI files as beamlines write them. The frames come from diffraction integrals in metres, not from our geometry."""

import functools

import h5py
import numpy as np
import pytest
import scipy.constants
import scipy.interpolate
from numpy.testing import assert_allclose

from benchmark_utils.data.images import sized_image
from benchmark_utils.errors import BadInput
from deconv_phase import solve
from tests.helpers import load, pose

DETECTOR, SOURCE = "entry_1/instrument_1/detector_1/", "entry_1/instrument_1/source_1/"
TRANSLATION = "entry_1/sample_1/geometry_1/translation"
WAVELENGTH, DISTANCE, PIXEL, FOCUS = 1e-10, 2.0, 1e-4, 0.008
USUAL = PIXEL * np.array([[0, -1, 0], [-1, 0, 0]])
ENERGY = scipy.constants.h * scipy.constants.c / WAVELENGTH
_RNG, _GRID = np.random.default_rng(0), np.linspace(-1, 1, 64)
STAGE = np.stack(np.meshgrid(*[np.linspace(-0.4, 0.4, 8)] * 2), axis=2).reshape(-1, 2) + _RNG.normal(0, 0.015, (64, 2))


def sample(points):
    """Its transmission at (x, y), in units of half its width."""
    phase = scipy.interpolate.RectBivariateSpline(
        _GRID, _GRID, scipy.ndimage.gaussian_filter(sized_image("camera", 64), 1)
    )
    return np.exp(1.5j * phase.ev(*np.moveaxis(points.clip(-1, 1), -1, 0)))


def across(shape, basis):
    """The (x, y) of each of a detector's pixels, from its middle."""
    return (np.moveaxis(np.indices(shape), 0, -1) - np.floor_divide(shape, 2)) @ basis[:, :2]


@functools.cache
def far_field(shape=(32, 32), angle=0):
    """Fraunhofer's integral on a fine grid, for a detector that is turned about the beam by `angle`."""
    basis = USUAL @ [[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]]
    window, half = WAVELENGTH * DISTANCE / PIXEL, 2.2e-6
    points = across((48, 48), window / 48 * np.eye(2, 3)).reshape(-1, 2)
    beam = np.exp((-4 + 9j) * np.sum((2 * points / window) ** 2, axis=1))
    waves = np.array([beam * sample(points / half - place) for place in STAGE])
    fields = waves @ np.exp(-2j * np.pi * points @ across(shape, basis).reshape(-1, 2).T / (WAVELENGTH * DISTANCE))
    return np.random.default_rng(1).poisson(3 * abs(fields) ** 2).reshape(-1, *shape), half * STAGE, basis


@functools.cache
def near_field():
    """Fresnel's integral of a spherical wave, along x and then y."""
    magnification, half = 1 + DISTANCE / FOCUS, 14e-6
    line, pixels = np.linspace(-8e-6, 8e-6, 400), (np.arange(40) - 20) * -PIXEL
    phases = np.pi / WAVELENGTH * (line**2 / FOCUS + np.subtract.outer(pixels, line) ** 2 / DISTANCE)
    kernel = np.exp(1j * phases - (line * magnification / (13 * PIXEL)) ** 6)
    points = np.stack(np.meshgrid(line, line), axis=2)
    frames = np.array([abs(kernel @ sample(points / half - place) @ kernel.T) ** 2 for place in STAGE])
    return np.random.default_rng(1).poisson(1e4 * frames / frames.max()), half * STAGE, USUAL


@pytest.fixture
def write(tmp_path):
    def write(scan=None, units=(), **changes):
        """A change is named by the last part of a path, and None leaves it out."""
        frames, places, basis = scan or far_field()
        parts = {
            "data": frames,
            "distance": DISTANCE,
            "basis_vectors": basis.T,
            "mask": np.zeros(frames.shape[1:], "u4"),
        }
        parts |= {"x_pixel_size": PIXEL, "y_pixel_size": PIXEL, "energy": ENERGY}
        parts |= {"translation": np.pad(places, [(0, 0), (0, 1)])} | changes
        with h5py.File(tmp_path / "scan.cxi", "w") as file:
            for name, values in parts.items():
                path = (
                    TRANSLATION
                    if name == "translation"
                    else SOURCE + name
                    if name in ("energy", "wavelength")
                    else DETECTOR + name
                )
                if values is not None:
                    file[path] = values
                    file[path].attrs.update({"units": units[name]} if name in units else {})
        return tmp_path / "scan.cxi"

    return write


def noise_in(frames):
    return 0.25 * np.count_nonzero(frames) / frames.sum()


@pytest.mark.parametrize(("shape", "angle"), [((32, 32), 0), ((24, 36), 0), ((32, 32), 2.0)])
def test_a_far_field_file_alone_is_fitted_to_its_noise(write, shape, angle):
    scan = far_field(shape, angle)
    fit = solve("ptychography", scan=write(scan), max_passes=400)
    assert fit.metrics["misfit"] < 2.5 * noise_in(scan[0])
    # The object is the sample, the right way round and with the right sign of its phase.
    design = fit._problem.design
    steps = scan[2] / PIXEL * np.array(design.spacings)[:, None] * 1e-6
    points = (np.moveaxis(np.indices(fit.x.shape), 0, -1) + design.origin - np.floor_divide(shape, 2)) @ steps[:, :2]
    found, expected = design.comparable(fit.x.view(float).ravel(), sample(points / 2.2e-6).view(float).ravel())
    assert np.linalg.norm(found - expected) < 0.05 * np.linalg.norm(expected)


def test_a_near_field_file_needs_only_its_focus(write):
    file = write(near_field())
    fit = solve("ptychography", scan=file, propagation="near", focus=FOCUS, max_passes=400)
    assert fit.metrics["misfit"] < 2.5 * noise_in(near_field()[0])
    assert fit._problem.design.spacings == pytest.approx([1e6 * PIXEL / (1 + DISTANCE / FOCUS)] * 2)
    with pytest.raises(BadInput, match="near field: give propagation=near"):
        solve("ptychography", scan=file)


def test_a_beam_that_fills_the_detector_is_not_the_far_field():
    problem = pose("ptychography", propagation="near", calibrate=0, reg=0)
    with pytest.raises(BadInput, match="propagation=near"):
        solve("ptychography", frames=problem.loss.targets.reshape(-1, 32, 32) ** 2, positions=problem.design.corners)


PLACES = np.pad(far_field()[1], [(0, 0), (0, 1)])
QUICK = {
    "probe": np.exp((-4 + 9j) * np.sum(across((32, 32), np.eye(2, 3) / 16) ** 2, axis=2)),
    "calibrate": 0,
    "reg": 0,
}


@pytest.mark.parametrize(
    "changes",
    [
        {"basis_vectors": None},
        {"basis_vectors": None, "y_pixel_size": None},
        {"basis_vectors": USUAL, "x_pixel_size": None, "y_pixel_size": None},
        {"basis_vectors": np.broadcast_to(USUAL, (64, 2, 3))},
        {"basis_vectors": USUAL / PIXEL},
        {"energy": None, "wavelength": [WAVELENGTH]},
        {"energy": ENERGY / scipy.constants.eV / 1e3, "units": {"energy": np.bytes_("keV")}},
        {"energy": None, "wavelength": 1.0, "distance": 1e3 * DISTANCE, "units": {"wavelength": "Å", "distance": "mm"}},
        {"translation": 1e6 * PLACES.T, "units": {"translation": "microns"}},
        {"distance": None, "corner_position": [1e-3, 1e-3, DISTANCE]},
        {"mask": np.full((32, 32), 0x1000)},
        {"mask": None},
    ],
    ids=lambda changes: ",".join(changes),
)
def test_every_way_of_writing_a_geometry_gives_the_same_scan(write, changes):
    expected, found = (pose("ptychography", scan=write(**each), **QUICK) for each in ({}, changes))
    assert_allclose(found.design.corners, expected.design.corners, atol=1e-9)
    assert found.design.spacings == pytest.approx([1e6 * WAVELENGTH * DISTANCE / (32 * PIXEL)] * 2)
    assert found.weights is None


def test_parameters_override_the_file(write):
    expected = pose("ptychography", scan=write(), **QUICK).design
    file = write(distance=7.0, energy=None, basis_vectors=None, x_pixel_size=None, y_pixel_size=None)
    lengths = {"distance": DISTANCE, "wavelength": WAVELENGTH, "detector_pixel": PIXEL}
    assert_allclose(pose("ptychography", scan=file, **lengths, **QUICK).design.corners, expected.corners)
    data = load("ptychography", scan=file, positions=expected.corners, **QUICK)
    assert_allclose(data["problem"].design.corners, expected.corners)
    assert data["context"].unit == ""


def test_flagged_pixels_are_unmeasured(write):
    frames, flags = far_field()[0].copy(), np.zeros((32, 32), "u4")
    flags[15], flags[:, 3], flags[20, 20] = 0x1, 0x1004, 0x1000
    frames[:, 15], frames[:, :, 3] = 10**6, -7
    for given in ({"scan": write(data=frames, mask=flags)}, {"mask": flags}):
        given = {"scan": write(data=frames, mask=None)} | given if "mask" in given else given
        weights = pose("ptychography", **given, **QUICK).weights
        assert_allclose(np.fft.fftshift(weights.reshape(32, 32)), flags & 0xFFF == 0)
    assert solve("ptychography", scan=write(data=frames, mask=flags), max_passes=200).metrics["misfit"] < 1e-3


@pytest.mark.parametrize(
    ("changes", "parameters", "message"),
    [
        ({"distance": None}, {}, DETECTOR + "distance is missing. Add it, or give distance"),
        ({"energy": None}, {}, SOURCE + "wavelength is missing"),
        ({"translation": None}, {}, TRANSLATION + " is missing"),
        ({"data": None}, {}, DETECTOR + "data is missing"),
        ({"basis_vectors": None, "x_pixel_size": None, "y_pixel_size": None}, {}, "x_pixel_size is missing"),
        ({"energy": 12400.0}, {}, r"energy is 1.24e\+04 joules"),
        ({"units": {"distance": "furlong"}}, {}, "units 'furlong'"),
        ({"translation": PLACES[:-1]}, {}, "63 translations; the 64 frames"),
        ({"translation": 1e6 * PLACES}, {}, "do not overlap. Are the translations in metres"),
        ({"translation": 12 * PLACES}, {}, "do not overlap"),
        ({"translation": 6 * PLACES}, QUICK, "do not overlap"),
        ({"translation": 1e-3 * PLACES}, {}, "moves the sample by only"),
        ({"mask": np.ones((32, 32))}, {}, "zero for a good pixel"),
        ({"mask": np.zeros((31, 32))}, {}, r"mask has shape \(31, 32\)"),
        ({"data": far_field()[0] ** 3.0}, {"propagation": "near", "focus": FOCUS}, "propagation=far"),
        ({}, {"focus": FOCUS}, "goes with propagation=near"),
        ({}, {"modes": 2, "blind": False}, "modes makes the problem blind"),
    ],
)
def test_a_flaw_is_named(write, changes, parameters, message):
    with pytest.raises(BadInput, match=message):
        solve("ptychography", scan=write(**changes), **parameters)
