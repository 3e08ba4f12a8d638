#!/usr/bin/env python3
"""Measures `trawl monitor` beside Python's JSON parser alone. docs/benchmarks.md has the method."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "support"))
from harness import PROGRAM, ROOT  # noqa: E402
from measure import Table, describe_machine, measure  # noqa: E402

LIVE = 100_000
TRAVEL = ROOT / "examples" / "travel"


def sales(rounds: int) -> Iterator[str]:
    """In each round, all instances are live together and go through one sale."""
    steps = [("OFFER", "Success"), ("PO7DAY", "TecFail"), ("PO7DAY", "Success"), ("PAY15DSC", "Success")]
    for turn in range(rounds):
        for hour, (name, status) in enumerate(steps):
            parties = ("seller", "buyer") if name == "OFFER" else ("buyer", "seller")
            for key in range(LIVE):
                yield (
                    f'{{"ts":"{2030 + turn}-01-01T{hour:02}:00:00Z","instance":"s{turn}-{key}","type":"{name}",'
                    f'"originator":"{parties[0]}","responder":"{parties[1]}","status":"{status}"}}\n'
                )


def trips(rounds: int) -> Iterator[str]:
    """The travel agent's ten messages, for all keys by turns. A round takes 40 s, so that its timers expire."""
    sample = [json.loads(line) for line in (TRAVEL / "travel.jsonl").read_text(encoding="utf-8").splitlines()]
    steps = [
        json.dumps({**one, "time": "@", "key": "#"}, separators=(",", ":"))
        for one in sample
        if one.get("key") == "c1"
    ]
    for turn in range(rounds):
        for second, step in enumerate(steps):
            before, between, after = step.replace('"@"', "#").split("#")
            for key in range(LIVE):
                yield f"{before}{40 * turn + second}.{key:05}{between}c{turn}-{key}{after}\n"


def signals(events: int) -> Iterator[str]:
    """Every tenth event is p. It is answered by q five seconds later, and all others are r."""
    for i in range(events):
        name = "p" if i % 10 == 0 else "q" if i % 10 == 5 else "r"
        yield f'{{"time":{i},"key":"k{i // 10 % 64}","event":"{name}","from":"A","to":"B"}}\n'


PATTERNS = {
    "response": "T(Idle > Armed) : p() / { start t BOUNDs; }; * -> T(Armed > Done) : q(); T(Armed) : timeout(t) / { fail; };",
    "absence": "T(Idle > Armed) : p() / { start t BOUNDs; }; * -> T(Armed) : s() / { fail; }; T(Armed > Done) : timeout(t);",
}


def pattern(folder: Path, name: str, bound: int) -> Path:
    rules = "* -> " + PATTERNS[name].replace("BOUND", str(bound)).replace("T(", "B(")
    path = folder / "pattern.msc"
    path.write_text(
        "assertion P { event p(); event q(); event r(); event s(); timer t; task A;"
        f"task B {{ state Idle; state Armed; final Done; }} {rules} }}",
        encoding="utf-8",
    )
    return path


class Logs:
    def __init__(self, program: str, folder: Path, title: str) -> None:
        self.program, self.folder = program, folder
        self.table = Table(title, "log", "events", "threads", "events / s", "against json.loads", "peak MiB")

    def add(self, name: str, rules: Path, lines: Iterator[str], threads: tuple[int, ...] = (1,)) -> None:
        log = self.folder / "log.jsonl"
        with log.open("w", encoding="utf-8") as file:
            file.writelines(lines)
        start = time.perf_counter()
        with log.open(encoding="utf-8") as file:
            events = sum(1 for line in file if json.loads(line))
        parsing = time.perf_counter() - start
        for count in threads:
            options = ["--threads", str(count)] if rules.suffix == ".msc" else ["--remember", "500000"]
            command = [
                "sh",
                "-c",
                'exec "$@" >/dev/null',
                "sh",
                self.program,
                "monitor",
                str(rules),
                str(log),
                *options,
            ]
            best = min((measure(command, self.folder) for _ in range(3)), key=lambda run: run.seconds)
            self.table.add(
                name,
                events,
                count,
                round(events / best.seconds),
                parsing / best.seconds,
                best.peak_bytes / 2**20,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=PROGRAM)
    program = str(Path(parser.parse_args().program).resolve())
    print(describe_machine())
    with tempfile.TemporaryDirectory() as folder:
        logs = Logs(program, Path(folder), "The contract checker, with 100,000 live instances")
        for rounds in (2, 10, 20):
            logs.add(f"{rounds} sales for each", ROOT / "examples" / "contract" / "sale.erop", sales(rounds))
        logs = Logs(program, Path(folder), "Assertions")
        for name in PATTERNS:
            for bound in (10, 100, 10_000):
                logs.add(
                    f"bounded {name}, {bound} s", pattern(Path(folder), name, bound), signals(10**6), (1, 2)
                )
        for rounds in (1, 10):
            logs.add("the travel agent, 100,000 live keys", TRAVEL / "travel.msc", trips(rounds), (1, 2))


if __name__ == "__main__":
    main()
