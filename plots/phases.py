"""The phase of a complex unknown."""

import numpy as np

from benchmark_utils.report.plot import problems_where
from benchmark_utils.report.solutions import SolutionPlot, phase


class Plot(SolutionPlot):
    name = "phases"
    heading = "The recovered phase, in radians"
    options = {"problem": problems_where(lambda race: race.is_complex)}
    when_empty = "These results hold no complex unknown."

    def part(self, x: np.ndarray, like: np.ndarray) -> np.ndarray:
        return phase(x, like)
