"""The summary of one result file: its tables and figures, drawn from the plot classes."""

import dataclasses
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from benchmark_utils.report.figures import save_figure
from benchmark_utils.report.plot import ReportPlot, problems_of
from benchmark_utils.report.provenance import describe_machine, run_configuration
from benchmark_utils.report.results import levels
from benchmark_utils.report.style import write_level
from benchmark_utils.report.tables import save_table

# The plots of each problem, with their other options.
_PER_PROBLEM: list[tuple[str, dict[str, str]]] = [
    *(("leaderboard", {"cost": cost}) for cost in ("time", "iterations", "passes")),
    *(("convergence", {"metric": "suboptimality", "cost": cost}) for cost in ("time", "iterations", "passes")),
    *((name, {}) for name in ("communication", "theory", "measured_rates", "residuals")),
    *((name, {}) for name in ("reconstructions", "kernels", "digit_strip")),
]


@dataclasses.dataclass
class Summary:
    """Saves what it draws in `folder`."""

    df: pd.DataFrame
    plots: dict[str, ReportPlot]
    folder: Path

    def build(self) -> dict[str, Any]:
        self.folder.mkdir(parents=True)
        configuration = yaml.safe_dump(
            run_configuration(self.df), sort_keys=False, allow_unicode=True, default_flow_style=None
        )
        (self.folder / "run.yml").write_text(configuration, encoding="utf-8")
        problems = {}
        for number, problem in enumerate(problems_of(self.df), 1):
            print(f"\rDrawing {self.folder.name}: problem {number} of {len(problems_of(self.df))}", end="", flush=True)
            shown = [
                (name, options)
                for name, options in _PER_PROBLEM
                if problem in self.plots[name].cases(self.df)["problem"]
            ]
            problems[problem] = [
                item
                for name, options in shown
                for item in self._draw(
                    f"{number}-{'-'.join([name, *options.values()])}", name, problem=problem, **options
                )
            ]
        print()
        sweeps = enumerate(self.plots["recovery"].cases(self.df)["sweep"], 1)
        return {
            "name": self.folder.name,
            "winners": self._draw("winners", "winners"),
            "overall": [
                *(
                    item
                    for number, sweep in sweeps
                    for item in self._draw(f"recovery-{number}", "recovery", sweep=sweep)
                ),
                *(
                    self._draw("profiles", "profiles", accuracy=write_level(levels(self.df)[:2][-1]))
                    if len(problems) > 1
                    else []
                ),
            ],
            "problems": problems,
            "facts": describe_machine(self.df),
            "configuration": configuration,
        }

    def _draw(self, stem: str, name: str, **options: str) -> list[dict[str, Any]]:
        """The plot with the path of its files, or nothing if it is empty."""
        plot = self.plots[name].draw(self.df, **options)
        if plot is None:
            return []
        (save_table if plot["type"] == "table" else save_figure)(plot, self.folder / stem)
        return [plot | {"stem": stem, "is_folded": name == "leaderboard" and options["cost"] != "time"}]
