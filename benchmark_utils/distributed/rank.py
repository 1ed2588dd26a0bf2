"""The program of every MPI rank. Rank 0 takes its orders from a `Team`, over the socket named in `argv`."""

import itertools
import math
import pickle
import sys
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Client, Connection
from typing import Any

import numpy as np
from mpi4py.util import pkl5

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.distributed.failure import portable
from benchmark_utils.distributed.network import WORKERS, Coordinator, Worker, ask, collect
from benchmark_utils.distributed.transport import WORLD, receive, send
from benchmark_utils.driver.leftovers import Snapshot, forget_properties
from benchmark_utils.problem import Problem
from benchmark_utils.stochastic.network import Network
from benchmark_utils.stochastic.node import Agreement, Method, Node

# Sends objects of more than 2 GB, too.
OBJECTS = pkl5.Intracomm(WORLD)


class RehearsalNode(Node):
    """Draws the blocks in turn, so that every worker soon has one to work on."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._turns = itertools.cycle(range(self.count))

    def draw(self) -> list[int]:
        return sorted(itertools.islice(self._turns, self.batch))


def unpack(job: bytes) -> tuple[Method, Agreement]:
    """A new instance of the solver. Only its parameters were pickled."""
    method, agreed = pickle.loads(job)
    method._seed = agreed.seed
    return method, agreed


def rehearse(job: bytes, part: Problem, blocks: dict[int, Problem], network: Network) -> None:
    """Load compiled code off the clock, and leave nothing else behind."""
    method, agreed = unpack(job)
    snapshot, rounds = Snapshot(type(method)), max(2, math.ceil(len(WORKERS) / agreed.batch))
    for _ in itertools.islice(method.rounds(RehearsalNode(agreed, part, blocks, network)), rounds):
        pass
    snapshot.restore()
    for block in blocks.values():
        forget_properties(block)
        forget_properties(block.design)


def timed_rounds(job: bytes, part: Problem, blocks: dict[int, Problem], network: Network) -> Iterator[Vector]:
    method, agreed = unpack(job)
    # Blocks that were pickled together share their ledger.
    part.ledger[:] = 0.0

    def rounds() -> Iterator[Vector]:
        # Within the generator, preparing the blocks falls on the clock.
        yield from method.rounds(Node(agreed, part, blocks, network))

    return rounds()


def coordinate(orders: Connection) -> None:
    job, outline = orders.recv_bytes(), orders.recv_bytes()
    for worker in WORKERS:
        OBJECTS.send((job, orders.recv_bytes()), worker)
    part, network = pickle.loads(outline), Coordinator()
    rehearse(job, part, {}, Coordinator())
    iterates, x = timed_rounds(job, part, {}, network), part.x0
    collect("ready")
    orders.send("ready")
    while True:
        # Between stretches every rank waits, as the clock does.
        wanted, done = orders.recv(), 0
        send(wanted, WORKERS)
        for x in itertools.islice(iterates, wanted):  # noqa: B007
            done += 1
            # Nothing is sent during a stretch, so this means that the team's process is gone.
            if orders.poll():
                return
        orders.send((done, sum(collect(done)), network.bits))
        orders.send(x)


def work() -> None:
    job, share = OBJECTS.recv(source=0, tag=0)
    blocks = pickle.loads(share)
    del share
    part = blocks[min(blocks)]
    rehearse(job, part, blocks, Worker())
    iterates = timed_rounds(job, part, blocks, Worker())
    wanted = ask("ready", None)
    while True:
        done = sum(1 for _ in itertools.islice(iterates, wanted))
        wanted = ask(done, part.passes)


def serve() -> None:
    if WORLD.rank == 0:
        with Client(sys.argv[1], "AF_UNIX") as orders:
            try:
                coordinate(orders)
            except Exception as error:
                orders.send(portable(error, 0))
    else:
        try:
            work()
        except Exception as error:
            send(portable(error, WORLD.rank), [0])
            # No reply comes: the coordinator passes the failure on, and then ends every rank.
            receive([0])


if __name__ == "__main__":
    try:
        with np.errstate(all="ignore"):
            serve()
    except ConnectionError:
        pass
    except Exception:
        traceback.print_exc()
    finally:
        # The other ranks are waiting for this one.
        WORLD.Abort(1)
