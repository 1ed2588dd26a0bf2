"""What the report makes of a solution's axes: volumes, colours, and files that name none."""

import matplotlib.image
import numpy as np
import pytest
import tifffile
from benchopt.results import save_results
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from benchmark_utils.report import site
from benchmark_utils.report.drawings import draw_all, plots_of
from benchmark_utils.report.races import races_of
from benchmark_utils.report.results import read
from tests.helpers import BENCHMARK
from tests.made_up import OLD_FILE, fit

PLOTS = {kind: plots_of(BENCHMARK)[kind] for kind in ("reconstructions", "phases", "kernels")}


def axes(*given):
    """A number is the spacing of an axis in space, and a word is the kind of another."""
    return [{"kind": a, "spacing": 1.0} if isinstance(a, str) else {"kind": "space", "spacing": a} for a in given]


def cards(df, kind="reconstructions"):
    return {card["label"]: card["image"] for card in PLOTS[kind].plot(df, problem="signals")}


@pytest.fixture
def exported(tmp_path, monkeypatch):
    monkeypatch.setattr(site, "plots_of", lambda _: PLOTS)

    def export(df):
        site.write_site(BENCHMARK, [save_results(df, tmp_path / "r.parquet")], tmp_path / "html")
        return tmp_path / "html/summary/r"

    return export


def test_a_file_of_the_first_release_is_given_its_axes():
    found = {race.record["x"].ndim: (race.layout, race.record["axes"]) for race in races_of(read(OLD_FILE)).values()}
    assert found == {3: ("kernel", axes("channel", "channel", "tap")), 2: ("image", axes(1, 1))}


@pytest.mark.parametrize(
    ("kind", "background", "inside", "level"),
    [
        ("reconstructions", 0, 1, 1),
        ("reconstructions", 0, -1, 0),
        ("reconstructions", 5, 4, 0),
        ("reconstructions", 0, 1j, 1),
        ("phases", 1, 1j, 1),
        ("phases", 1, -1j, 0),
    ],
)
def test_a_cube_of_flat_voxels_is_a_square_at_its_place_in_each_view(kind, background, inside, level, rng):
    truth = np.full((8, 24, 32), background + 0 * inside)
    truth[1:3, 16:20, 4:8] = inside
    x = (truth + 0.01 * rng.normal(size=truth.shape)) * (np.exp(2j) if np.iscomplexobj(truth) else 1)
    shown = cards(fit(x, truth=truth, axes=axes(1, 0.5, 0.5)), kind)
    assert list(shown) == ["truth", "PAMO"]
    for card in shown.values():
        squares, _ = ndimage.label((np.abs(card - level) < 0.1).all(axis=2))
        views = [(down.start, down.stop, to.start, to.stop) for down, to in ndimage.find_objects(squares)]
        # A unit of length is 32 pixels. The second view starts at row 390, and the third at column 518.
        assert views == [(256, 320, 64, 128), (256, 320, 550, 614), (422, 486, 64, 128)]


def test_an_empty_voxel_has_no_phase():
    x = np.zeros((3, 3, 3)) * np.exp(1j * np.arange(27).reshape(3, 3, 3))
    x[1, 1, 1] = 1
    assert not cards(fit(x, axes=axes(1, 1, 1)), "phases")["PAMO"][:512, :512].any()


def test_a_picture_of_tall_pixels_is_drawn_at_its_true_shape():
    assert cards(fit(np.eye(4), axes=axes(2, 1)))["PAMO"].shape == (512, 256)


def test_a_volume_is_saved_as_a_stack_with_its_spacing(exported, rng):
    x = rng.normal(size=(5, 4, 3))
    with tifffile.TiffFile(exported(fit(x, axes=axes(2.5, 0.5, 0.25))) / "signals-restored.tif") as file:
        assert_array_equal(file.asarray(), x.astype(np.float32))
        assert (file.imagej_metadata["slices"], file.imagej_metadata["spacing"]) == (5, 2.5)
        assert file.pages[0].resolution == (4, 2)


def test_a_colour_picture_is_shown_and_saved_in_colour(exported, rng):
    x = rng.random((5, 6, 3))
    x[0, 0] = 0, 1, 0
    df = fit(200 * x, observed=200 * x[::-1], axes=axes(1, 1, "channel"))
    assert_allclose([card[::50, ::50] for card in cards(df).values()], [x[::-1], x])
    folder = exported(df)
    assert_allclose(matplotlib.image.imread(folder / "signals-restored.png")[..., :3], x, atol=1 / 255)
    with tifffile.TiffFile(folder / "signals-restored.tif") as file:
        assert file.series[0].axes == "CYX"
        assert_allclose(file.asarray(), 200 * x.transpose(2, 0, 1), rtol=1e-6)


@pytest.mark.parametrize("given", [(1, "channel"), (1, 1, "channel"), ("channel", 1, 1), (1, 1, 1, 1), ("tap",)])
def test_any_other_axes_give_a_curve_of_the_entries(given, rng):
    x = rng.random((2,) * len(given))
    (drawing,) = draw_all(PLOTS, fit(x, truth=x, axes=axes(*given)))
    assert [trace["y"] for trace in drawing.plot["data"]] == [x.ravel().tolist()] * 2
