"""The learnt kernels."""

from typing import Any

import pandas as pd

from benchmark_utils.report.figures import as_pixels
from benchmark_utils.report.kernels import kernel_plot
from benchmark_utils.report.plot import ReportPlot, problems_where
from benchmark_utils.report.races import races_of
from benchmark_utils.report.solutions import is_kernel


class Plot(ReportPlot):
    name = "kernels"
    type = "scatter"
    options = {"problem": problems_where(is_kernel)}
    when_empty = "These results hold no deconvolution problem."

    def draw(self, df: pd.DataFrame, **options: Any) -> dict[str, Any] | None:
        return kernel_plot(df, races_of(df)[options["problem"]])

    def plot(self, df: pd.DataFrame, problem: str) -> list[dict[str, Any]]:
        return list(self.get_metadata(df, problem).get("data", []))

    def get_metadata(self, df: pd.DataFrame, problem: str) -> dict[str, Any]:
        return self.draw(df, problem=problem) or {}

    def for_benchopt(self, plot: dict[str, Any]) -> dict[str, Any]:
        """Its site has no heat maps, so it gets a picture of them."""
        if plot["type"] != "heatmap":
            return super().for_benchopt(plot)
        return {"type": "image", "title": plot["title"], "ncols": 2, "data": [{"image": as_pixels(plot)}]}
