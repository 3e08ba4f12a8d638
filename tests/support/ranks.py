"""Finds the ranks of a running trawl, so that a test can signal one."""

from __future__ import annotations

import contextlib
import os
import signal
from pathlib import Path

from harness import PROGRAM

# How a run ends when a rank is killed: alone, under MPICH's launcher, and under OpenMPI's.
KILLED = (-signal.SIGKILL, signal.SIGKILL, 128 + signal.SIGKILL)


def trawl_processes(parent: int) -> list[int]:
    """The process itself if it is trawl, or else the ranks that it has started."""
    with contextlib.suppress(OSError):
        if os.readlink(f"/proc/{parent}/exe") == PROGRAM:
            return [parent]
        children = [
            int(child)
            for task in Path(f"/proc/{parent}/task").iterdir()
            for child in (task / "children").read_text().split()
        ]
        return [rank for child in children for rank in trawl_processes(child)]
    return []
