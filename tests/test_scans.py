"""Scans as beamlines record them: noisy, in any unit, and with the usual flaws."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmark_utils.data.scans import simulate_scan
from benchmark_utils.errors import BadInput
from benchmark_utils.operators.scan import Ptychography
from benchmark_utils.penalties.catalogue import PENALTIES
from deconv_phase import solve
from scripts.default_weight import scans
from scripts.default_weight.case import errors
from tests.helpers import load, pose, run

_, POSITIONS, PROBE, TRUTH = simulate_scan(44, 16, 1, np.random.default_rng(1))
ROWS, COLUMNS = np.indices(TRUTH.shape)
GAP = np.zeros(PROBE.shape, bool)
GAP[0] = GAP[:, -1] = GAP[5, 9] = True


def record(photons, truth=TRUTH, probe=PROBE, positions=POSITIONS, noisy=True):
    """The dataset's parameters, with centred frames."""
    waves = np.fft.fft2([probe * truth[i : i + 16, j : j + 16] for i, j in positions], norm="ortho")
    frames = photons * np.abs(np.fft.fftshift(waves, axes=(1, 2))) ** 2
    return {
        "frames": np.random.default_rng(2).poisson(frames) if noisy else frames,
        "positions": positions,
        "probe": probe,
    }


def error(given, truth=TRUTH, **more):
    fit = solve("ptychography", **given | more, max_passes=200)
    return scans.lit_error(truth, Ptychography(PROBE, POSITIONS, truth.shape))(fit.x)


@pytest.mark.parametrize(
    ("kind", "mark"),
    [
        *((kind, np.iinfo(kind).max) for kind in ("u1", "i2", "u2", ">u2", "i4", "u4", "i8", "u8")),
        ("u4", 2**32 - 2),
        ("i2", -2),
        ("i4", -1),
        ("i4", 2**16 - 1),
        ("f4", 2**32 - 1),
        ("f8", -1),
    ],
)
def test_a_detectors_gaps_are_unmeasured(kind, mark):
    given = record(1.2e3 if kind == "u1" else 1e5)
    frames = given["frames"].astype(kind)
    frames[:, GAP] = mark
    assert error(given, frames=frames) < 1.2 * error(given)


def test_saturated_pixels_are_unmeasured():
    given = record(6e5)
    assert 0 < (given["frames"] > 2**16).any(axis=(1, 2)).mean() < 0.5
    assert error(given, frames=given["frames"].clip(0, 2**16 - 1).astype("u2")) < 1.2 * error(given)


@pytest.mark.parametrize(
    "factors",
    [{12: 0, 55: 0, 44: 100}, {0: 100, 1: 30, 99: 1e-3}, dict.fromkeys(range(33, 61), 0)],
    ids=["scattered", "at the rim", "a lost beam"],
)
def test_misexposed_frames_are_left_out(factors):
    given = record(1e5)
    frames = np.where(GAP, -1, given["frames"])
    for index, factor in factors.items():
        frames[index] = factor * given["frames"][index]
    weights = np.broadcast_to(~GAP, frames.shape).copy()
    weights[list(factors)] = False
    assert error(given, frames=frames) < min(0.1, 1.2 * error(given, weights=weights))
    assert ", ".join(map(str, sorted(factors))) in load("ptychography", **given | {"frames": frames})["context"].title


def test_a_scan_of_empty_frames_is_named():
    given = record(1e5)
    given["frames"][np.arange(len(POSITIONS)) != 45] = 0
    with pytest.raises(BadInput, match="empty but for 45"):
        solve("ptychography", **given)


@pytest.mark.parametrize("transmission", [0, 0.03, 0.3])
@pytest.mark.parametrize(
    "is_covered",
    [COLUMNS > 22, ROWS + COLUMNS > 30, np.hypot(ROWS - 22, COLUMNS - 22) < 11, np.hypot(ROWS - 20, COLUMNS - 25) > 3],
    ids=["edge", "all but a corner", "disc", "pinhole"],
)
def test_frames_that_the_object_dims_are_kept(is_covered, transmission):
    given = record(1e5, np.where(is_covered, transmission, 1) * TRUTH)
    assert len(pose("ptychography", **given, calibrate=0).design.corners) == len(POSITIONS)


@pytest.mark.parametrize("photons", [3e3, 1e6])
@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
@pytest.mark.parametrize("order", [1, -1])
def test_wrong_axes_are_named_with_their_remedy(order, signs, photons):
    given = record(photons) | {"positions": POSITIONS[:, ::order] * signs}
    if (order, signs) == (1, (1, 1)):
        assert error(given) < 0.1
        return
    with pytest.raises(BadInput, match="swapped" if order < 0 else "reversed") as refusal:
        solve("ptychography", **given)
    assert_allclose(eval(re.search("Give (.*), as rows", refusal.value.message)[1], given), POSITIONS)


