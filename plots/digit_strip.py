"""A strip of digits, with its labels and the best solver's predictions."""

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.report.pictures import enlarged
from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.solutions import finishers

# For a zero, a one, and no digit.
COLOURS = np.array([[0.12, 0.37, 0.82], [0.95, 0.45, 0.05], [0.93, 0.93, 0.93]])


def _above_classes(signal: Array, probabilities: Array) -> Array:
    ink = 1 - (signal - signal.min()) / np.ptp(signal)
    band = (np.nan_to_num(probabilities).T @ COLOURS)[None].repeat(10, axis=0)
    return enlarged(np.vstack([ink[..., None].repeat(3, axis=2), band]))


class Plot(ReportPlot):
    name = "digit_strip"
    type = "image"
    options = {"problem": problems_where(lambda race: "strip" in race.record)}
    when_empty = "These results do not hold the digits dataset."

    def show(self, race: Race) -> PlotData:
        best = finishers(race.entries)[0]
        strip = best.record["strip"]
        labels = {"labels": "labels", "predictions": f"probabilities predicted by {best.name}"}
        cards = [{"image": _above_classes(strip["signal"], strip[key]), "label": text} for key, text in labels.items()]
        return titled("A strip of digits", race, "Blue marks a zero, and orange a one.") | {"data": cards, "ncols": 2}
