"""The numbers in the tables and plots, on results whose right answers are known."""

import itertools
import math

import matplotlib.colors
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark_utils.adapter.names import file_name, numbered
from benchmark_utils.report.colours import styles
from benchmark_utils.report.curves import band_outline
from benchmark_utils.report.drawings import plots_of
from benchmark_utils.report.races import races_of
from tests.helpers import BENCHMARK, SOLVERS
from tests.made_up import around, curve, everything, table

PLOTS = plots_of(BENCHMARK)
EVERYTHING = everything()


def rows_of(kind, df, **options):
    plot = PLOTS[kind].draw(df, **options)
    return [dict(zip(plot["columns"], map(str, row), strict=True)) for row in plot["data"]]


def column(name, df, cost="time", problem="p"):
    return [row[name] for row in rows_of("leaderboard", df, problem=problem, cost=cost)]


def winner(df):
    return rows_of("winners", df)[0]


def test_the_leaderboard_shows_medians_ranges_ratios_and_failures():
    df = table(
        curve("fast", [1, 2]),
        curve("fast", [3, 4], idx_rep=1),
        curve("sklearn", [12], [1e-9]),
        curve("slow", [5], [1e-3], status="budget"),
        curve("wild", [1], [math.nan], status="diverged"),
    )
    assert [list(row.values())[:5] for row in rows_of("leaderboard", df, problem="p", cost="time")] == [
        ["fast", "1", "2 s (1–3 s)", "3 s (2–4 s)", "1×"],
        ["sklearn", "2", "12 s", "12 s", "4×"],
        ["slow", "", "5 s", "not reached", ""],
        ["wild", "", "diverged", "diverged", ""],
    ]
    assert winner(df)["lead"] == winner(df)["lead on rivals"] == "4× (over sklearn)"


def test_overlapping_ranges_share_a_rank():
    df = table(curve("a", [1, [2, 3, 4]]), curve("b", [1, [3.9, 5, 6]]), curve("c", [1, [9, 10, 11]]))
    assert column("rank", df) == ["1, tied", "1, tied", "3"]
    assert (winner(df)["fastest"], winner(df)["how sure"]) == ("a and b (tied)", "tied (3 timings)")


def test_a_single_timing_is_no_median_and_separates_less():
    once = table(curve("a", [1, 10]), curve("b", [1, 13])).drop(columns=["timings", "disturbed"])
    assert winner(once)["how sure"] == "tied (timed once)"
    assert "median" not in PLOTS["leaderboard"].draw(once, problem="p", cost="time")["note"]
    assert winner(table(curve("a", [1, 10]), curve("b", [1, 30])))["how sure"] == "likely (timed once)"
    assert winner(table(curve("a", around(1, 10)), curve("b", around(1, 13))))["how sure"] == "clear (5 timings)"


def test_one_hiccup_or_a_disturbed_straggler_leaves_a_win_clear():
    hiccup = curve("a", [1, [2, 2, 2.1, 2.2, 50]])
    df = table(hiccup, curve("b", around(1, 10)), curve("c", around(1, 90), disturbed=True))
    assert (winner(df)["time"], winner(df)["how sure"]) == ("2.1 s (2–2.2 s)", "clear (5 timings)")


def test_doubt_does_not_chain_the_fastest_to_the_slowest():
    df = table(*(curve(f"s{index}", [0.1, time]) for index, time in enumerate((1, 1.4, 1.45, 1.55, 2.1, 2.9, 4))))
    assert list(races_of(df)["p"].ranks(1e-4).values()) == [1, 1, 1, 1, 5, 5, 7]


def test_a_disturbed_time_is_marked_and_does_not_lose():
    df = table(curve("a", around(1, 10)), curve("b", around(1, 20), disturbed=True))
    assert column("rank", df) == ["1, tied", "1, tied"]
    assert ["disturbed" in cell for cell in column("to 1e-4", df)] == [False, True]
    assert winner(df)["how sure"].startswith("disturbed")


@given(st.lists(st.lists(st.floats(0.1, 100), min_size=1, max_size=5), min_size=2, max_size=6))
def test_a_better_rank_needs_every_timing_but_a_hiccup_to_be_faster(timings):
    race = races_of(table(*(curve(f"s{i}", [taken], [1e-5]) for i, taken in enumerate(timings))))["p"]
    ranks = race.ranks(1e-4)
    assert min(ranks.values()) == 1
    for a, b in itertools.permutations(range(len(timings)), 2):
        assert ranks[f"s{a}"] >= ranks[f"s{b}"] or max(sorted(timings[a])[:4]) < min(timings[b])


