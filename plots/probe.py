"""The probe of a ptychography scan."""

import matplotlib
import numpy as np

from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.scans import with_bar
from benchmark_utils.report.solutions import finishers, phase


class Plot(ReportPlot):
    name = "probe"
    type = "image"
    options = {"problem": problems_where(lambda race: "probe" in race.record)}
    when_empty = "These results hold no ptychography scan."

    def show(self, race: Race) -> PlotData:
        best = finishers(race.entries)[0]
        modes = np.nan_to_num(best.record["probe"]).reshape(-1, *best.record["probe"].shape[-2:])
        powers, cards = np.sum(np.abs(modes) ** 2, axis=(1, 2)), []
        for number, (mode, share) in enumerate(zip(modes, powers / (powers.sum() or 1), strict=True), 1):
            amplitude = np.abs(mode) / (np.abs(mode).max() or 1)
            hues = matplotlib.colormaps["hsv"](phase(mode, mode) / (2 * np.pi) % 1)[..., :3]
            (grey, bar), (coloured, _) = (
                with_bar(each, best.record) for each in (amplitude, hues * amplitude[..., None] ** 0.5)
            )
            name = f"mode {number}, {share:.1%} of the power: " * (len(modes) > 1)
            cards.append({"image": grey, "label": f"{name}amplitude"})
            cards.append({"image": coloured, "label": f"{name}phase as hue, darker where it is weak"})
        source = f"As {best.label} found it." if "given_positions" in best.record else "All solvers used this one."
        return titled("The probe", race, f"The beam that lit each frame. {bar}{source}") | {"data": cards, "ncols": 4}
