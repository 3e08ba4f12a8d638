"""The tables about memory: how much a state takes, and what happens when there is too little."""

from __future__ import annotations

from measure import Failure, Table
from suite import OWN_MODELS, WHOLE_SPACE, Bench, best_case, unreduced_pan
from tools import Model

FULL_SPACE = (*WHOLE_SPACE, "--no-reduce")


def memory(bench: Bench) -> None:
    columns = ("pan", "auto", "compact", "flat", "tree", "time of compact / auto")
    table = Table("Peak resident bytes per state", "model", *columns)
    for model, row in bench.standard():
        usual = bench.ours(model, row, 1)
        others = [bench.ours(model, row, 1, "--store", store) for store in ("compact", "flat", "tree")]
        table.add(
            model.name,
            *[outcome.peak_bytes / usual.states for outcome in (bench.pan(model, row), usual, *others)],
            others[0].seconds / usual.seconds,
        )
    table.summarise(*columns)


def compact(bench: Bench) -> None:
    """pan's -DMA takes minutes for a large model, so this has the two smallest."""
    names = ("-DCOLLAPSE", "-DMA", "--store compact")
    table = Table(
        "Exact compression", "model", *(f"{name}, {unit}" for unit in ("s", "MiB") for name in names)
    )
    for model, row in sorted(bench.standard(), key=lambda pair: int(pair[1]["transitions"]))[:2]:
        # It keeps no hash table, so a small one is its best case.
        automaton = bench.spin.warm(
            model,
            unreduced_pan("-DMA=128"),
            "-A",
            "-E",
            "-n",
            *best_case(1, int(row["pan_depth"])),
            repeats=1,
        ).require(model, states=int(row["states"]))
        outcomes = [
            bench.pan(model, row, "-DCOLLAPSE", repeats=1),
            automaton,
            bench.ours(model, row, 1, "--store", "compact"),
        ]
        table.add(
            model.name,
            *(outcome.seconds for outcome in outcomes),
            *(outcome.peak_bytes >> 20 for outcome in outcomes),
        )


def spilling(bench: Bench) -> None:
    states, key_bytes = 40_000_001, 16
    model = Model(OWN_MODELS / "scrambled.pml", (f"-DCOUNT={states}",))
    table = Table(
        "Random data, on one core", "--memory", "seconds", "against ample memory", "peak MiB", "MiB in files"
    )
    ample = bench.trawl.warm(model, *FULL_SPACE, "--threads", "1")
    tenth = str(states * key_bytes // 10)
    short = bench.trawl.warm(model, *FULL_SPACE, "--threads", "1", "--memory", tenth)
    for name, outcome in (("ample", ample), (tenth, short)):
        outcome.require(model, states=states, verdict="holds")
        spilled = outcome.search.get("spilled_bytes", 0)
        table.add(
            name, outcome.seconds, outcome.seconds / ample.seconds, outcome.peak_bytes >> 20, spilled >> 20
        )


def billion(bench: Bench) -> None:
    model = Model(OWN_MODELS / "odometer.pml", ("-DTOP=63",))
    table = Table(
        "A billion states in 4 GB, on all cores", "model", "states", "seconds", "peak bytes per state"
    )
    outcome = bench.trawl.warm(model, *FULL_SPACE, "--memory", "4e9", repeats=1)
    outcome.require(model, states=64**5, verdict="holds")
    table.add(model.name, outcome.states, outcome.seconds, outcome.peak_bytes / outcome.states)


def cycles_memory(bench: Bench) -> None:
    model = Model(OWN_MODELS / "odometer.pml", ("-DTOP=39",))
    table = Table(
        "A formula that holds, in 12 bytes a state", "model", "states", "seconds", "peak bytes per state"
    )
    outcome = bench.trawl.warm(
        model, "--ltl", "<> done", "--no-reduce", "--memory", str(12 * 40**5), repeats=1
    )
    if outcome.verdict != "holds":
        raise Failure(f"{model.name}: the search ended with {outcome.search['stop']}")
    table.add(model.name, outcome.states, outcome.seconds, outcome.peak_bytes / outcome.states)
