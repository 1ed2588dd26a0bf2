"""`python -m benchmark_utils.report` writes the publishable site."""

from pathlib import Path

import click
from benchopt.benchmark import Benchmark

from benchmark_utils.compiler.jit import ROOT
from benchmark_utils.report.site import latest_results, write_site


@click.command()
@click.argument("results", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--output", default=ROOT / "html", type=click.Path(file_okay=False, path_type=Path), help="Default: html/"
)
def main(results: tuple[Path, ...], output: Path) -> None:
    """Write a site for RESULTS: by default, the latest run and the latest of each study."""
    page = write_site(Benchmark(ROOT), list(results) or latest_results(ROOT / "outputs"), output)
    click.echo(f"The report is at {page.resolve()}")


if __name__ == "__main__":
    main()