@given(st.lists(st.tuples(st.floats(0.1, 100), st.floats(1e-9, 1)), min_size=1, max_size=8))
def test_a_looser_accuracy_never_costs_more_and_no_curve_runs_backwards(points):
    df = table(curve("a", *zip(*points, strict=True), p_obj_tol=1e-8))
    race = races_of(df)["p"]
    times = [race.spent(race.entries[0], level).median for level in race.levels]
    assert times == sorted(times)
    assert times[0] == min((time for time, error in points if error <= 1e-2), default=math.inf)
    (trace,) = PLOTS["convergence"].plot(df, problem="p", metric="suboptimality", cost="time")
    assert trace["x"] == sorted(trace["x"])


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([9, 2, 5], "a (best of 3: step=1)"),
        ([9, 5, 2], "a (best of 3: step=10; step on the edge of the grid)"),
    ],
)
def test_a_method_is_ranked_by_its_best_setting(times, expected):
    grid = [curve("a", [1, time], settings={"step": step}) for step, time in zip((0.1, 1, 10), times, strict=True)]
    df = table(*grid, curve("b", [1, 20]))
    assert (column("solver", df), column("rank", df)) == ([expected, "b"], ["1", "2"])
    assert winner(df)["lead"] == "10× (over b)"
    line, mark = PLOTS["tuning"].plot(df, problem="p", parameter="a step")
    assert (line["x"], line["y"], mark["y"]) == ([0.1, 1, 10], times, [2])
    assert ("edge" in mark["label"]) == ("edge" in expected)


def test_a_grid_that_reaches_nothing_shows_where_it_ended():
    df = table(*(curve("a", [1], [end], settings={"step": step}) for step, end in ((None, 0.3), (1, 0.1), (2, 0.2))))
    plot = PLOTS["tuning"].draw(df, problem="p", parameter="a step")
    assert (plot["xticks"], plot["data"][0]["y"]) == (["None", "1", "2"], [0.3, 0.1, 0.2])
    assert winner(df)["fastest"] == "none got there (a[step=1] came nearest)"


def test_sweeps_come_from_the_parameters_whatever_the_names_hold():
    df = table(
        *(
            curve("a", [0.5, taps * factor], dataset={"file": file, "taps": taps})
            for file, factor in (("x,taps=1].npy", 1), ("y", 3))
            for taps in (32, 2)
        )
    )
    (line,) = PLOTS["scaling"].plot(df, sweep="p, file=y: taps")
    assert (line["x"], line["y"]) == ([2, 32], [6, 96])
    assert len({race.stem for race in races_of(df).values()}) == 4


def test_the_best_reg_is_marked():
    line, mark = PLOTS["validation"].plot(EVERYTHING, sweep="signals: reg")
    assert (line["x"], line["y"]) == ([1e-3, 1e-2, 1e-1], [0.5, 0.7, -0.1])
    assert (mark["label"], mark["x"]) == ("best: reg=0.01", [0.01])


def test_a_reg_drawn_from_the_data_takes_its_place_in_a_sweep():
    scores = ((None, 0.5, 0.9), (0.1, 0.1, 0.2), (1.0, 1.0, 0.3))
    df = table(*(curve("a", [1, 2], dataset={"reg": r}, reg=used, objective_test_score=s) for r, used, s in scores))
    assert PLOTS["validation"].plot(df, sweep="p: reg")[1]["label"] == "best: reg=0.5"


def test_a_solver_that_ignores_the_penalty_is_compared_on_its_image():
    assert "RAAR" not in column("solver", EVERYTHING, problem="ptychography")
    assert rows_of("quality", EVERYTHING, problem="ptychography")[-1] == {
        "solver": "RAAR",
        "SNR": "10.5 dB",
        "penalty": "ignored",
        "ran for": "3 s",
    }
    unpenalised = table(curve("RAAR", [1, 2], ignores_penalty=True, reg=0.0))
    assert column("solver", unpenalised) == ["RAAR"]


