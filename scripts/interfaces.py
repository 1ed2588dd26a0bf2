"""The same races as users run them: through `benchopt run`, and as the wall time of a call to `solve`."""

import functools
from typing import Any

from benchmark_utils.adapter.names import family
from benchmark_utils.report.results import by_solver, cost_to_reach
from deconv_phase import load_dataset, solve
from scripts.measure import best_time, print_header, print_row, run, solver_cells


def compare(
    title: str, dataset: str, solvers: tuple[str, str], metric: str = "suboptimality", level: float = 1e-8
) -> None:
    curves = {family(name): found[0] for name, found in by_solver(run(dataset, solvers, "tol=1e-8,budget=3")).items()}
    times = [cost_to_reach(curves[family(solver)], level, "time", f"objective_{metric}") for solver in solvers]
    print_times(title, "`benchopt run`", solvers, times)
    problem = load_dataset(dataset)["problem"]
    name, given = as_users_data(problem)
    fit = functools.partial(solve, name, reg=problem.reg, penalty=problem.penalty.name, **given)
    print_times(title, "`solve`", solvers, [best_time(functools.partial(fit, solver), 3) for solver in solvers])


def as_users_data(problem: Any) -> tuple[str, dict[str, Any]]:
    design, targets = problem.design, problem.loss.targets
    if not design.is_kernel:
        return "deblurring", {"observed": targets.reshape(design.shape), "blur": design.psf, "borders": "periodic"}
    arrays = {"inputs": design.signals[0].T.copy(), "targets": targets.T.copy()}
    return "signals", arrays | {"taps": design.taps, "loss": problem.loss.name}


def print_times(title: str, interface: str, solvers: tuple[str, str], times: list[float]) -> None:
    rival, ours = map(solver_cells, solvers, times)
    print_row(title, interface, *rival, *ours, f"{times[0] / times[1]:.1f}×")


def compare_interfaces() -> None:
    print_header("Problem", "Through", "Rival", "Its time", "Ours", "Our time", "Lead")
    admm = "numpy-admm[precision=32,rho=28]", "ADMM"
    compare("deblurring, 200 × 300", "deblurring[image=coffee,size=300,blur=motion]", admm, "excess", 1e-4)
    kernel = "simulated[n_signals=1,n_samples=70001,n_channels=3,taps=45"
    compare("ridge, 70,001, 3 × 45, 20", f"{kernel},loss=squared,n_outputs=20]", ("numpy-normal", "Cholesky"))
    compare("lasso, 70,001, 3 × 45, 1", f"{kernel},loss=squared,penalty=l1]", ("numpy-normal", "ADMM"))
    compare("poisson, 70,001, 3 × 45, 1", f"{kernel},loss=poisson]", ("scipy-lbfgs", "PAMO"))
