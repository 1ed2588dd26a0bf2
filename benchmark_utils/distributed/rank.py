"""The program of every MPI rank. Rank 0 takes its orders from benchopt, over the socket named in `argv`."""

import pickle
import sys
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Client, Connection

import numpy as np
from mpi4py.util import pkl5

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.distributed.network import WORKERS, WORLD, Coordinator, Worker, wait
from benchmark_utils.stochastic.plan import Plan
from benchmark_utils.stochastic.rounds import Rule, rounds
from benchmark_utils.stochastic.sampling import DataSampling

# Sends objects of more than 2 GB, too.
OBJECTS = pkl5.Intracomm(WORLD)


def rehearse(rule: Rule, plan: Plan) -> tuple[Array, Array]:
    """Load the rule's compiled code off the clock, and return an example of each message."""
    upload = rule.upload(plan.x0, 0)
    download = rule.combine(upload[None], plan.x0.size, 0)
    rule.update(plan.x0, download, 1.0)
    return upload, download


def stretches(orders: Connection | None) -> Iterator[int]:
    """How many rounds to run next. Between stretches every rank waits, as the clock does."""
    while True:
        count = np.array([orders.recv() if orders else 0])
        wait([WORLD.Ibcast(count)])
        yield int(count[0])


def coordinate(orders: Connection) -> None:
    job = orders.recv_bytes()
    for worker in WORKERS:
        OBJECTS.send((job, orders.recv_bytes()), worker)
    rule, plan = pickle.loads(job)
    network = Coordinator(rehearse(rule, plan)[0], plan.batch)
    iterates = rounds(rule, plan, DataSampling({}), network)
    wait([WORLD.Ibarrier()])
    orders.send("ready")
    for count in stretches(orders):
        for _ in range(count):
            x = next(iterates)
            # Nothing is sent during a stretch, so this means that benchopt is gone.
            if orders.poll():
                return
        orders.send(network.bits)
        orders.send(x)


def work() -> None:
    job, share = OBJECTS.recv(source=0)
    (rule, plan), blocks = pickle.loads(job), pickle.loads(share)
    del share
    network = Worker(rehearse(rule, plan)[1])
    list(DataSampling(blocks).gaps(plan.x0, list(blocks), *plan.steps.at(0)))
    wait([WORLD.Ibarrier()])
    iterates = None
    for count in stretches(None):
        iterates = iterates or rounds(rule, plan, DataSampling(blocks), network)
        for _ in range(count):
            next(iterates)


if __name__ == "__main__":
    try:
        with np.errstate(all="ignore"):
            coordinate(Client(sys.argv[1], "AF_UNIX")) if WORLD.rank == 0 else work()
    except (EOFError, ConnectionError):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        # The other ranks are waiting for this one.
        WORLD.Abort(1)
