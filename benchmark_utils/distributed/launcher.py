"""Choosing the program that starts MPI ranks, and where."""

import importlib.util
import os
import shlex
import shutil
import socket
import sys
from pathlib import Path

from benchmark_utils.compiler.jit import ROOT
from benchmark_utils.compiler.threads import available_threads
from benchmark_utils.errors import BadInput


def launcher(workers: int) -> tuple[list[str], dict[str, str]]:
    """The command that starts ranks, and its environment."""
    if not hasattr(socket, "AF_UNIX"):
        raise BadInput(f"n_workers={workers} needs Unix sockets, which Windows lacks. Leave it out, or use WSL.")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))}
    if "MPIEXEC" in os.environ or "HYDRA_HOST_FILE" in os.environ:
        program, *options = shlex.split(os.environ.get("MPIEXEC") or "mpiexec")
    else:
        # On one host, this launcher and shared memory open no port at all. `mpiexec` listens on every interface.
        program, options = "mpiexec.gforker", []
        environment |= {"MPIR_CVAR_CH4_NETMOD": "ucx", "UCX_TLS": "self,sm"}
        environment["OMP_NUM_THREADS"] = str(max(available_threads() // workers, 1))
    path = shutil.which(program, path=os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]))
    if not path or not importlib.util.find_spec("mpi4py"):
        raise BadInput(f"n_workers={workers} needs mpi4py and {program}. Install them with: pip install mpi4py mpich")
    return [path, *options, "-n", str(workers + 1)], environment


def describe_hosts() -> list[str]:
    """The user's launcher and host file, with the contents of any file that they name."""
    words = [*shlex.split(os.environ.get("MPIEXEC", "")), os.environ.get("HYDRA_HOST_FILE", "")]
    return words + [Path(word).read_text(errors="replace") for word in words[1:] or words if Path(word).is_file()]
