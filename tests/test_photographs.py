"""Deblurring real pictures: the default weight, sRGB, and flawed blurs."""

import struct

import numpy as np
import PIL.Image
import PIL.ImageCms
import PIL.PngImagePlugin
import pytest
import scipy.ndimage
import scipy.signal
import skimage
from numpy.testing import assert_allclose

from benchmark_utils.data.images import says_srgb, sized_image
from deconv_phase import solve
from scripts.default_weight import pictures
from tests.helpers import load, pose, run, snr_db

X = skimage.data.camera()[100:228, 200:328] / 255


def bell(side, width):
    profile = scipy.signal.windows.gaussian(side, width)
    return np.outer(profile, profile) / profile.sum() ** 2


K = bell(15, 1.5)
Y = scipy.ndimage.convolve(X, K)
NOISY = (Y + 0.01 * np.random.default_rng(0).normal(size=Y.shape))[:48, :64]
PENALTIES = ("l2", "l1", "elastic_net", "l1_l2", "tv", "tv_iso", "huber_tv")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_picture(levels):
    return PIL.Image.fromarray(skimage.util.img_as_ubyte(levels.clip(0, 1)))


def restored(**given):
    return solve("deblurring", **{"max_passes": 900} | given)


def reg_for(observed, blur=K, **given):
    return pose("deblurring", observed=observed, blur=blur, **given).reg


def shortfall(truth, **given):
    """How many decibels the default is under the best of the weights around it."""
    fit = restored(**given)
    others = [snr_db(restored(**given, reg=factor * fit.reg).x, truth) for factor in (0.1, 0.3, 0.55, 1.8, 3, 10)]
    return max(others) - snr_db(fit.x, truth)


def test_the_default_weight_follows_strong_noise(rng):
    blur = np.eye(9) / 9
    assert shortfall(X, observed=scipy.ndimage.convolve(X, blur) + 0.1 * rng.normal(size=X.shape), blur=blur) < 1


def test_the_default_weight_follows_the_noise_of_a_jpeg():
    for quality in (95, 75, 30):
        as_picture(Y).save(f"{quality}.jpg", quality=quality)
    assert shortfall(X, observed="75.jpg", blur=K) < 1
    assert reg_for("95.jpg") < reg_for("75.jpg") < reg_for("30.jpg")


def test_the_default_weight_follows_the_noise_of_a_camera(rng):
    assert shortfall(X, observed=pictures.camera(np.dstack([Y] * 3), rng)[1], blur=K, colour="grey") < 1


def test_the_default_weight_denoises_a_picture_with_no_blur(rng):
    assert shortfall(X[:64], observed=X[:64] + 0.05 * rng.normal(size=(64, 128)), blur=[[1.0]]) < 1


def test_missing_pixels_are_not_noise(rng):
    observed, is_known = Y + 0.002 * rng.normal(size=Y.shape), rng.random(Y.shape) > 0.3
    is_known[20:50, 30:70] = False
    gappy = np.where(is_known, observed, np.nan)
    assert shortfall(X, observed=gappy, blur=K, weights=is_known) < 1
    hardly_counted = reg_for(np.where(is_known, observed, 9), weights=is_known + 1e-9)
    assert hardly_counted == pytest.approx(reg_for(gappy, weights=is_known))


def test_a_large_picture_is_measured_where_it_is_known():
    observed, is_known = np.zeros((2, 900, 1300))
    observed[-48:, -64:], is_known[-48:, -64:] = NOISY, 1
    assert 0.2 < reg_for(observed, weights=is_known) / reg_for(NOISY) < 5


@pytest.mark.parametrize("penalty", ["l2", "elastic_net", "tv", "huber_tv"])
def test_the_default_weight_suits_other_penalties(rng, penalty):
    truth = sized_image("camera", 64)
    observed = scipy.ndimage.convolve(truth, K, mode="wrap") + 0.02 * rng.normal(size=truth.shape)
    # The l1 part suits no photograph, so a little of it is enough.
    given = {"penalty": penalty, "l1_ratio": 0.1, "borders": "periodic", "positive": penalty == "tv"}
    assert shortfall(truth, observed=observed, blur=K, **given) < 1


@pytest.mark.parametrize("penalty", ["l1", "l1_l2"])
def test_the_default_weight_finds_stars(rng, penalty):
    truth, blur = (rng.random((64, 64)) < 0.02) * rng.random((64, 64)), np.eye(7) / 7
    observed = scipy.ndimage.convolve(truth, blur, mode="wrap") + 0.005 * rng.normal(size=truth.shape)
    assert shortfall(truth, observed=observed, blur=blur, penalty=penalty, borders="periodic") < 2


@pytest.mark.parametrize("image", ["camera", "phantom"])
@pytest.mark.parametrize("blur", [np.ones((1, 1)), bell(3, 0.5)])
def test_clean_data_stay_exact(image, blur):
    truth = sized_image(image, 96)
    fit = restored(observed=scipy.ndimage.convolve(truth, blur, mode="wrap"), blur=blur, borders="periodic")
    assert fit.reg > 0 and snr_db(fit.x, truth) > 50


