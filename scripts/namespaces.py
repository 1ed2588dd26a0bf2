"""Two hosts on this machine, as network namespaces joined by one link of limited speed. Needs root and iproute2."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

NEAR, FAR = (f"deconv-{side}-{os.getpid()}" for side in ("near", "far"))
ADDRESSES = {NEAR: "10.77.0.1", FAR: "10.77.0.2"}
DEVICE = "link0"


def _call(command: str) -> str:
    return subprocess.run(command.split(), check=True, stdout=subprocess.PIPE, text=True).stdout


@contextlib.contextmanager
def two_hosts(workers: int) -> Iterator[dict[str, str]]:
    """Give the environment in which MPI, started in `NEAR`, puts rank 0 there and the workers in `FAR`."""
    with contextlib.ExitStack() as stack:
        for host in ADDRESSES:
            _call(f"ip netns add {host}")
            stack.callback(_call, f"ip netns delete {host}")
        _call(f"ip link add {DEVICE} netns {NEAR} type veth peer name {DEVICE} netns {FAR}")
        for host, address in ADDRESSES.items():
            _call(f"ip -n {host} address add {address}/24 dev {DEVICE}")
            _call(f"ip -n {host} link set {DEVICE} up")
            _call(f"ip -n {host} link set lo up")
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "hosts").write_text(f"{ADDRESSES[NEAR]}:1\n{ADDRESSES[FAR]}:{workers}\n")
        # Stands in for rsh, whose first argument is the host.
        (folder / "enter").write_text(f'#!/bin/sh\nshift\nexec ip netns exec {FAR} sh -c "$*"\n')
        (folder / "enter").chmod(0o700)
        yield os.environ | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HYDRA_HOST_FILE": str(folder / "hosts"),
            "HYDRA_LAUNCHER": "rsh",
            "HYDRA_LAUNCHER_EXEC": str(folder / "enter"),
            "HYDRA_IFACE": DEVICE,
            # Shared memory would bypass the link.
            "UCX_TLS": "tcp,self",
            "UCX_NET_DEVICES": DEVICE,
            "OMP_NUM_THREADS": "1",
        }


def limit_link(megabits: int) -> None:
    for host in ADDRESSES:
        _call(f"tc -n {host} qdisc replace dev {DEVICE} root tbf rate {megabits}mbit burst 16k latency 400ms")


def bits_on_link() -> int:
    """The interface's own count, in both directions."""
    counters = json.loads(_call(f"ip -n {NEAR} -json -statistics link show {DEVICE}"))[0]["stats64"]
    return 8 * (counters["rx"]["bytes"] + counters["tx"]["bytes"])
