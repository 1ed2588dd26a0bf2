"""How a scan's positions moved, where they were unknowns."""

import numpy as np
import scipy.spatial

from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.scans import moves_card
from benchmark_utils.report.solutions import finishers


def _moves(race: Race) -> np.ndarray:
    """Those that all share only move the object."""
    record = finishers(race.entries)[0].record
    moves = np.nan_to_num(record["positions"] - record["given_positions"])
    return moves - moves.mean(axis=0)


class Plot(ReportPlot):
    name = "positions"
    type = "image"
    options = {"problem": problems_where(lambda race: "given_positions" in race.record and _moves(race).any())}
    when_empty = "These results hold no scan with refine_positions=True."

    def show(self, race: Race) -> PlotData:
        given, moves = race.record["given_positions"], _moves(race)
        lengths, step = np.hypot(*moves.T), np.median(scipy.spatial.KDTree(given).query(given, 2)[0][:, 1])
        usual = np.sqrt(np.mean(lengths**2))
        gain = max(float(f"{0.6 * step / usual:.1g}"), 1.0)
        note = (
            f"From the given positions to those that {finishers(race.entries)[0].label} found, less their mean move. "
            f"They moved by {usual:.2g} pixels, as a root mean square, and by {lengths.max():.2g} at most."
        )
        card = {"image": moves_card(given, moves, gain), "label": f"moves, drawn {gain:g}× as long"}
        return titled("How the positions moved", race, note) | {"data": [card]}
