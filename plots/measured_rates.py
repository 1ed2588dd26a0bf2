"""Vu and Raich's table: measured rates beside the predicted ones."""

import math

from benchmark_utils.report.cells import Cell, number_cell, time_cell
from benchmark_utils.report.plot import PlotData, ReportPlot, problems_where, titled
from benchmark_utils.report.races import Race
from benchmark_utils.report.rates import measured_rate, paper_entries, predicted_rates
from benchmark_utils.report.results import cost_to_reach, last
from benchmark_utils.report.standings import as_table
from benchmark_utils.report.style import write_number


def _rate_cell(rate: float) -> Cell:
    return Cell(f"1 − {1 - rate:.2e}" if rate < 1 else f"{rate:.4f}" if math.isfinite(rate) else "", rate)


class Plot(ReportPlot):
    name = "measured_rates"
    type = "table"
    options = {"problem": problems_where(paper_entries)}
    when_empty = "Rates are predicted for GD, AGD, MO and AMO on strongly convex problems; these results have none."

    def show(self, race: Race) -> PlotData:
        predicted, table = predicted_rates(race.rows), []
        # The condition numbers are those of the first repetition's data.
        curves = {entry.name: entry.curves[0] for entry in paper_entries(race)}
        needed = {name: cost_to_reach(curve, 1e-8, "stop_val", "objective_distance") for name, curve in curves.items()}
        for solver, curve in curves.items():
            each = last(curve, "time") / max(last(curve, "stop_val"), 1)
            row = {
                "solver": Cell(solver),
                "predicted rate": _rate_cell(predicted.get(solver, math.nan)),
                "measured rate": _rate_cell(measured_rate(curve)),
                "time per iteration": time_cell(each),
            }
            if solver == "Newton":
                row |= {"predicted rate": Cell("quadratic", math.nan), "measured rate": Cell("", math.nan)}
            # Only a `tol` far below the default lets a linear method get that close.
            if any(math.isfinite(count) for name, count in needed.items() if name != "Newton"):
                row["iterations to distance 1e-8"] = number_cell(needed[solver], "{:,.0f}")
            table.append(row)
        facts = race.record["conditioning"]
        note = (
            "A rate is the factor by which one iteration shrinks the distance to the solution. The predictions follow "
            f"from the condition numbers: r = {write_number(facts['L'] / facts['l'])} overall, "
            f"and κ = {write_number(facts['kappa'])} at the solution."
        )
        return titled("Rates of convergence", race, note) | as_table(table) | {"folded": True}