def test_a_probe_with_no_defocus_cannot_tell_both_axes_reversed():
    given = record(1e5, probe=np.abs(PROBE))
    with pytest.raises(BadInput, match=r"one axis reversed.*fits as well"):
        solve("ptychography", **given | {"positions": POSITIONS * [1, -1]})
    fit = solve("ptychography", **given | {"positions": -POSITIONS}, max_passes=200)
    assert scans.lit_error(TRUTH, Ptychography(PROBE, POSITIONS, TRUTH.shape))(fit.x[::-1, ::-1].conj()) < 0.1


@pytest.mark.parametrize("photons", [100, 1e6])
@pytest.mark.parametrize("truth", [TRUTH, np.ones((44, 44))], ids=["object", "empty"])
def test_a_poor_probe_is_not_blamed_on_the_positions(truth, photons):
    ramp = np.exp(0.4j * np.arange(16))
    for probe in (abs(PROBE), abs(PROBE) > 0.05, np.roll(PROBE, 2, 0), PROBE * ramp, PROBE**2):
        assert pose("ptychography", **record(photons, truth) | {"probe": probe}, calibrate=0).reg > 0


@pytest.mark.parametrize("span", [0.02, 2, 6])
def test_positions_in_microns_are_named(span):
    with pytest.raises(BadInput, match="microns"):
        solve("ptychography", **record(1e5) | {"positions": 100 + POSITIONS * span / 28})


@pytest.mark.parametrize("bad", [0, -1, 10**6, np.nan])
def test_a_detectors_mask_is_named(bad):
    given = record(1e5)
    given["frames"] = np.where(GAP, bad, given["frames"])
    for mask in (GAP, np.broadcast_to(256 * GAP, given["frames"].shape)):
        with pytest.raises(BadInput, match=r"weights keeps only 32 .* as mask"):
            solve("ptychography", **given, weights=mask)
    assert error(given, weights=GAP == 0) < 0.04


def test_weights_may_keep_few_pixels():
    given, middle = record(1e5), np.pad(np.ones((9, 9)), (4, 3))
    assert error(given, weights=middle) < 0.2
    assert error(given, weights=np.random.default_rng(0).random(given["frames"].shape) < 0.25) < 0.1


def test_wrong_axes_stop_a_run_before_any_solver(tmp_path, capsys):
    np.savez(tmp_path / "a.npz", **record(1e5) | {"positions": POSITIONS[:, ::-1]})
    names = ",".join(f"{key}='{tmp_path}/a.npz::{key}'" for key in ("frames", "positions", "probe"))
    with pytest.raises(BadInput, match=r"a.npz::positions: .* swapped"):
        run("-d", "deblurring[size=12]", "-d", f"ptychography[{names}]", "-s", "APGM")
    assert "APGM" not in capsys.readouterr().out


@pytest.mark.parametrize("penalty", PENALTIES)
def test_the_default_weight_suits_every_penalty_in_any_unit(penalty):
    given = record(3e3) | {"penalty": penalty, "calibrate": 0}
    fit = solve("ptychography", **given, max_passes=60)
    for change, factor in (({"frames": 1e-6 * given["frames"]}, 1e-6), ({"weights": np.full((16, 16), 50)}, 50)):
        scaled = solve("ptychography", **given | change, max_passes=60)
        assert scaled.reg == pytest.approx(factor * fit.reg, rel=1e-3)
        assert_allclose(scaled.x[8:-8, 8:-8], fit.x[8:-8, 8:-8], atol=5e-3)
    assert pose("ptychography", **given).reg == fit.reg
    assert error(given) < 1.12 * min(error(given, reg=factor * fit.reg) for factor in (0.1, 0.3, 3))


def test_the_default_weight_follows_noise_that_is_not_of_counts():
    given = record(1e8, noisy=False)
    given["frames"] *= np.random.default_rng(0).gamma(10, 0.1, given["frames"].shape)
    assert error(given) < 0.8 * error(given, reg=pose("ptychography", **record(1e8)).reg)


@pytest.mark.parametrize("penalty", ["tv_iso", "l2"])
def test_clean_frames_stay_exact(penalty):
    fit = solve("ptychography", **record(1, noisy=False), penalty=penalty, calibrate=0, max_passes=1000)
    assert scans.lit_error(TRUTH, Ptychography(PROBE, POSITIONS, TRUTH.shape))(fit.x) < 2e-3


def test_a_case_of_the_sweep():
    found, least, _ = errors(list(scans.cases())[12])
    assert found < 1.12 * least
