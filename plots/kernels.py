"""The learnt kernels."""

from benchmark_utils.report.plot import problems_where
from benchmark_utils.report.solutions import SolutionPlot, is_kernel


class Plot(SolutionPlot):
    name = "kernels"
    heading = "Learnt kernels"
    options = {"problem": problems_where(is_kernel)}
    when_empty = "These results hold no deconvolution problem."