@pytest.mark.parametrize("blur", [K, np.eye(9) / 9, np.ones((5, 5)) / 25])
def test_clean_data_converge_under_a_light_weight(blur):
    fit = solve("deblurring", observed=scipy.signal.convolve2d(X, blur, "valid"), blur=blur)
    assert fit.status == "converged" and 0 < fit.reg < 1e-5


@pytest.mark.parametrize("penalty", ["tv_iso", "huber_tv"])
def test_a_pedestal_changes_only_the_pedestal(penalty):
    for observed in (Y[:48, :64], NOISY):
        low, high = (solve("deblurring", observed=observed + level, blur=K, penalty=penalty) for level in (0, 1000))
        assert high.reg == pytest.approx(low.reg, rel=1e-4)
        assert snr_db(high.x - 1000, low.x) > 40


@pytest.mark.parametrize(("penalty", "power"), [("l2", 0), ("l1", 1), ("l1_l2", 1), ("tv_iso", 1), ("huber_tv", 1)])
def test_units_change_only_units(rng, penalty, power):
    weights = rng.choice([0, 1, 2.0], NOISY.shape, p=[0.02, 0.49, 0.49])
    plain = pose("deblurring", observed=NOISY, blur=K, weights=weights, penalty=penalty)
    for unit, gain, scale in ((1e-9, 1, 1), (1e7, 300, 1e-4)):
        given = {"observed": unit * gain * NOISY, "blur": gain * K, "weights": scale * weights, "penalty": penalty}
        other = pose("deblurring", **given)
        assert other.reg == pytest.approx(plain.reg * unit**power * gain**2 * scale, rel=1e-3, abs=0)
        expected = plain.penalty.value(plain.x0) * unit ** (2 - power)
        assert other.penalty.value(other.x0) == pytest.approx(expected, rel=1e-3, abs=0)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2), (5, 3)])
def test_tiny_and_flat_pictures_get_a_weight(rng, shape):
    for observed in (np.zeros(shape), np.full(shape, 0.3), rng.random(shape)):
        for penalty in PENALTIES:
            assert 0 < reg_for(observed, penalty=penalty) < 100
    assert_allclose(restored(observed=np.full(shape, 0.3), blur=K).x, 0.3, rtol=1e-4)


def test_noise_on_a_flat_scene_is_removed(rng):
    assert restored(observed=0.5 + 0.05 * rng.normal(size=(48, 48)), blur=K).x.std() < 0.005


def test_a_simulation_follows_its_noise_alike_in_every_repetition():
    assert pose("deblurring", size=48).reg == pose("deblurring", size=48, snr_db=35, blur="motion").reg == 1e-3
    first, second = (pose("deblurring", repetition, size=64, snr_db=15) for repetition in (0, 1))
    assert first.reg == second.reg and not np.allclose(first.loss.targets, second.loss.targets)
    assert shortfall(sized_image("camera", 64), size=64, snr_db=15) < 1


def to_light(levels):
    return skimage.color.rgb2xyz(levels if levels.ndim == 3 else np.dstack([levels] * 3))[..., 1]


def to_levels(light):
    return skimage.color.xyz2rgb(light[..., None] * skimage.color.rgb2xyz(np.ones(3)))[..., 1]


SRGB = PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes()


def with_gamma(gamma):
    """A profile that is still named sRGB. Its three channels share one parametric curve."""
    start = SRGB.index(b"para") + 8
    return SRGB[:start] + struct.pack(">HHI", 0, 0, round(65536 * gamma)) + SRGB[start + 8 :]


def chunk(name, content):
    chunks = PIL.PngImagePlugin.PngInfo()
    chunks.add(name, content)
    return chunks


def exif(colour_space):
    tags = PIL.Image.Exif()
    tags[34665] = {40961: colour_space}
    return tags.tobytes()


@pytest.mark.parametrize(
    ("suffixes", "options", "expected"),
    [
        ("png jpg tif", {}, False),
        ("png jpg tif", {"icc_profile": SRGB}, True),
        ("png jpg tif", {"icc_profile": with_gamma(2.2)}, True),
        ("png jpg tif", {"icc_profile": with_gamma(1), "exif": exif(1)}, False),
        ("png jpg tif", {"icc_profile": b"damaged"}, False),
        ("png jpg tif", {"exif": exif(1)}, True),
        ("png jpg tif", {"exif": exif(65535)}, False),
        ("png", {"pnginfo": chunk(b"sRGB", b"\0")}, True),
        ("png", {"pnginfo": chunk(b"gAMA", struct.pack(">I", 45455))}, True),
        ("png", {"pnginfo": chunk(b"gAMA", struct.pack(">I", 100000))}, False),
    ],
)
def test_a_file_says_whether_it_is_srgb(suffixes, options, expected):
    for suffix in suffixes.split():
        for mode in ("L", "RGB"):
            as_picture(NOISY).convert(mode).save(name := f"{mode}.{suffix}", **options)
            assert says_srgb(name) is expected, name


