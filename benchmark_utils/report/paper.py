"""`python -m benchmark_utils.report.paper` writes a paper's figure and table for each problem."""

from pathlib import Path

import click
import pandas as pd

from benchmark_utils.adapter.names import as_typed, file_name
from benchmark_utils.compiler.jit import ROOT
from benchmark_utils.errors import BadInput
from benchmark_utils.report.curves import curve_axes, metric_traces
from benchmark_utils.report.entries import Entry
from benchmark_utils.report.figures import COLUMN_WIDTH, save_figure
from benchmark_utils.report.fits import write_scores
from benchmark_utils.report.kernels import kernel_plot
from benchmark_utils.report.metrics import metrics_in
from benchmark_utils.report.plot import method_style
from benchmark_utils.report.races import Race, races_of
from benchmark_utils.report.results import COSTS, read
from benchmark_utils.report.site import latest_results
from benchmark_utils.report.standings import as_table, ending_row, method_cell, ranked_rows
from benchmark_utils.report.summary import save_table


def _names(item: Race | Entry) -> set[str]:
    names = (item.name, item.dataset, item.stem) if isinstance(item, Race) else (item.name, item.method)
    return {as_typed(name).casefold() for name in names}


def _is_chosen(item: Race | Entry, choices: tuple[str, ...]) -> bool:
    return not choices or any(choice.casefold() in _names(item) for choice in choices)


def _require(kind: str, choices: tuple[str, ...], known: set[str], offered: list[str]) -> None:
    if unknown := [choice for choice in choices if choice.casefold() not in known]:
        raise BadInput(f"These results have no {kind} {unknown[0]}. They have: {', '.join(dict.fromkeys(offered))}.")


def _write(df: pd.DataFrame, race: Race, metric: str, cost: str, folder: Path, width: float) -> Path | None:
    grids = list(race.grids(cost).values())
    blind = [entry for entry in race.blind if entry.counts(cost)]
    traces = [
        trace | ({} if entry in blind or entry.failure else method_style(df, entry.method))
        for entry in [*race.best(cost), *blind]
        for trace in metric_traces(race, [entry], metric, cost)
    ]
    if not traces:
        return None
    stem = f"{race.stem}-{file_name(metric, cost)}"
    folder.mkdir(parents=True, exist_ok=True)
    save_figure(
        {"type": "scatter", "data": traces} | curve_axes(race, metric, cost), folder / f"{stem}.pdf", width=width
    )
    if metric == race.metric:
        rows = ranked_rows(race, grids, cost)
    else:
        grids += [[entry] for entry in blind]
        rows = [{"solver": method_cell(grid)} | ending_row(race, grid[0], [metric]) for grid in grids]
    save_table(as_table(rows), folder, stem)
    return folder / stem


def _write_kernel(race: Race, file: Path, width: float) -> None:
    if race.layout == "kernel" and (plot := kernel_plot(race)):
        save_figure(plot | {"title": write_scores(race)}, file, width=width, has_title=True)
        click.echo(f"Wrote {file}")


@click.command()
@click.argument("results", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dataset", "-d", "datasets", multiple=True, help="A dataset, or one of its problems. Default: all")
@click.option("--solver", "-s", "solvers", multiple=True, help="A solver, or one of its settings. Default: all")
@click.option("--metric", help="Default: the one that ranks the problem")
@click.option("--cost", default="time", type=click.Choice(list(COSTS)), show_default=True)
@click.option("--width", default=COLUMN_WIDTH, type=click.FloatRange(2, 20), show_default=True, help="In inches")
@click.option(
    "--output", default=ROOT / "outputs/paper", type=click.Path(file_okay=False, path_type=Path), show_default=True
)
def main(
    results: Path | None,
    datasets: tuple[str, ...],
    solvers: tuple[str, ...],
    metric: str | None,
    cost: str,
    width: float,
    output: Path,
) -> None:
    """Write a figure and a table of the chosen solvers, each at its best setting. RESULTS defaults to the latest."""
    df = read(results or latest_results(ROOT / "outputs")[0])
    races = list(races_of(df).values())
    _require("dataset", datasets, set().union(*map(_names, races)), [race.stem for race in races])
    races = [race for race in races if _is_chosen(race, datasets)]
    entries = [entry for race in races for entry in race.entries]
    _require("solver", solvers, set().union(*map(_names, entries)), [entry.method for entry in entries])
    if metric and metric not in metrics_in(df):
        raise BadInput(f"These results have no metric {metric}. They have: {', '.join(metrics_in(df))}.")
    written = []
    for whole in races:
        if names := [entry.name for entry in whole.entries if _is_chosen(entry, solvers)]:
            race = Race(whole.name, whole.rows[whole.rows["solver_name"].isin(names)], frozenset(df["solver_name"]))
            race.stem, race.heading = whole.stem, whole.heading
            if stem := _write(df, race, metric or race.metric, cost, output, width):
                written.append(stem)
                click.echo(f"Wrote {stem}.pdf, .tex and .csv")
                _write_kernel(race, output / f"{race.stem}-kernels.pdf", width)
    if not written:
        raise BadInput(f"None of these solvers has a curve of {metric or 'its accuracy'} against {cost}.")


if __name__ == "__main__":
    main()
