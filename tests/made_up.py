"""Result tables whose every number is chosen, so that a test knows the right answer."""

from pathlib import Path

import numpy as np
import pandas as pd

# Written by version 0.1.0, from tiny simulated problems with two repetitions.
OLD_FILE = Path(__file__).with_name("data") / "format1.parquet"
MACHINE = {"system-processor": "A CPU", "system-cpus": 2, "system-ram (GB)": 8, "platform": "Linux", "threads": 1}


def named(name, parameters):
    return f"{name}[{','.join(f'{key}={value}' for key, value in parameters.items())}]" if parameters else name


def curve(solver, times, errors=(1e-3, 1e-5), problem="p", settings=None, dataset=None, record=None, **columns):
    """A run that starts at time 0, and has an entry of `times` and of `errors` for each iteration.

    A time may be a list of repeated timings.
    """
    settings, dataset = settings or {}, dataset or {}
    timings = [np.atleast_1d(time).astype(float) for time in (0, *times)]
    rows = {
        "stop_val": range(len(timings)),
        "time": list(map(np.median, timings)),
        "timings": timings,
        "objective_suboptimality": (1, *errors),
        "objective_value": (1, *errors),
        "final_results": [None] * len(times) + [record and {"format": 1} | record],
        "dataset_name": named(problem, dataset),
        "solver_name": named(solver, settings),
        **{f"p_dataset_{key}": value for key, value in dataset.items()},
        **{f"p_solver_{key}": value for key, value in settings.items()},
    }
    usual = {"objective_name": "o", "p_obj_tol": 1e-4, "base_seed": 0, "idx_rep": 0, "run_date": "2025-01-01"}
    return pd.DataFrame(rows | usual | MACHINE | {"status": "converged", "disturbed": False} | columns)


def table(*curves):
    return pd.concat(curves, ignore_index=True)


def around(*times):
    """Five timings of each time, within 4%."""
    return [time * np.linspace(0.96, 1.04, 5) for time in times]


AWKWARD = """=1+1 <b>it's "x" & $y$ </script> #_% é 中"""


def everything():
    """A table that gives every kind of plot something to show: it has grids, sweeps, and a complex picture."""
    rng = np.random.default_rng(0)
    rows, columns = np.mgrid[-1:1:24j, -1:1:24j]
    truth = (1 - 0.5 * (np.hypot(rows, columns) < 0.6)) * np.exp(1j * np.sin(6 * np.arctan2(rows, columns)))
    scan = {"title": "Ptychography, 24×24 star", "truth": truth, "reg": 0.1}
    scan["probe"] = np.exp((-4 + 6j) * (rows**2 + columns**2))
    scan["given_positions"] = rng.uniform(0, 9, (12, 2))
    scan |= {"positions": scan["given_positions"] + rng.normal(0, 0.2, (12, 2)), "lit": np.hypot(rows, columns) < 1.2}
    scan["provenance"] = {"commit": "0123456789abcdef", "edited": True, "python": "3.11.0"}

    def scanned(solver, times, noise, errors=(1e-3, 1e-5), **more):
        x = np.exp(2j * np.pi * rng.random()) * (truth + noise * rng.normal(size=truth.shape))
        more["objective_snr_db"] = (0, 5, -20 * np.log10(noise))
        return curve(solver, times, errors, "ptychography", record=scan | {"x": x}, **more)

    def fitted(solver, times, reg, score):
        record = {"x": np.sin(np.arange(8.0)).reshape(1, 1, 8), "title": "Kernel of a recording", "reg": reg}
        record["meanings"] = {"roughness": "How much the kernel wiggles."}
        record |= {"path": PATH} if reg == 1e-2 else {}
        more = {"objective_test_score": (0, 0.1, score), "objective_roughness": (0, 3, 4.25)}
        return curve(solver, times, problem="signals", dataset={"reg": reg}, record=record, **more)

    return table(
        scanned("APGM", around(0.002, 0.009), 1e-4, solver_description="FISTA with restarts.\n\nMore."),
        scanned(AWKWARD, around(0.003, 0.0091), 2e-4, solver_description=AWKWARD),
        scanned("numpy-fista", around(0.5, 1.2), 1e-3, is_peer=True),
        scanned("RAAR", around(0.1, 3), 0.3, (0.5, 0.4), ignores_penalty=True, status="budget"),
        *(
            scanned("SPGM", around(0.01, time), 0.05, settings={"step": step}, objective_bits=(0, 1e5, 2e7 * time))
            for step, time in ((0.01, 0.9), (0.03, 0.4), (0.1, 0.2), (0.3, 0.1), (1.0, 0.08))
        ),
        *(
            fitted(solver, around(0.001, time / reg**0.5), reg, score)
            for reg, score in ((1e-3, 0.5), (1e-2, 0.7), (1e-1, -0.1))
            for solver, time in (("PAMO", 0.001), ("mine", 0.01))
        ),
    )


def kernel(outputs, channels, taps):
    """A wave that fades, and starts later in each channel. Each output is weaker than the one before."""
    output, channel, tap = np.ogrid[:outputs, :channels, :taps]
    since = np.maximum(tap / taps - 0.3 * channel / channels - 0.2 * output / outputs, 0)
    return np.sin(20 * since) * np.exp(-6 * since) * (1 - 0.5 * output / outputs)


def fit(x, problem="signals", solver="PAMO", dataset=None, scores=None, **record):
    """A run that ends on `x`, with these final `scores`."""
    columns = {f"objective_{name}": (0, 0, score) for name, score in (scores or {}).items()}
    record = {"x": x, "reg": (dataset or {}).get("reg", 0.1)} | record
    return curve(solver, around(0.001, 0.002), problem=problem, dataset=dataset, record=record, **columns)


def weights(x, metric, scores):
    """A sweep of `reg` alone, whose solution is `x / reg`."""
    return table(*(fit(x / reg, dataset={"reg": reg}, scores={metric: score}) for reg, score in scores.items()))


# Over 14 decades. The best is 0.4 at reg=1, and the lightest weights score minus millions.
PATH = {"reg": (10.0 ** np.arange(4, -10.5, -0.5)).tolist()}
PATH["test_score"] = [0.4 / (1 + np.log10(reg) ** 2) if reg > 1e-3 else -1e-4 / reg for reg in PATH["reg"]]
