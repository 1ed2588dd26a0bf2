"""Starting MPI ranks from a solver, and making sure that they end.

benchopt's own process stays outside MPI, which would abort it, and lose its results, when a rank dies.
"""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from benchmark_utils.distributed.failure import raise_if_failure
from benchmark_utils.distributed.launcher import launcher
from benchmark_utils.distributed.parcels import parcel
from benchmark_utils.driver.clock import Clock
from benchmark_utils.errors import Interruption
from benchmark_utils.problem import Problem
from benchmark_utils.stochastic.node import Agreement, Method, smallest_block


class Team:
    """One coordinator and `workers` ranks, which share out the blocks."""

    def __init__(self, workers: int) -> None:
        self.bits, self._workers = 0, workers

    def run(self, method: Method, agreed: Agreement, problem: Problem, clock: Clock) -> None:
        with contextlib.ExitStack() as stack:
            try:
                with clock.paused():
                    self._start(stack)
                    self._hand_out(method, agreed, problem)
                self._iterate(problem, clock)
            except (EOFError, ConnectionError):
                self._log.seek(0)
                last_words = [line for line in self._log.read().splitlines() if "Error" in line][-1:]
                raise Interruption(" ".join(["an MPI worker died, so this run is dropped.", *last_words])) from None

    def _start(self, stack: contextlib.ExitStack) -> None:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._log = stack.enter_context((folder / "log").open("w+", errors="replace"))
        server = stack.enter_context(socket.socket(socket.AF_UNIX))
        server.bind(str(folder / "orders"))
        server.listen()
        command, environment = launcher(self._workers)
        self._process = subprocess.Popen(
            [*command, sys.executable, "-m", "benchmark_utils.distributed.rank", str(folder / "orders")],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )
        stack.callback(self._kill)
        self._wait_for(server)
        self._orders = stack.enter_context(Connection(server.accept()[0].detach()))

    def _hand_out(self, method: Method, agreed: Agreement, problem: Problem) -> None:
        self._orders.send((method, agreed))
        self._orders.send_bytes(parcel(smallest_block(problem)))
        for worker in range(self._workers):
            held = range(worker, agreed.count, self._workers)
            self._orders.send_bytes(parcel({k: problem.block(k, agreed.count) for k in held}))
        self._receive()

    def _iterate(self, problem: Problem, clock: Clock) -> None:
        set_up = problem.passes
        while clock.running:
            wanted = clock.next_sample - clock.iteration
            self._orders.send(wanted)
            done, passes, self.bits = self._receive()
            problem.ledger[0] = set_up + passes
            with clock.paused():
                x = self._receive()
            for _ in range(done):
                clock.tick(x)
            if done < wanted:
                return

    def _receive(self) -> Any:
        self._wait_for(self._orders)
        return raise_if_failure(self._orders.recv())

    def _wait_for(self, channel: Any) -> None:
        while not select.select([channel], [], [], 0.2)[0]:
            if self._process.poll() is not None:
                raise EOFError

    def _kill(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in psutil.Process(self._process.pid).children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
