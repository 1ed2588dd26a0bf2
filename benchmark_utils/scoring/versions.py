"""The code that results come from: the libraries, Python, and this checkout."""

import functools
import importlib.metadata
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).resolve().parents[2]
_OURS = ("benchopt", "numba", "numpy", "scipy", "rocket-fft")
_PEERS = ("scikit-learn", "pyproximal", "sporco", "skglm", "mne", "glum", "ptychi", "cdtools-py")


@functools.cache
def library_versions() -> dict[str, str]:
    """The installed versions of the libraries whose speed is measured."""
    installed = {
        package.name.lower().replace("_", "-"): package.version for package in importlib.metadata.distributions()
    }
    return {name: installed[name] for name in (*_OURS, *_PEERS) if name in installed}


def _git(root: Path, *arguments: str) -> str | None:
    """Git's answer, or None if `root` is no checkout. A repository that merely surrounds it is not asked."""
    command = ["git", "--no-optional-locks", "--git-dir=.git", "--work-tree=.", *arguments]
    try:
        return subprocess.check_output(command, cwd=root, stderr=subprocess.DEVNULL).decode(errors="replace").strip()
    except (OSError, subprocess.CalledProcessError):
        return None


@functools.cache
def provenance(root: Path = _ROOT) -> dict[str, Any]:
    """A new solver counts as an edit; a new data file does not."""
    commit = _git(root, "rev-parse", "HEAD")
    changed = _git(root, "status", "--porcelain", "--untracked-files=no")
    added = _git(root, "ls-files", "--others", "--exclude-standard", "*.py")
    return {"commit": commit, "edited": bool(changed or added) if commit else None, "python": platform.python_version()}


@functools.cache
def remote_url(root: Path = _ROOT) -> str | None:
    """The web address of the remote `origin`, without credentials. None if there is no such remote on a server."""
    remote = _git(root, "config", "--get", "remote.origin.url") or ""
    path = r"(?P<path>[\w~][\w.~/-]*?)(?:\.git)?/?"
    if web := re.fullmatch(rf"(?P<scheme>https?)://(?:[^/]*@)?(?P<host>[\w.-]+(?::\d+)?)/{path}", remote):
        return f"{web['scheme']}://{web['host']}/{web['path']}"
    # Only these hosts are known to serve a page under the path that SSH uses.
    hosts = r"github\.com|gitlab\.com|codeberg\.org|bitbucket\.org"
    ssh = re.fullmatch(rf"(?:ssh://)?git@(?P<host>{hosts})[:/]{path}", remote)
    return f"https://{ssh['host']}/{ssh['path']}" if ssh else None
