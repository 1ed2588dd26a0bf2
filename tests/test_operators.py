import numba
import numpy as np
import pytest
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from benchmark_utils.compiler.threads import threads
from benchmark_utils.data.synthesis import predict
from benchmark_utils.losses import Intensity, Squared
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.convolution.direct import DirectConvolution
from benchmark_utils.operators.convolution.numpy_form import lag_matrix
from benchmark_utils.operators.convolution.overlap_save import OverlapSave
from benchmark_utils.operators.matrix import Matrix
from benchmark_utils.operators.matrix.narrow import NarrowDense
from benchmark_utils.operators.matrix.stored import StoredMatrix
from benchmark_utils.operators.scan.diffraction import CodedDiffraction
from tests.helpers import as_matrix, lagged, pose


def both_paths(signals, outputs, taps, shift, spare):
    geometry = signals, outputs, taps, shift, signals.shape[2]
    return DirectConvolution(*geometry), OverlapSave(*geometry, taps + spare)


def designs(rng):
    return [
        Convolution(rng.normal(size=(2, 3, 37)), 5, 37, outputs=2, shift=2, intercept=True),
        Convolution(rng.normal(size=(3, 5, 700)), 40, 700),
        Convolution(rng.normal(size=(2, 1, 900)), 70, 900, outputs=3, shift=-4),
        Matrix(rng.normal(size=(1, 21, 12)), (3, 4)),
        Matrix(rng.normal(size=(2, 19, 7)), (7,)),
        Blur(rng.random((3, 4)), (9, 7)),
        CodedDiffraction(rng.normal(size=(3, 5, 6)) + 1j * rng.normal(size=(3, 5, 6))),
    ]


@given(*(st.integers(1, most) for most in (3, 6, 70, 4, 40)), st.integers(-45, 80), st.integers(0, 50))
def test_convolution_matches_its_definition(count, channels, samples, outputs, taps, shift, spare):
    rng = np.random.default_rng(samples)
    signals, w = rng.normal(size=(count, channels, samples)), rng.normal(size=(outputs, channels * taps))
    matrix, r = lagged(signals, taps, shift), rng.normal(size=(outputs, count * samples))
    for operator in both_paths(signals, outputs, taps, shift, spare):
        z = np.empty_like(r)
        operator.forward(w.ravel(), z)
        assert_allclose(z, w @ matrix.T, atol=1e-11)
        assert_allclose(operator.adjoint(r), (r @ matrix).ravel(), atol=1e-11)
    assert_array_equal(lag_matrix(Convolution(signals, taps, samples, outputs, shift)), matrix)


def test_an_impulse_gives_the_taps_and_they_are_learnt_back():
    impulse, taps = np.eye(1, 9, 2)[None], np.array([1.0, 2, 3, 4])
    for operator in both_paths(impulse, 1, 4, 0, 4):
        z = np.empty((1, 9))
        operator.forward(taps, z)
        assert_allclose(z[0], [0, 0, 1, 2, 3, 4, 0, 0, 0], atol=1e-14)
        assert_allclose(operator.adjoint(z), taps)


def test_long_signals_split_over_parts(rng):
    signals, w = rng.normal(size=(3, 2, 70_001)), rng.normal(size=(2, 19))
    expected = np.concatenate([sum(np.convolve(signal[d], w[d])[:70_001] for d in range(2)) for signal in signals])
    for operator in both_paths(signals, 1, 19, 0, 237):
        z, r = np.empty((1, expected.size)), rng.normal(size=(1, expected.size))
        operator.forward(w.ravel(), z)
        assert_allclose(z[0], expected, atol=1e-11)
        assert_allclose(operator.adjoint(r) @ w.ravel(), r[0] @ expected)


@pytest.mark.parametrize("index", range(7))
def test_adjoints_blocks_and_the_numpy_forms_agree(rng, index):
    design = designs(rng)[index]
    x, r, matrix = rng.normal(size=design.unknowns), rng.normal(size=design.output_shape), as_matrix(design)
    assert_allclose(design.prepare().adjoint(r), r.ravel() @ matrix, atol=1e-10)

    z = predict(design, x)
    parts = [design.block(k, 3, z) for k in range(3)] if design.has_blocks else [(design, z)]
    assert sum(targets.size for _, targets in parts) == z.size
    for part, targets in parts:
        assert_allclose(predict(part, x), targets, atol=1e-10)
    pulled = sum(part.prepare().adjoint(np.ascontiguousarray(targets)) for part, targets in parts)
    assert_allclose(pulled, z.ravel() @ matrix, atol=1e-8)

    forward, adjoint = design.in_numpy(np.float64)
    is_complex = isinstance(design, CodedDiffraction)
    assert_allclose(forward(x), [z[0] + 1j * z[1]] if is_complex else z, atol=1e-10)
    assert_allclose(adjoint(r[0] + 1j * r[1] if is_complex else r), r.ravel() @ matrix, atol=1e-10)