@pytest.mark.parametrize(("blur", "psnr"), [(K, 29), (np.eye(5) / 5, 35)])
def test_an_srgb_photograph_is_deblurred_in_linear_light(blur, psnr):
    picture = as_picture(to_levels(scipy.ndimage.convolve(to_light(X), blur)))
    picture.save("a.png", pnginfo=chunk(b"sRGB", b"\0"))
    found, as_stored = (restored(observed="a.png", blur=blur, encoding=encoding).x for encoding in (None, "linear"))
    assert skimage.metrics.peak_signal_noise_ratio(X, found) > psnr
    assert snr_db(found, X) > snr_db(as_stored, X) + 5
    assert_allclose(restored(observed=np.asarray(picture), blur=blur, encoding="srgb").x, found)


def test_results_are_encoded_as_the_photograph_was():
    colours = skimage.data.astronaut()[100:132, 200:240]
    PIL.Image.fromarray(colours).save("a.png", icc_profile=SRGB)
    PIL.Image.fromarray(colours).save("truth.png")
    np.save("point.npy", [[1.0]])
    dataset = "deblurring[observed='a.png',truth='truth.png',blur='point.npy',reg=1e-4,colour=grey]"
    last, grey = run("-d", dataset, "-s", "ADMM", "--max-runs", 9).iloc[-1], to_levels(to_light(colours))
    record = last["final_results"]
    for key, tolerance in (("truth", 1e-3), ("observed", 1e-3), ("x", 0.01)):
        assert_allclose(record[key], grey, atol=tolerance)
    assert last["objective_snr_db"] == pytest.approx(snr_db(record["x"], record["truth"]))
    assert_allclose(load("deblurring", image="a.png", size=None, colour="grey")["truth"], grey.ravel(), atol=1e-3)


def test_a_blur_that_says_srgb_is_decoded():
    levels = to_levels(K / K.max())
    as_picture(levels).convert("RGB").save("blur.png", icc_profile=SRGB)
    assert_allclose(pose("deblurring", observed=NOISY, blur="blur.png").design.psf, K, atol=0.01 * K.max())
    as_stored = pose("deblurring", observed=NOISY, blur="blur.png", encoding="linear").design.psf
    assert_allclose(as_stored, levels / levels.sum(), atol=0.01 * K.max())


def test_levels_beyond_srgb_are_named():
    with pytest.raises(ValueError, match=r"white is 1.*encoding=linear"):
        solve("deblurring", observed=255 * NOISY, encoding="srgb")


SHAKES = [pictures.shake(np.random.default_rng(seed)) for seed in range(40)]
DISC = skimage.morphology.disk(4).astype(float)


@pytest.mark.parametrize(
    "blur",
    [K, bell(5, 1.5), bell(16, 2), DISC, np.pad(K, (57, 56)), np.pad(np.eye(9), 4), np.pad(SHAKES[0], 1)],
)
def test_a_blur_centred_at_a_corner_is_named(blur):
    with pytest.raises(ValueError, match=r"blur: .*centred at a corner.*fftshift"):
        solve("deblurring", observed=Y, blur=np.fft.ifftshift(blur))


def test_a_blur_padded_on_one_side_is_named():
    with pytest.raises(ValueError, match="57 pixels from the centre"):
        solve("deblurring", observed=Y, blur=np.pad(K, (0, 113)))


@pytest.mark.parametrize("read_noise", [0, 3, 20])
@pytest.mark.parametrize("blur", [K, np.pad(K, 25), np.pad(DISC, 3), np.eye(9), SHAKES[0]])
def test_a_dark_level_is_named(rng, blur, read_noise):
    counts = 3000 * blur / blur.max() + 100 + read_noise * rng.normal(size=blur.shape)
    with pytest.raises(ValueError, match=r"blur: .*dark level. Subtract"):
        solve("deblurring", observed=Y, blur=counts.astype("uint16"))


def test_unusual_blurs_are_used_as_given(rng):
    radius = np.hypot(*np.mgrid[-15:16, -15:16])
    blurs = [np.ones(shape) for shape in ((9, 9), (1, 30), (2, 2))] + [bell(9, width) for width in (0.5, 2, 5, 30)]
    blurs += [DISC, DISC[1:-1, 1:-1], 1.0 * (abs(radius - 14) < 1.5), np.eye(9), np.diag([5.0, 3, 1, 1, 1, 3, 5])]
    blurs += [bell(31, 1) + bell(31, width) for width in (6, 12, 25)] + [1 / (1 + radius**2), np.sinc(radius / 3) ** 2]
    blurs += [np.array([[1.0, 0, 0, 0, 0, 0.5]]), np.pad(K, (0, 12)), np.exp(-np.arange(20.0)[None] / 3)]
    blurs += [*SHAKES, *rng.random((20, 7, 7)) ** 3, 1 + 0.01 * rng.normal(size=(9, 9))]
    blurs += [K + 1e-4 * rng.normal(size=K.shape), np.pad(np.ones((9, 9)), 1), np.pad(K + 0.002, 1)]
    for blur in blurs:
        assert_allclose(pose("deblurring", observed=NOISY, blur=blur, reg=1).design.psf, blur)
