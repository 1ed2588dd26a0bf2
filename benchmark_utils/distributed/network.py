"""The two ends of a round over MPI. Rank 0 combines; block `k` lives on rank `1 + k % workers`.

A worker sends one letter and then waits for the reply, even if none of its blocks was drawn. So whatever goes
wrong on a worker, an exception or a step that the others do not take, shows in the next letter and blocks no one.
"""

from typing import Any

from benchmark_utils.distributed.failure import raise_if_failure
from benchmark_utils.distributed.transport import WORLD, receive, send
from benchmark_utils.stochastic.network import Combine, Hub, Message

WORKERS = range(1, WORLD.size)


def collect(subject: Any) -> list[Any]:
    """What each worker has to say on `subject`."""
    letters = [raise_if_failure(letter) for letter in receive(WORKERS)]
    if any(theirs != subject for theirs, _ in letters):
        raise RuntimeError(
            "The MPI ranks are out of step. Each must make the same exchanges, with the same blocks drawn: "
            "decide these only from node.random and from what node.exchange returns."
        )
    return [content for _, content in letters]


def ask(subject: Any, content: Any) -> Any:
    """A worker's side of `collect`. Returns the coordinator's reply."""
    send((subject, content), [0])
    return receive([0])[0]


class Coordinator(Hub):
    def __init__(self) -> None:
        super().__init__(len(WORKERS))

    def exchange(self, drawn: list[int], uploads: list[Message], combine: Combine) -> Message:
        queues = [iter(sent) for sent in collect(drawn)]
        download = super().exchange(drawn, [next(queues[k % len(queues)]) for k in drawn], combine)
        send(download, WORKERS)
        return download


class Worker:
    def exchange(self, drawn: list[int], uploads: list[Message], combine: Combine) -> Message:
        return ask(drawn, uploads)
