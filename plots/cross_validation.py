"""The score of each weight that cross-validation tried, with the chosen one marked."""

from benchmark_utils.report.fits import path_of
from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.score_curves import score_curve


class Plot(ReportPlot):
    name = "cross_validation"
    options = {"problem": problems_where(path_of)}
    when_empty = "No weight in these results was chosen by cross-validation, as that of signals[reg=None] is."

    def show(self, race: Race) -> PlotData:
        path, chosen = path_of(race), race.record["reg"]
        curve = score_curve("test_score", "reg", list(path.items()), chosen, f"chosen: reg={chosen:.3g}")
        return titled("How cross-validation chose reg", race, "Higher is better.") | curve
