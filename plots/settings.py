"""Every setting of the methods that ran with several."""

from benchmark_utils.report.cells import Cell
from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.standings import as_table, costs_row, ending_row


class Plot(ReportPlot):
    name = "settings"
    type = "table"
    options = {"problem": problems_where()}
    when_empty = "No solver ran with more than one setting."

    def show(self, race: Race) -> PlotData:
        rows = [
            {"solver": Cell(entry.name)} | costs_row(race, entry, "time") | ending_row(race, entry, [race.metric])
            for grid in race.grids().values()
            for entry in grid
            if len(grid) > 1
        ]
        return titled("Time of every setting", race) | as_table(rows) | {"folded": True}
