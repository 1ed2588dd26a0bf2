"""The probe of a ptychography scan."""

import matplotlib
import numpy as np

from benchmark_utils.report.pictures import enlarged
from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.solutions import phase


class Plot(ReportPlot):
    name = "probe"
    type = "image"
    options = {"problem": problems_where(lambda race: "probe" in race.record)}
    when_empty = "These results hold no ptychography scan."

    def show(self, race: Race) -> PlotData:
        probe = race.record["probe"]
        amplitude = np.abs(probe) / np.abs(probe).max()
        hues = matplotlib.colormaps["hsv"](phase(probe, probe) / (2 * np.pi) % 1)[..., :3]
        cards = [
            {"image": enlarged(amplitude), "label": "amplitude"},
            {"image": enlarged(hues * np.sqrt(amplitude)[..., None]), "label": "phase as hue, darker where it is weak"},
        ]
        return titled("The probe", race, "The beam that lit each frame. All solvers used this one.") | {"data": cards}
