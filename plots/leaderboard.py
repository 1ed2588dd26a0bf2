"""What each method spends to reach several accuracies, at its best setting."""

from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.results import COSTS
from benchmark_utils.report.standings import as_table, leaderboard
from benchmark_utils.report.style import write_level


class Plot(ReportPlot):
    name = "leaderboard"
    type = "table"
    options = {"problem": problems_where(), "cost": list(COSTS)}

    def show(self, race: Race, cost: str) -> PlotData:
        note = f"Rank and ratio are at {write_level(race.deciding_level(cost))}."
        if any(race.spent(entry, level, cost).samples > 1 for entry in race.best(cost) for level in race.levels):
            note += " A number over a range is a median."
        elif cost == "time":
            note += " Each time was taken once."
        labels = titled(f"{cost.capitalize()} to each {race.metric}", race, note)
        return labels | as_table(leaderboard(race, cost)) | {"folded": cost != "time"}
