"""What the report says of a fit: its kernel, its score, and the best of several weights."""

import math

import numpy as np
import pytest

from benchmark_utils.report.drawings import draw_all, of_the_fit, plots_of
from benchmark_utils.report.figures import save_figure
from benchmark_utils.report.fits import verdicts
from tests.helpers import BENCHMARK
from tests.made_up import PATH, fit, kernel, table, weights

PLOTS = plots_of(BENCHMARK)
SHORT = kernel(1, 1, 8)


def drawn(*fits, kind="kernels"):
    return PLOTS[kind].draw(table(*fits), problem="signals")


@pytest.mark.parametrize(
    ("record", "label", "lags"),
    [({}, "lag (samples)", [0, 1, 2, 3]), ({"rate": 100, "shift": 1}, "lag (s)", [-0.01, 0, 0.01, 0.02])],
)
def test_a_few_channels_share_one_axis_of_lags(record, label, lags):
    x = kernel(1, 3, 4)
    plot = drawn(fit(x, **record))
    assert (plot["xlabel"], plot["title"].splitlines()[0]) == (label, "Learnt kernels")
    assert [(t["label"], t["x"], t["y"]) for t in plot["data"]] == [
        (f"channel {c}", lags, list(x[0, c])) for c in range(3)
    ]
    assert len({trace["color"] for trace in plot["data"]}) == 3


@pytest.mark.parametrize(
    ("shape", "peak", "title", "row"),
    [
        ((64, 16, 52), (41, 3, 50), "output 41", 3),
        ((64, 1, 52), (41, 0, 7), "PAMO", 41),
        ((1, 8, 16000), (0, 6, 7001), "PAMO", 6),
        ((100, 300, 5), (99, 123, 4), "output 99", 123),
    ],
)
def test_a_heat_map_of_any_size_shows_a_lone_peak_where_it_is(shape, peak, title, row):
    x = kernel(*shape)
    x[peak] = -5
    plot = drawn(fit(x, rate=200, shift=2))
    figure = save_figure(plot)
    *maps, bar = figure.axes
    assert bar.get_xlim() == (-5, 5) and figure.get_figheight() < 7
    assert sum(axes.images[0].get_array().size for axes in maps) < 160_000
    (image,) = next(axes for axes in maps if axes.get_title() == title).images
    (left, right, bottom, top), z = image.get_extent(), image.get_array()
    ((up, across),) = np.argwhere(z == -5)
    lags, rows = np.linspace(left, right, z.shape[1] + 1), np.linspace(bottom, top, len(z) + 1)
    assert lags[across] < (peak[2] - 2) / 200 < lags[across + 1] and rows[up] < row < rows[up + 1]
    assert ("64 strongest of 100" in plot["note"]) == (shape[0] == 100)


@pytest.mark.parametrize(("kind", "shape"), [("kernels", (1, 1, 16001)), ("reconstructions", (16001,))])
def test_a_long_curve_keeps_its_peaks(kind, shape):
    x = np.zeros(shape)
    x[..., [7001, 7002, 16000]] = 1, -2, 3
    trace, truth = drawn(fit(x, truth=x), kind=kind)["data"]
    assert (truth["label"], truth["y"]) == ("truth", trace["y"])
    assert len(trace["x"]) <= 4096
    assert {lag: y for lag, y in zip(trace["x"], trace["y"], strict=True) if y} == {7001: 1, 7002: -2, 16000: 3}


@pytest.mark.parametrize(("outputs", "shown"), [(1, ["a and b", "c"]), (7, [f"output {i}" for i in range(7)])])
def test_kernels_that_coincide_are_drawn_once_and_others_are_drawn_or_named(outputs, shown):
    x = kernel(outputs, 5, 6)
    plot = drawn(fit(x, solver="a"), fit(x + 1e-4, solver="b"), fit(x + 0.5, solver="c"))
    assert [item["label"] for item in plot["data"]] == shown
    assert ("different: c" in plot["note"]) == (outputs == 7)


