"""Symmetry reduction against Rumur's, on German's cache protocol."""

from __future__ import annotations

import re
from pathlib import Path

from harness import require_programs
from measure import Failure, Table, measure
from tools import Model, Outcome, Trawl, fastest

# Rumur takes minutes beyond these, so trawl runs the larger sizes alone.
COMPARED_CACHES = (5, 6)
LARGER_CACHES = (8,)


def run_rumur(source: Path, caches: int, folder: Path) -> Outcome:
    """The checker alone, without the time to generate and compile it."""
    text = re.sub(r"const N: \d+;", f"const N: {caches};", source.read_text(encoding="utf-8"))
    (folder / "model.m").write_text(text, encoding="utf-8")
    generate = [
        "rumur",
        "--threads",
        "1",
        "--symmetry-reduction",
        "heuristic",
        "--deadlock-detection",
        "stuck",
    ]
    measure([*generate, "--counterexample-trace", "off", "--output", "model.c", "model.m"], folder)
    measure(["gcc", "-std=c11", "-O3", "-march=native", "-o", "model", "model.c", "-lpthread"], folder)
    measured = measure(["./model"], folder)
    counts = re.findall(r"(\d+) states, (\d+) rules fired", measured.output)
    if not counts or "No error found" not in measured.output:
        raise Failure(f"Rumur did not finish:\n{measured.output[-2000:]}")
    states, transitions = counts[-1]
    return Outcome(measured.seconds, measured.peak_bytes, "holds", int(states), int(transitions))


def against_rumur(trawl: Trawl, folder: Path) -> None:
    require_programs("rumur")
    table = Table(
        "Symmetry: german.pml against german.m, on one thread (seconds)",
        "caches",
        "Rumur's states",
        "trawl's states",
        "Rumur",
        "trawl",
        "trawl, compiling too",
        "Rumur / trawl",
    )
    for caches in (*COMPARED_CACHES, *LARGER_CACHES):
        model = Model(folder / "german.pml", (f"-DN={caches}",))
        if caches in LARGER_CACHES:
            ours = trawl.warm(model, "--threads", "1", repeats=1).require(model, verdict="holds")
            table.add(caches, None, ours.states, None, ours.seconds, None, None)
            continue
        ours = trawl.warm(model, "--threads", "1").require(model, verdict="holds")
        cold = trawl.cold(model, "--threads", "1")
        theirs = fastest(
            [run_rumur(folder / "german.m", caches, trawl.fresh_folder()) for _ in range(trawl.repeats)]
        )
        table.add(
            caches,
            theirs.states,
            ours.states,
            theirs.seconds,
            ours.seconds,
            cold.seconds,
            theirs.seconds / ours.seconds,
        )
