"""Accuracy against bits sent."""

from benchmark_utils.report.curves import curve_axes, metric_traces
from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race


class Plot(ReportPlot):
    name = "communication"
    options = {"problem": problems_where(lambda race: race.has("objective_bits"))}
    when_empty = "No solver in these results counts bits, as SPGM and signProx do."

    def show(self, race: Race) -> PlotData:
        labels = titled(f"{race.metric.capitalize()} against bits sent", race) | curve_axes(race, race.metric, "bits")
        return labels | {"data": metric_traces(race, race.drawn("bits"), race.metric, "bits")}
