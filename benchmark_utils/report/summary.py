"""One result file's part of `index.html`, and the files that it links to."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
import yaml
from benchopt.benchmark import Benchmark

from benchmark_utils.adapter.names import as_typed
from benchmark_utils.report.drawings import Drawing, of_the_fit
from benchmark_utils.report.figures import save_figure
from benchmark_utils.report.fits import verdicts, write_scores
from benchmark_utils.report.latex import save_latex
from benchmark_utils.report.metrics import meanings_in
from benchmark_utils.report.pictures import as_png, cards_of
from benchmark_utils.report.provenance import describe_origin, run_configuration
from benchmark_utils.report.races import Race, races_of
from benchmark_utils.report.results import parameters
from benchmark_utils.report.solution_files import save_solution
from benchmark_utils.report.solutions import finishers
from benchmark_utils.report.style import write_settings
from benchmark_utils.report.tables import save_csv


@dataclasses.dataclass
class Section:
    """What the page says of one problem."""

    race: Race
    description: str
    settings: str
    drawings: list[Drawing]
    # The solver with the lowest objective, and the files that hold its solution.
    solver: str
    files: dict[str, str]

    @property
    def scores(self) -> str:
        return write_scores(self.race)


def save_table(plot: dict[str, Any], folder: Path, stem: str) -> None:
    save_csv(plot, folder / f"{stem}.csv")
    save_latex(plot, folder / f"{stem}.tex")


def _save(drawing: Drawing, folder: Path) -> None:
    plot, stem = drawing.plot, drawing.stem
    if plot["type"] == "table":
        save_table(plot, folder, stem)
    elif plot["type"] == "image":
        save_figure(plot, folder / f"{stem}.pdf")
        for number, (image, _) in enumerate(cards_of(plot), 1):
            (folder / f"{stem}.{number}.png").write_bytes(as_png(image))
    else:
        save_figure(plot, folder / f"{stem}.png", folder / f"{stem}.pdf")


def _section(benchmark: Benchmark, race: Race, drawings: list[Drawing], folder: Path) -> Section:
    settings = parameters(race.rows, "p_dataset_") | ({} if math.isnan(race.reg) else {"reg": race.reg})
    settings = {key: value for key, value in settings.items() if key not in race.record.get("unsaid", ())}
    settings |= parameters(race.rows, "p_obj_")
    own = [drawing for drawing in drawings if drawing.problem == race.name]
    best = next(iter(finishers(race.entries)), None)
    files = save_solution(race, best.record, folder) if best else {}
    docstrings = {kind.name: kind.__doc__ for kind in benchmark.get_datasets()}
    description = (docstrings.get(race.dataset) or "").partition("\n")[0]
    return Section(race, description, write_settings(settings), own, as_typed(best.name) if best else "", files)


def summarise(benchmark: Benchmark, df: pd.DataFrame, drawings: list[Drawing], folder: Path) -> dict[str, Any]:
    """Save the files in `folder`, and return what the template needs."""
    folder.mkdir(parents=True)
    shown, races = [drawing for drawing in drawings if drawing.in_summary], races_of(df).values()
    # Another process is worth starting for some dozens of figures.
    parallel = joblib.Parallel(min(joblib.cpu_count(), len(shown) // 30 + 1), return_as="generator")
    for number, _ in enumerate(parallel(joblib.delayed(_save)(drawing, folder) for drawing in shown), 1):
        print(f"\rDrawing {folder.name}: {number} of {len(shown)}", end="", flush=True)
    print()
    configuration = run_configuration(df, benchmark)
    text = yaml.safe_dump(configuration, sort_keys=False, allow_unicode=True, default_flow_style=None)
    (folder / "run.yml").write_text(text, encoding="utf-8")
    openings = [(verdict, of_the_fit(verdict, shown)) for verdict in verdicts(df)]
    shown = [drawing for drawing in shown if not any(drawing in opening for _, opening in openings)]
    general = [drawing for drawing in shown if drawing.problem is None and drawing.kind != "winners"]
    solvers = {as_typed(entry.method): entry for race in races for entry in race.entries}
    return {
        "name": folder.name,
        "openings": openings,
        "winners": [drawing for drawing in shown if drawing.kind == "winners"],
        "sweeps": [drawing for drawing in general if "sweep" in drawing.options],
        "overall": [drawing for drawing in general if "sweep" not in drawing.options],
        "sections": {race.name: _section(benchmark, race, shown, folder) for race in races},
        "solvers": dict(sorted(solvers.items(), key=lambda item: (item[1].is_peer, item[0].casefold()))),
        "meanings": meanings_in(df),
        "origin": describe_origin(df),
    }