def test_benchopts_site_gets_a_picture_of_a_heat_map():
    (plot,) = PLOTS["kernels"]._get_all_plots(fit(kernel(1, 8, 9), scores={"score": 0.5}))[0].values()
    assert plot["type"] == "image" and "score 50%" in plot["title"] and np.ptp(plot["data"][0]["image"]) == 1


@pytest.mark.parametrize(
    ("scores", "record", "said"),
    [
        ({"score": 0.0002}, {"rate": 1000}, "0% of the data. The response may lie outside its lags, 0 to 0.007 s"),
        ({"score": 0.2, "test_score": -0.3}, {}, "0% of the held-out samples"),
        ({"score": 0.05}, {"path": {"reg": [1, 0.1], "test_score": [-0.001, -0.1]}}, "0% of the samples that cross"),
        ({"score": 0.03}, {}, ""),
        ({"score": 0.5}, {"path": PATH}, ""),
        ({}, {}, ""),
    ],
)
def test_only_a_kernel_that_explains_nothing_is_said_to(scores, record, said):
    warning = drawn(fit(SHORT, scores=scores, **record))["warning"]
    assert said in warning and bool(warning) == bool(said)


def test_the_path_marks_the_chosen_weight_and_is_not_flattened():
    plot = drawn(fit(SHORT, path=PATH, reg=10.0), kind="cross_validation")
    line, mark, below = plot["data"]
    assert (mark["label"], mark["x"], mark["y"], plot["scale"]) == ("chosen: reg=10", [10], [0.2], "semilog-x")
    assert sorted({*line["x"], *below["x"]}) == sorted(PATH["reg"]) and max(line["y"]) == 0.4
    assert np.ptp(save_figure(plot).axes[0].get_ylim()) < 0.8


def opening(df):
    (verdict,) = verdicts(df)
    plots = {kind: PLOTS[kind] for kind in ("kernels", "reconstructions", "validation", "cross_validation")}
    return f"{verdict.heading}. {verdict.text}", [drawing.kind for drawing in of_the_fit(verdict, draw_all(plots, df))]


def test_the_held_out_score_decides_before_the_snr():
    scores = {0.01: (math.nan, 9), 0.1: (0.5, 10), 1.0: (0.4, 30)}
    fits = [fit(SHORT, dataset={"reg": reg}, scores={"test_score": a, "snr_db": b}) for reg, (a, b) in scores.items()]
    text, kinds = opening(table(*fits))
    assert text.startswith("The best fit: reg=0.1,") and "tried" not in text and kinds == ["kernels", "validation"]
    text, _ = opening(table(*fits).drop(columns="objective_test_score"))
    assert text.startswith("The best fit: reg=1,") and "No heavier one was tried" in text
    assert opening(weights(np.eye(3), "snr_db", {0.1: 20, 1.0: 10}))[1] == ["reconstructions", "validation"]


@pytest.mark.parametrize(("x", "remedy"), [(SHORT, "holdout=0.2, or use reg=None"), (np.eye(3), "Give a truth")])
def test_the_fitted_data_choose_no_weight(x, remedy):
    text, kinds = opening(weights(x, "score", {0.1: 0.9, 1.0: 0.5}))
    assert "cannot tell" in text and remedy in text and not kinds


def test_a_cross_validated_weight_is_the_best_of_those_that_have_no_score():
    chosen = fit(SHORT, dataset={"reg": None}, scores={"score": 0.6}, path=PATH, reg=1.0)
    text, kinds = opening(table(weights(SHORT, "score", {0.1: 0.9}), chosen))
    assert text.startswith("The best fit: reg=1,") and kinds == ["kernels", "cross_validation"]


def test_a_run_that_holds_more_than_sweeps_of_reg_stays_a_race():
    sweep = weights(SHORT, "test_score", {0.1: 0.9, 1.0: 0.5})
    grid = [fit(SHORT, dataset={"reg": reg, "taps": taps}) for reg in (0.1, 1.0) for taps in (8, 9)]
    assert not any(map(verdicts, [fit(SHORT), table(sweep, fit(SHORT, "other")), table(*grid)]))
    assert len(verdicts(table(sweep, *(fit(SHORT, "other", dataset={"reg": reg}) for reg in (1, 2))))) == 2
