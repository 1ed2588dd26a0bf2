"""The quality of the images, which is all that a solver that ignores the penalty can be compared on."""

import numpy as np

from benchmark_utils.report.cells import Cell, time_cell
from benchmark_utils.report.entries import Entry
from benchmark_utils.report.metrics import is_users, metrics_in
from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.standings import as_table, ending_row
from benchmark_utils.report.style import write_list


def _shortfall(entry: Entry) -> tuple[float, ...]:
    return tuple(np.nan_to_num([-entry.final("objective_snr_db"), entry.final("objective_misfit")], nan=np.inf))


class Plot(ReportPlot):
    name = "quality"
    type = "table"
    options = {"problem": problems_where(lambda race: race.blind)}
    when_empty = "No solver in these results ignores the penalty."

    def show(self, race: Race) -> PlotData:
        metrics = ["snr_db", "misfit", *filter(is_users, metrics_in(race.rows))]
        rows = [
            {"solver": Cell(entry.name, note=entry.failure or "")}
            | ending_row(race, entry, metrics)
            | {"penalty": Cell("ignored" if entry in race.blind else "used")}
            | {"ran for": time_cell(entry.final("time"))}
            for entry in sorted([*race.best(), *race.blind], key=_shortfall)
        ]
        blind = list(dict.fromkeys(entry.method for entry in race.blind))
        note = (
            f"The penalty is ignored by {write_list(blind, len(blind))}. Such a solver heads for another solution, "
            "so it is compared on its image, and not ranked on the objective."
        )
        return titled("Image quality at the end of each run", race, note) | as_table(rows)
