"""The tables about ranks on one host: their speed, what they send, and how evenly they are loaded."""

from __future__ import annotations

import json
from pathlib import Path

from measure import Failure, Table, measure
from scaling import Run, check_model, total
from suite import OWN_MODELS, WHOLE_SPACE, Bench, Row, formula_options
from tools import Model, Outcome


def ranks(bench: Bench) -> None:
    ratios = ("1 / 2", "1 / 2, the search alone", "1 / 2 threads", "1 / 2, the reduced search alone")
    title = "Ranks of one thread (seconds, with mpirun's start)"
    table = Table(title, "model", "1 rank", "2 ranks", *ratios, "waiting, %")
    for model, row in bench.standard():
        one, two = bench.ours(model, row, 1), bench.ours(model, row, 1, ranks=2)
        reduced = [bench.trawl.warm(model, *WHOLE_SPACE, "--threads", "1", ranks=count) for count in (1, 2)]
        reduced[1].require(model, states=reduced[0].states, transitions=reduced[0].transitions)
        table.add(
            model.name,
            one.seconds,
            two.seconds,
            one.seconds / two.seconds,
            one.search["seconds"] / two.search["seconds"],
            one.search["seconds"] / bench.ours(model, row, 2).search["seconds"],
            reduced[0].search["seconds"] / reduced[1].search["seconds"],
            100 * total(two, "waiting_seconds") / (2 * two.search["seconds"]),
        )
    table.summarise(*ratios)

    table = Table("Formulas that hold (seconds of the search)", "model", "1 rank", "2 ranks", "1 / 2")
    for model, row in bench.rows("bench/liveness.tsv", verdict="holds"):
        options = formula_options(row, threads=1)
        alone, together = (
            bench.trawl.warm(model, *options, ranks=count).require(model, verdict="holds").search["seconds"]
            for count in (1, 2)
        )
        table.add(model.name, alone, together, alone / together)
    table.summarise("1 / 2")


def scaling(bench: Bench) -> None:
    def corridor(count: int) -> Outcome:
        options = [*WHOLE_SPACE, "--no-reduce", "--threads", "1"]
        return bench.trawl.warm(Model(OWN_MODELS / "corridor.pml"), *options, ranks=count)

    def on_ranks(model: Model, row: Row) -> Run:
        return lambda count: bench.ours(model, row, 1, ranks=count)

    check_model(corridor, [(model.name, on_ranks(model, row)) for model, row in bench.standard()])


def partition(bench: Bench) -> None:
    columns = (
        "bytes sent for each edge",
        "imbalance",
        "store on 16 / on 1",
        "the same, compact",
        "imbalance, compact",
    )
    table = Table("On 16 ranks", "model", *columns)
    for model, row in bench.standard():
        one, many, one_compact, many_compact = (
            bench.ours(model, row, 1, *store, ranks=count, repeats=1)
            for store in ((), ("--store", "compact"))
            for count in (1, 16)
        )
        table.add(
            model.name,
            total(many, "bytes_sent") / many.transitions,
            many.search["imbalance"],
            many.search["store_bytes"] / one.search["store_bytes"],
            many_compact.search["store_bytes"] / one_compact.search["store_bytes"],
            many_compact.search["imbalance"],
        )
    table.summarise(*columns)


def many_ranks(bench: Bench) -> None:
    """The ranks are threads of one process, so only what they count means anything."""
    columns = ("bytes sent for each edge", "imbalance")
    table = Table("On 256 simulated ranks", "model", *columns)
    program = Path(bench.trawl.program).parent / "bin" / "simulated_search"
    for model, row in bench.standard():
        found = json.loads(
            measure([str(program), "256", str(model.path), *model.defines], bench.trawl.scratch).output
        )
        if found["states"] != int(row["states"]):
            raise Failure(f"{model.name}: it has {found['states']} states, and should have {row['states']}")
        table.add(model.name, found["bytes_sent"] / found["transitions"], found["imbalance"])
    table.summarise(*columns)


def lasso(bench: Bench) -> None:
    model = Model(OWN_MODELS / "wheel.pml")
    table = Table("A lasso of 100,000 steps (seconds)", "what is timed", "1 rank", "3 ranks", "3 / 1")
    one, three = (
        bench.trawl.warm(model, "--property", "rests", "--threads", "1", ranks=count).require(
            model, verdict="violated"
        )
        for count in (1, 3)
    )
    table.add("the whole run", one.seconds, three.seconds, three.seconds / one.seconds)
    alone, together = one.search["seconds"], three.search["seconds"]
    table.add("the search and the lasso", alone, together, together / alone)
