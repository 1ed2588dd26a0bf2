"""What the report makes of a solution's axes: volumes, colours, and files that name none."""

import re

import matplotlib.image
import numpy as np
import PIL.Image
import pytest
import tifffile
from benchopt.results import save_results
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from benchmark_utils.data.stacks import read_stack
from benchmark_utils.report import site
from benchmark_utils.report.drawings import draw_all, plots_of
from benchmark_utils.report.races import races_of
from benchmark_utils.report.results import read
from tests.helpers import BENCHMARK
from tests.made_up import OLD_FILE, fit, table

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


@pytest.mark.parametrize(("shape", "spacings"), [((5, 4, 3), (0.3, 0.0645, 0.0645)), ((4, 3), (0.0645, 0.0645))])
def test_a_stack_or_plane_is_read_back_with_its_lengths_only_if_they_are_real(exported, rng, shape, spacings):
    x = rng.random(shape)
    stack = read_stack(exported(fit(x, axes=axes(*spacings), unit="µm")) / "signals-restored.tif", "observed")
    assert_array_equal(stack.values, x.astype(np.float32), strict=True)
    assert stack[1:] == pytest.approx((0.0645, 0.3 if x.ndim == 3 else None))


def test_spacings_with_no_unit_are_not_saved_as_lengths(exported):
    file = exported(fit(np.ones((2, 5, 5)), axes=axes(3, 1, 1))) / "signals-restored.tif"
    assert read_stack(file, "observed")[1:] == (None, None)


def cell(shape):
    """A dim block on a dark ground, with one very bright voxel, and a hazy view of it over a background."""
    x = np.zeros(shape)
    x[tuple(slice(side // 4, side // 2) for side in shape)] = 100
    observed = 20 + ndimage.gaussian_filter(x, 2) / 5
    x[(-3,) * len(shape)] = 5000
    return x, observed


@pytest.mark.parametrize("shape", [(32, 64, 64), (64, 64)])
def test_fluorescence_can_be_read_in_every_panel(shape):
    x, observed = cell(shape)
    df = fit(x, observed=observed, axes=axes(*[0.5] * len(shape)), unit="µm")
    plot = PLOTS["reconstructions"].draw(df, problem="signals")
    assert [card["label"] for card in plot["data"]] == ["observed", "PAMO"]
    for card in plot["data"]:
        inside = 24 * (8 if len(shape) == 3 else 4)
        assert card["image"][inside, inside].min() > 0.9 and card["image"][0, 0].max() < 0.05
    assert "32 × 32\u00a0µm" in plot["note"] and re.search("observed 20 to (39.*|40); PAMO 0 to 100", plot["note"])


def test_a_stack_on_a_dark_ground_is_shown_by_its_maxima(rng):
    x, observed = cell((32, 64, 64))
    observed = rng.poisson(observed).astype(float)
    observed[0, 0, 0] = np.nan
    front, brightest = cards(fit(x, observed=observed, axes=axes(1, 1, 1)))["observed"], np.nanmax(observed, axis=0)
    front = front[:512:8, :512:8, 0]
    unclipped = (front > 0) & (front < 1)
    assert unclipped.mean() > 0.9 and np.corrcoef(front[unclipped], brightest[unclipped])[0, 1] > 0.9999


def test_a_bright_voxel_does_not_hide_how_two_stacks_differ():
    x, _ = cell((32, 64, 64))
    other = x.copy()
    other[20:, 40:50, :20] = 50
    runs = [fit(found, solver=name, axes=axes(1, 1, 1)) for name, found in {"A": x, "B": 1.001 * x, "C": other}.items()]
    assert list(cards(table(*runs))) == ["A and B", "C"]


def test_a_photograph_keeps_its_levels_and_its_size_in_the_png(exported, rng):
    observed = rng.integers(60, 200, (520, 30, 3), np.uint8)
    x, expected = observed / 255, observed.copy()
    x[0, 0], expected[0, 0] = (-0.4, 2.5, np.nan), (0, 255, 0)
    df = fit(x, observed=observed / 255, axes=axes(1, 1, "channel"))
    assert_allclose(cards(df)["PAMO"], expected[::2, ::2] / 255)
    folder = exported(df)
    with PIL.Image.open(folder / "signals-restored.png") as picture:
        assert_array_equal(picture, expected)
    page = (folder.parents[1] / "index.html").read_text()
    assert all(f'href="summary/r/signals-restored.{suffix}"' in page for suffix in ("png", "tif"))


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
