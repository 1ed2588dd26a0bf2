"""Block solvers that users write, in one process and over MPI."""

import re
import textwrap

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.helpers import ROOT, TINY, TINY_IMAGE, endings, run

HEAD = """
import numpy as np

from benchmark_utils.adapter.block_solver import BlockSolver
from benchmark_utils.adapter.stochastic_solver import StochasticSolver


class Solver({base}):
    name = "mine"
"""


@pytest.fixture
def write(tmp_path):
    def write(body, base="BlockSolver"):
        path = tmp_path / "mine.py"
        path.write_text(HEAD.format(base=base) + textwrap.indent(textwrap.dedent(body), "    "))
        return path

    return write


def alone_and_on_ranks(dataset, solver, options, *arguments):
    """The curves of one process and of two workers, once they are seen to agree."""
    results = run("-d", dataset, "-s", f"{solver}[{options},n_workers=[1,2]]", *arguments)
    one, many = (curve for _, curve in results.groupby("solver_name", sort=False))
    assert_array_equal(many["stop_val"], one["stop_val"])
    assert_allclose(many["objective_value"], one["objective_value"], rtol=1e-12)
    assert_allclose(many["objective_passes"], one["objective_passes"], rtol=1e-12)
    assert_allclose(many["final_results"].iloc[-1]["x"], one["final_results"].iloc[-1]["x"], atol=1e-12)
    return one, many


def save_example(page, path, index=0):
    path.write_text(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[index])
    return path


def test_the_example_in_the_docs_converges(tmp_path):
    path = save_example("stochastic-solvers.md", tmp_path / "top_k.py")
    for curve in alone_and_on_ranks(TINY_IMAGE, path, "blocks=2", "-o", "deconv_phase[tol=1e-6,budget=300]"):
        assert curve["status"].iloc[-1] == "converged"
        # Two uploads of 36 indices and values, and both of them back to each worker.
        assert_array_equal(curve["objective_bits"], curve["stop_val"] * (2 + 2 * 2) * 36 * (32 + 64))


def test_ef_signprox_on_ranks_with_a_loss_from_the_datasets_own_file(tmp_path):
    dataset = save_example("new-problem.md", tmp_path / "echo.py", -1)
    _, signs = alone_and_on_ranks(dataset, "EFsignProx", "blocks=5,batch=3", "--max-runs", 25)
    assert_array_equal(signs["objective_bits"], signs["stop_val"] * (3 + 2) * (16 + 64))


def test_prox_svrg_on_ranks_with_a_prox_that_keeps_a_warm_start():
    limit = "deconv_phase[max_passes=50,budget=300]"
    _, floats = alone_and_on_ranks(TINY_IMAGE, "ProxSVRG", "blocks=3,precision=32", "-o", limit)
    assert floats["status"].iloc[-1] == "max_passes"
    assert floats["objective_passes"].iloc[-2] < 50 <= floats["objective_passes"].iloc[-1] < 53
    rounds = floats["stop_val"]
    assert_array_equal(floats["objective_bits"], (rounds * (1 + 2) + np.ceil(rounds / 6) * (3 + 2)) * 144 * 32)


def test_ragged_messages_repeated_blocks_private_dice_and_an_early_end(write):
    path = write("""
        def rounds(self, node):
            x, dice, buffer = node.x0, self.random_generator().spawn(node.count), np.zeros(6)
            assert list(node.blocks) in ([[0, 1, 2]] if self.n_workers == 1 else [[], [0, 2], [1]])

            def upload(k):
                buffer[:] = node.blocks[k].data_term(x)[1] * dice[k].random()
                return buffer[: 2 * k], (k, np.zeros(0))

            def combine(uploads):
                assert [k for _, (k, _) in uploads] == [2, 1, 0, 2]
                return sum(np.pad(values, (0, 6 - values.size)) for values, _ in uploads)

            for _ in range(21):
                x -= 0.1 * node.exchange([2, 1, 0, 2], upload, combine)
                for f in node.blocks.values():
                    f.value(x)
                yield x
    """)
    for curve, workers in zip(alone_and_on_ranks(TINY, path, "blocks=3,step=1"), (3, 2), strict=True):
        assert (curve["stop_val"].iloc[-1], curve["status"].iloc[-1]) == (21, "stalled")
        assert_allclose(curve["objective_passes"], curve["stop_val"] * (4 * 2 / 3 + 1))
        assert_array_equal(curve["objective_bits"], curve["stop_val"] * 64 * (10 + 4 + 6 * workers))


FAILING = """
    def rounds(self, node):
        x = node.x0

        def upload(k):
            {upload}
            return node.blocks[k].gradient(x)

        def combine(uploads):
            {combine}
            return np.mean(uploads, axis=0)

        for t in range(1000):
            x = x - node.steps.at(t) * node.exchange({drawn}, upload, combine)
            {body}
            yield x
"""


def failing(upload="", combine="", body="", drawn="node.draw()"):
    return FAILING.format(upload=upload, combine=combine, body=body, drawn=drawn)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"upload": "assert (k, t) != (1, 4), 'my' + 'fault'"}, ["myfault", "rank 2", "in upload"]),
        ({"combine": "assert t != 4, 'my' + 'fault'"}, ["myfault", "rank 0", "in combine"]),
        ({"drawn": "list(node.blocks) if t == 4 else [0, 1]"}, ["out of step"]),
    ],
)
def test_a_failure_on_a_rank_is_shown_and_keeps_its_curve(write, capsys, fault, words):
    results = run("-d", TINY, "-s", f"{write(failing(**fault))}[n_workers=2]")
    assert endings(results) == {"mine[n_workers=2]": "error"}
    assert np.all(np.diff(results["objective_value"].iloc[:5]) < 0)
    assert results["stop_val"].iloc[4] == 4
    printed = capsys.readouterr().err
    assert all(word in printed for word in words), printed


def test_a_failure_in_the_first_round_is_shown(write, capsys):
    results = run("-d", TINY, "-s", f"{write(failing(body='0 in node.blocks and self.problem'))}[n_workers=2]")
    assert endings(results) == {"mine[n_workers=2]": "error"}
    assert "no attribute 'problem'" in capsys.readouterr().err


def test_error_feedback_kept_on_the_solver_or_its_class_starts_from_zero(write):
    path = write(
        """
        plateau = 10
        error, calls = 0.0, []

        def upload(self, gap, key):
            return self.as_floats(gap)

        def combine(self, uploads, size, key):
            total = uploads.mean(axis=0) + self.error
            signs = np.abs(total).mean() * np.sign(total)
            self.error = total - signs
            return signs

        def update(self, x, download, length):
            self.calls.append(None)
            return x - download / len(self.calls)
        """,
        base="StochasticSolver",
    )
    dataset = "simulated[n_signals=2,n_samples=150,taps=6,loss=squared]"
    one, _ = alone_and_on_ranks(dataset, path, "blocks=2,step=0.1", "--max-runs", 1)
    gap = -run("-d", dataset, "-s", "SPGM[blocks=2,step=0.1]", "--max-runs", 1)["final_results"].iloc[-1]["x"]
    assert_allclose(one["final_results"].iloc[-1]["x"], -np.abs(gap).mean() * np.sign(gap))