@pytest.mark.parametrize(("end", "expected"), [(1e-5, "p (to excess 1e-4)"), (1e-3, "p (to excess 1e-2)")])
def test_excess_ranks_a_problem_as_far_as_the_runs_went(end, expected):
    record = {"ranked_by": "excess", "title": "p"}
    df = table(
        curve("a", [1, 9], [1e-9, 1e-10], record=record, objective_excess=(9, 1, end)),
        curve("b", [2, 3], [1e-1, 1e-10], record=record, objective_excess=(9, 1, 1e-5)),
    )
    assert (winner(df)["problem"], winner(df)["fastest"]) == (expected, "b")


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        (curve("a", [1], [math.nan], objective_suboptimality=math.nan), "the optimum is unknown"),
        (curve("a", [], [], objective_suboptimality=0.0), "the start is good enough"),
        (curve("a", [1], [math.nan], status="error"), "every solver failed"),
        (curve("RAF", [1], [0.5]), "ignore the penalty"),
    ],
)
def test_no_winner_is_named_without_a_race(run, reason):
    assert reason in winner(table(run))["fastest"]


def test_the_leaderboard_in_bits_holds_those_that_send_any():
    df = table(
        curve("silent", [1, 2]),
        curve("floats", [1, 2], objective_bits=(0, 1e6, 6.4e7)),
        curve("signs", [5, 9], objective_bits=(0, 1e3, 2e6)),
    )
    assert (column("solver", df, "bits"), column("to 1e-4", df, "bits")) == (["signs", "floats"], ["2 Mbit", "64 Mbit"])


def test_profiles_count_the_problems_solved_within_each_factor():
    df = table(
        *(curve("fast", [1, time], problem=problem) for problem, time in (("p", 2), ("q", 8), ("r", 3))),
        curve("slow", [1], [1e-3]),
        curve("slow", [1, 2], problem="q"),
    )
    traces = {t["label"]: dict(zip(t["x"], t["y"], strict=True)) for t in PLOTS["profiles"].plot(df, accuracy="1e-4")}
    assert (traces["fast (3)"][1], traces["fast (3)"][4]) == (2 / 3, 1)
    assert max(traces["slow (2)"].values()) == 0.5


def test_a_curve_is_the_median_inside_the_range_and_the_winner_comes_first():
    runs = [
        curve("z", [t, [2 * t, 3 * t, 4 * t]], [e, e / 100], idx_rep=t) for t, e in ((1, 1e-3), (2, 2e-3), (3, 9e-3))
    ]
    df = table(curve("a", [50, 60]), *runs)
    first, _ = PLOTS["convergence"].plot(df, problem="p", metric="suboptimality", cost="time")
    assert (first["label"], first["x"], first["y"]) == ("z", [2, 6], [2e-3, 2e-5])
    np.testing.assert_allclose(band_outline(first), [[1, 2, 12, 3], [1e-3, 1e-5, 9e-5, 9e-3]])


def test_shuffled_rows_repeats_from_the_cache_and_tails_invent_no_repetition():
    run, other_seed = curve("a", [1, 2]), curve("a", [3, 4], base_seed=1)
    tail = curve("a", [5, 6, 7], [1, 1, 1e-5], run_date="2024-01-01").iloc[3:]
    df = table(run, run.assign(run_date="2025-02-02"), other_seed, tail).sample(frac=1, random_state=0)
    assert [found["time"].tolist() for found in races_of(df)["p"].entries[0].curves] == [[0, 1, 2], [0, 3, 4]]


def test_amplitude_and_phase_do_not_depend_on_the_global_phase():
    x = np.array([[1, 2j], [3, 4 - 1j]])
    df = table(curve("a", [1, 2], record={"x": x * np.exp(2.5j), "truth": x}))
    for kind, order in (("reconstructions", [0, 1, 2, 3]), ("phases", [3, 0, 2, 1])):
        truth, found = (card["image"] for card in PLOTS[kind].plot(df, problem="p"))
        np.testing.assert_allclose(found, truth, atol=1e-12)
        assert np.all(np.diff(found[::150, ::150].ravel()[order]) >= 0) and np.ptp(found) == 1


def test_every_solver_has_its_own_colour():
    found = styles(frozenset([*SOLVERS, *(f"mine{number}" for number in range(8))]))
    colours = matplotlib.colors.to_rgba_array([style["color"] for style in found.values()])
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(colours, 2)) > 0.1
    assert found["AMO"] == styles(frozenset(["AMO"]))["AMO"]


@given(st.lists(st.text(max_size=300)))
def test_file_names_are_safe_and_distinct(texts):
    names = numbered(map(file_name, texts))
    assert len({name.casefold() for name in names}) == len(texts)
    assert not any(
        set(name) & set('/\\:*?"<>| \0') or name.startswith(".") or len(name.encode()) > 170 for name in names
    )