@pytest.mark.parametrize("shape", [(8, 11), (260, 301)])
def test_blur_and_diffraction_match_scipy(rng, shape):
    image, psf, masks = rng.random(shape), rng.random((5, 3)), np.exp(1j * rng.normal(size=(2, *shape)))
    blurred = predict(Blur(psf, shape), image).reshape(shape)
    assert_allclose(blurred, scipy.ndimage.convolve(image, psf, mode="wrap"))
    z = predict(CodedDiffraction(masks), image)
    assert_allclose(z[0] + 1j * z[1], np.fft.fft2(masks * image, norm="ortho").ravel(), atol=1e-12)


@pytest.mark.parametrize("shape", [(1, 1), (1, 37), (33, 1), (17, 16), (131, 90), (260, 301)])
@pytest.mark.parametrize("scale", [1e-20, 1.0, 1e20])
def test_diffraction_gradients_are_rough_only_after_a_long_step_within_range(rng, shape, scale):
    image, masks = scale * rng.random(shape), np.exp(1j * rng.normal(size=(3, *shape)))
    intensities, field = scale**2 * rng.random(masks.shape), np.fft.fft2(masks * image, norm="ortho")
    excess = abs(field) ** 2 - intensities
    wanted = (masks.conj() * np.fft.ifft2(2 * excess * field, norm="ortho")).real.sum(axis=0).ravel()
    loss, room = Intensity(intensities.ravel()), np.empty((2, 2, masks.size))
    operator = CodedDiffraction(masks).route(loss, None, True, 0).operator
    errors = []
    for _ in range(2):
        cost, gradient = operator.pull_back(loss, image.ravel(), *room)
        errors.append(np.linalg.norm(gradient - wanted) / np.linalg.norm(wanted))
    assert (1e-10 < errors[0] < 1e-5) if scale == 1 else errors[0] < 1e-13
    assert errors[1] < 1e-13 and cost == pytest.approx(0.5 * np.sum(excess**2), rel=1e-12, abs=0)


@pytest.mark.parametrize("scale", [1e-20, 1.0, 1e20])
def test_narrow_gradients_sharpen_as_the_steps_shrink(rng, scale):
    design, x = Matrix(rng.normal(size=(2, 403, 211)), (211,)), scale * rng.normal(size=211)
    loss, exact, narrow = Intensity(scale**2 * rng.random(403)), design.prepare(), design.prepare(narrow=True)
    assert isinstance(narrow, NarrowDense)
    z, slope, errors = np.empty((2, 403)), np.empty((2, 403)), []
    for step in 10.0 ** -np.arange(0, 12):
        x = x + step * scale * rng.normal(size=211)
        wanted = exact.pull_back(loss, x, z, slope)[1]
        errors.append(np.linalg.norm(narrow.pull_back(loss, x, z, slope)[1] - wanted) / np.linalg.norm(wanted))
    assert 1e-7 < errors[0] < 1e-4
    assert np.all(np.array(errors) < 0.1 * 10.0 ** -np.arange(0, 12))


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("simulated", {"n_samples": 60_000, "taps": 90}),
        ("phase_retrieval", {"size": 30}),
        ("simulated", {"loss": "squared", "n_samples": 60_000, "n_outputs": 9, "taps": 90}),
        ("deblurring", {"size": 300}),
        ("ptychography", {"size": 200, "calibrate": 0}),
    ],
)
def test_the_thread_count_changes_no_bit(rng, name, parameters):
    problem, results = pose(name, **parameters), []
    if numba.config.NUMBA_NUM_THREADS < 2:
        pytest.skip("needs two cores")
    x = rng.normal(size=problem.x0.size)
    for count in (1, 2):
        with threads(count):
            f = problem.prepare(horizon=100)
            results.append([*f.data_term(x), f.prox(x, 0.3, x)])
    for one, many in zip(*results, strict=True):
        assert_array_equal(one, many)


@given(st.integers(1, 2), st.integers(1, 30), st.integers(1, 100))
def test_a_packed_matrix_of_any_shape_keeps_four_digits(planes, rows, columns):
    rng = np.random.default_rng(rows)
    matrix, x, y = rng.normal(size=(planes, rows, columns)), rng.normal(size=columns), rng.normal(size=(planes, rows))
    z, slope = np.empty((2, planes, rows))
    gradient = NarrowDense(StoredMatrix(matrix)).pull_back(Squared(y), x, z, slope)[1]
    assert_allclose(z, matrix @ x, atol=1e-4 * np.linalg.norm(x) * abs(matrix).max())
    assert_allclose(gradient, np.tensordot(slope, matrix), atol=1e-4 * np.linalg.norm(slope) * abs(matrix).max())
