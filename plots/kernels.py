"""The learnt kernels."""

from benchmark_utils.report.figures import as_pixels
from benchmark_utils.report.kernels import kernel_plot
from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where
from benchmark_utils.report.races import Race


class Plot(ReportPlot):
    name = "kernels"
    options = {"problem": problems_where(lambda race: race.layout == "kernel")}
    when_empty = "These results hold no deconvolution problem."

    def show(self, race: Race) -> PlotData:
        return kernel_plot(race)

    def for_benchopt(self, plot: PlotData) -> PlotData:
        """Its site has no heat maps, so it gets a picture of them."""
        if plot["type"] != "heatmap":
            return super().for_benchopt(plot)
        return {"type": "image", "title": plot["title"], "ncols": 2, "data": [{"image": as_pixels(plot)}]}
