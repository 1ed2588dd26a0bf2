"""The recovered images, beside the truth."""

from benchmark_utils.report.plot import problems_where
from benchmark_utils.report.results import first_record
from benchmark_utils.report.solutions import SolutionPlot, is_kernel


class Plot(SolutionPlot):
    name = "reconstructions"
    heading = "Reconstructions"
    options = {"problem": problems_where(lambda rows: first_record(rows) and not is_kernel(rows))}
    when_empty = "These results hold no imaging problem."
