"""What is measured: one function for each table."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from distribution import lasso, many_ranks, partition, ranks, scaling
from harness import ROOT
from measure import Failure, Table
from memory import billion, compact, cycles_memory, memory, spilling
from network import network
from plot import bar_chart
from suite import NO_OPTIMISATIONS, OWN_MODELS, WHOLE_SPACE, Bench, best_case, formula_options, unreduced_pan
from symmetry import against_rumur
from tools import Model, PanBuild, fastest

# On some models -DBFS_PAR visits states again and again.
PARALLEL_PAN_SECONDS = 120


def unreduced(bench: Bench) -> None:
    table = Table(
        "The full state space (seconds)",
        "model",
        "states",
        "pan",
        "1 thread",
        "2 threads",
        "pan / 1",
        "pan / 2",
        "1 / 2",
        "peak bytes per state",
    )
    bars = []
    for model, row in bench.standard():
        pan, one, two = (
            bench.pan(model, row).seconds,
            bench.ours(model, row, 1).seconds,
            bench.ours(model, row, 2).seconds,
        )
        room = bench.ours(model, row, 1).peak_bytes / int(row["states"])
        table.add(model.name, int(row["states"]), pan, one, two, pan / one, pan / two, one / two, room)
        bars.append((model.name, (pan / one, pan / two)))
    table.summarise("pan / 1", "pan / 2", "1 / 2", "peak bytes per state")
    if bench.plot:
        title = "Times as fast as SPIN's pan, over the full state space"
        bench.plot.write_text(bar_chart(title, ("1 thread", "2 threads"), bars), encoding="utf-8")


def parallel_pan(bench: Bench) -> None:
    table = Table(
        "Two cores: pan's lossy -DBFS_PAR (seconds)", "model", "-DBFS_PAR", "its states", "2 threads", "ratio"
    )
    for model, row in bench.standard():
        ours = bench.ours(model, row, 2).seconds
        try:
            # Its table does not grow, and loses states as it fills.
            pan = bench.spin.warm(
                model,
                unreduced_pan("-DBFS_PAR"),
                "-A",
                "-E",
                "-n",
                "-u2",
                best_case(2 * int(row["states"]), 0)[0],
                time_limit=PARALLEL_PAN_SECONDS,
            )
            table.add(model.name, pan.seconds, pan.states, ours, pan.seconds / ours)
        except Failure:
            table.add(model.name, "did not finish", None, ours, None)
    table.summarise("ratio")


def written_by_hand(bench: Bench) -> Iterator[Model]:
    """Models with long states and buffered channels: two protocols, and the three largest of the corpus."""
    protocols = (("german.pml", "-DN=4"), ("raft.pml", "-DMAXTERM=2"))
    yield from (
        Model(bench.corpus / "reductions" / name, (define,))
        for name, define in protocols
        if bench.wanted.search(name)
    )
    counted = [
        (int(row["states"]), model)
        for model, row in bench.rows("promela/expected.tsv")
        if row["states"] != "-"
    ]
    yield from (model for _, model in sorted(counted, key=lambda pair: -pair[0])[:3])


def handwritten(bench: Bench) -> None:
    columns = ("pan / 1", "pan / 2", "peak bytes per state")
    table = Table(
        "Models written by hand, in full (seconds)",
        "model",
        "states",
        "pan",
        "1 thread",
        "2 threads",
        *columns,
    )
    for model in written_by_hand(bench):
        one, two = (
            bench.trawl.warm(model, *WHOLE_SPACE, "--no-reduce", "--threads", threads) for threads in "12"
        )
        # Their depths are not recorded, and no stack is deeper than there are states.
        pan = bench.spin.warm(
            model, unreduced_pan("-DVECTORSZ=2048"), "-A", "-E", "-n", *best_case(one.states, one.states)
        )
        pan.require(model, states=one.states)
        table.add(
            model.name,
            one.states,
            pan.seconds,
            one.seconds,
            two.seconds,
            pan.seconds / one.seconds,
            pan.seconds / two.seconds,
            one.peak_bytes / one.states,
        )
    table.summarise(*columns)


def baseline(bench: Bench) -> None:
    if bench.baseline is None:
        return
    table = Table(
        "At the defaults with an empty cache, against --baseline (seconds)",
        "model",
        "its states",
        "states",
        "baseline",
        "trawl",
        "ratio",
    )
    for model in [*(model for model, _ in bench.standard()), *written_by_hand(bench)]:
        before, now = bench.baseline.cold(model, *WHOLE_SPACE), bench.trawl.cold(model, *WHOLE_SPACE)
        if before.states >= 10**6:
            now.require(model, verdict=before.verdict)
            table.add(
                model.name,
                before.states,
                now.states,
                before.seconds,
                now.seconds,
                before.seconds / now.seconds,
            )
    table.summarise("ratio")


def defaults(bench: Bench) -> None:
    table = Table(
        "Both at their defaults, from source text to verdict",
        "model",
        "SPIN's states",
        "trawl's states",
        "trawl / SPIN",
        "SPIN, s",
        "trawl, s",
        "SPIN / trawl",
    )
    for model, row in bench.standard():
        # A reduced search can go deeper than the full one.
        options = ["-A", "-E", "-n", *best_case(int(row["states"]), 2 * int(row["pan_depth"]))]
        build = PanBuild((), ("-O2", "-DSAFETY", "-DNOCLAIM"))
        options[3] = best_case(bench.spin.warm(model, build, *options, repeats=1).states, 0)[0]
        pan, ours = bench.spin.cold(model, build, *options), bench.trawl.cold(model, *WHOLE_SPACE)
        if not ours.search["complete"]:
            raise Failure(f"{model.name}: the search is not complete")
        table.add(
            model.name,
            pan.states,
            ours.states,
            ours.states / pan.states,
            pan.seconds,
            ours.seconds,
            pan.seconds / ours.seconds,
        )
    table.summarise("trawl / SPIN", "SPIN / trawl")


def corpus(bench: Bench) -> None:
    table = Table(
        "States stored at the defaults, over the corpus; listed where trawl has more",
        "model",
        "SPIN",
        "trawl",
        "trawl / SPIN",
    )
    build = PanBuild((), ("-O0", "-DSAFETY", "-DNOCLAIM", "-DVECTORSZ=8192"))
    for model, row in bench.rows("promela/expected.tsv"):
        if row["states"] == "-":
            continue
        ours = bench.trawl.cold(model, *WHOLE_SPACE, "--allow-c", repeats=1)
        try:
            pan = bench.spin.warm(
                model,
                build,
                "-A",
                "-E",
                "-n",
                *best_case(int(row["states"]), 4 * int(row["states"]) + 10**5),
                repeats=1,
            ).require(model, verdict="holds")
        except Failure:
            table.line(model.name, "did not finish", ours.states, None)
            continue
        cells = (model.name, pan.states, ours.states, ours.states / pan.states)
        table.rows.append(cells)
        if ours.states > pan.states:
            table.line(*cells)
    table.line(f"of {len(table.rows)} models", None, None, None)
    table.summarise("trawl / SPIN")


def large(bench: Bench) -> None:
    ratios = ("pan / trawl", "pan / trawl in 400M")
    table = Table(
        "Large models, on one core",
        "model",
        "states",
        "pan, s",
        "trawl, s",
        "in 400M, s",
        *ratios,
        "pan, MiB",
        "trawl, MiB",
        "in 400M, MiB",
    )
    for model, row in bench.large():
        pan = bench.pan(model, row, repeats=1)
        ours, bounded = bench.ours(model, row, 1), bench.ours(model, row, 1, "--memory", "400M")
        table.add(
            model.name,
            ours.states,
            *(outcome.seconds for outcome in (pan, ours, bounded)),
            pan.seconds / ours.seconds,
            pan.seconds / bounded.seconds,
            *(outcome.peak_bytes >> 20 for outcome in (pan, ours, bounded)),
        )
    table.summarise(*ratios)


def liveness(bench: Bench) -> None:
    for verdict, title in (("holds", "the search alone"), ("violated", "from source text to verdict")):
        table = Table(
            f"Formulas, unreduced, verdict {verdict}: {title} (seconds)",
            "model",
            "formula",
            "fairness",
            "SPIN",
            "2 threads",
            "ratio",
        )
        for model, row in bench.rows("bench/liveness.tsv", verdict=verdict):
            fair = row["fairness"] == "weak"
            options = formula_options(row, threads=2)
            ours = (
                bench.trawl.warm(model, *options) if verdict == "holds" else bench.trawl.cold(model, *options)
            )
            claimed = Model(bench.spin.scratch / model.path.name, model.defines)
            claimed.path.write_text(
                f'#include "{model.path}"\nltl wanted {{ {row["formula"]} }}\n', encoding="utf-8"
            )
            build = PanBuild(NO_OPTIMISATIONS, ("-O2", "-DNOREDUCE", *(["-DNFAIR=4"] if fair else [])))
            pan_options = [
                "-a",
                "-n",
                *(["-f"] if fair else []),
                *best_case(2 * ours.states, int(row["pan_depth"])),
            ]
            if verdict == "holds":
                pan = bench.spin.warm(claimed, build, *pan_options)
            else:
                pan = bench.spin.cold(claimed, build, *pan_options)
            for outcome in (ours, pan):
                outcome.require(model, verdict=verdict)
            table.add(
                model.name,
                f"`{row['formula']}`",
                row["fairness"],
                pan.seconds,
                ours.seconds,
                pan.seconds / ours.seconds,
            )
        table.summarise("ratio")


def latency(bench: Bench) -> None:
    table = Table("Small jobs, from source text to verdict (seconds)", "job", "SPIN", "trawl", "ratio")
    build = PanBuild((), ("-O2", "-DSAFETY"))
    for model, verdict, depth in (
        (Model(ROOT / "examples" / "lock.pml"), "violated", 10**4),
        (Model(ROOT / "examples" / "alternating_bit.pml"), "holds", 10**4),
        (Model(OWN_MODELS / "counter.pml"), "holds", 10**6),
    ):
        pan = bench.spin.cold(model, build, "-n", *best_case(depth, depth)).require(model, verdict=verdict)
        ours = bench.trawl.cold(model, "--safety").require(model, verdict=verdict)
        table.add(model.name, pan.seconds, ours.seconds, pan.seconds / ours.seconds)
    measured, result = bench.trawl.run(
        ["sweep", str(ROOT / "examples" / "alternating_bit.pml"), "-DITEMS=1..100"],
        bench.trawl.fresh_folder(),
    )
    table.add(
        f"a sweep of alternating_bit.pml: {result['summary']['holds']} runs hold",
        None,
        measured.seconds,
        None,
    )


def swarm(bench: Bench) -> None:
    table = Table(
        "Swarm: a planted bug among over 10^12 states", "seed", "verdict", "states visited", "seconds"
    )
    for seed in "123":
        ours = bench.trawl.cold(
            Model(OWN_MODELS / "needle.pml"), "--search", "swarm", "--time", "60s", "--seed", seed, repeats=1
        )
        table.add(seed, ours.verdict, ours.states, ours.seconds)


def checkpoints(bench: Bench) -> None:
    columns = ("threads", "without", "with", "with / without", "saving", "saving / the rest of that run")
    table = Table("A checkpoint every 10 s (seconds)", "model", *columns)
    for model, row in list(bench.large())[-1:]:
        for threads in (1, 2):
            options = [*WHOLE_SPACE, "--no-reduce", "--threads", str(threads)]
            plain, saved = [], []
            # By turns, since the machine's speed drifts.
            for _ in range(bench.trawl.repeats):
                plain.append(bench.trawl.warm(model, *options, repeats=1))
                more = ["--checkpoint-every", "10s", "--checkpoint", str(bench.trawl.fresh_folder())]
                saved.append(bench.trawl.once(model, [*options, *more], bench.trawl.scratch / "warm"))
            for outcome in plain + saved:
                outcome.require(model, states=int(row["states"]), transitions=int(row["transitions"]) - 1)
            without, with_them = fastest(plain), fastest(saved)
            saving = with_them.search["saving_seconds"]
            table.add(
                model.name,
                threads,
                without.seconds,
                with_them.seconds,
                with_them.seconds / without.seconds,
                saving,
                saving / (with_them.seconds - saving),
            )


def symmetry(bench: Bench) -> None:
    against_rumur(bench.trawl, bench.corpus / "reductions")


SECTIONS: dict[str, Callable[[Bench], None]] = {
    section.__name__.replace("_", "-"): section
    for section in (
        latency,
        unreduced,
        parallel_pan,
        ranks,
        scaling,
        partition,
        lasso,
        network,
        many_ranks,
        memory,
        compact,
        handwritten,
        baseline,
        defaults,
        corpus,
        liveness,
        symmetry,
        swarm,
        checkpoints,
        spilling,
        cycles_memory,
        billion,
        large,
    )
}
