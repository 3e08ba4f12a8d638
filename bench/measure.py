"""Timing whole processes, and printing tables."""

from __future__ import annotations

import os
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


class Failure(Exception):
    """A run went wrong or gave another answer, so that its time means nothing."""


@dataclass
class Measurement:
    seconds: float
    peak_bytes: int
    output: str


def reap(process: subprocess.Popen[bytes]) -> int:
    """Waits for the process, and returns its peak resident memory."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return int(usage.ru_maxrss) * 1024


def measure(
    command: Sequence[str], folder: Path, codes: Sequence[int] = (0,), env: dict[str, str] | None = None
) -> Measurement:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        peak = reap(process)
        seconds = time.perf_counter() - start
        output.seek(0)
        text = output.read().decode(errors="replace")
    if process.returncode not in codes:
        raise Failure(f"{shlex.join(command)} exited with {process.returncode}:\n{text[-2000:]}")
    return Measurement(seconds, peak, text)


def describe_machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8")) or [
        os.uname().machine
    ]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    spin, gcc = (
        measure(command, Path()).output.strip() for command in (["spin", "-V"], ["gcc", "-dumpfullversion"])
    )
    load = os.getloadavg()[0]
    return f"{processor[0]}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, load {load:.1f}; {spin.split(' --')[0]}, gcc {gcc}."


class Table:
    """Prints each row at once. Whole numbers are counts, and other numbers get three digits."""

    def __init__(self, title: str, *columns: str) -> None:
        self.columns = columns
        self.rows: list[Sequence[str | float | None]] = []
        print(f"\n### {title}\n")
        self.line(*columns)
        self.line("---", *["---:"] * (len(columns) - 1))

    @staticmethod
    def line(*cells: str | float | None) -> None:
        def text(cell: str | float | None) -> str:
            if cell is None or isinstance(cell, str):
                return (cell or "").replace("|", "\\|")
            return f"{cell:,.0f}" if isinstance(cell, int) or abs(cell) >= 100 else f"{cell:#.3g}".rstrip(".")

        print(f"| {' | '.join(map(text, cells))} |", flush=True)

    def add(self, *cells: str | float | None) -> None:
        self.rows.append(cells)
        self.line(*cells)

    def summarise(self, *names: str) -> None:
        """Adds the geometric mean and the extremes of the named columns."""
        columns = [
            [cell for row in self.rows if isinstance(cell := row[i], float) and name in names]
            for i, name in enumerate(self.columns)
        ]
        if any(columns):
            self.line(
                "**geometric mean**",
                *[
                    statistics.geometric_mean(cells) if min(cells, default=0) > 0 else None
                    for cells in columns[1:]
                ],
            )
            self.line("least", *[min(cells, default=None) for cells in columns[1:]])
            self.line("greatest", *[max(cells, default=None) for cells in columns[1:]])
