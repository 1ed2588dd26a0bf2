"""The recovered images, or their amplitudes, beside the truth and what was observed."""

from benchmark_utils.report.plot import problems_where
from benchmark_utils.report.solutions import SolutionPlot


class Plot(SolutionPlot):
    name = "reconstructions"
    heading = "The recovered {part}"
    options = {"problem": problems_where(lambda race: race.record and race.layout != "kernel")}
    when_empty = "These results hold no imaging problem."
