"""What is measured: one function for each table."""

from __future__ import annotations

import csv
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness import ROOT
from measure import Failure, Table
from plot import bar_chart
from scaling import Run, check_model, total
from tools import Model, Outcome, PanBuild, Spin, Trawl, fastest

Row = dict[str, str]
OWN_MODELS = ROOT / "bench" / "models"
NO_OPTIMISATIONS = ("-o1", "-o2", "-o3")
WHOLE_SPACE = ("--safety", "--keep-going")
# On some models -DBFS_PAR visits states again and again.
PARALLEL_PAN_SECONDS = 120


def unreduced_pan(*more: str) -> PanBuild:
    return PanBuild(NO_OPTIMISATIONS, ("-O2", "-DNOREDUCE", "-DSAFETY", "-DNOCLAIM", "-DNOFAIR", *more))


def best_case(states: int, depth: int) -> list[str]:
    """The smallest table with a slot for every state, and just enough stack. trawl gets no such hints."""
    return [f"-w{max((states - 1).bit_length(), 10)}", f"-m{depth + 1000}"]


@dataclass
class Bench:
    trawl: Trawl
    spin: Spin
    corpus: Path
    wanted: re.Pattern[str]
    plot: Path | None
    # Several tables compare with the same runs.
    done: dict[object, Outcome] = field(default_factory=dict)

    def rows(self, table: str, **cells: str) -> Iterator[tuple[Model, Row]]:
        with (self.corpus / table).open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                if self.wanted.search(row["path"]) and cells.items() <= row.items():
                    defines = () if row["defines"] == "-" else tuple(shlex.split(row["defines"]))
                    yield Model((self.corpus / table).parent / row["path"], defines), row

    def standard(self) -> Iterator[tuple[Model, Row]]:
        return self.rows("bench/expected.tsv", size="standard")

    def ours(
        self, model: Model, row: Row, threads: int, *more: str, ranks: int = 1, weigh_ranks: bool = False
    ) -> Outcome:
        key = (model, threads, more, ranks, weigh_ranks)
        if key not in self.done:
            options = [*WHOLE_SPACE, "--no-reduce", "--threads", str(threads), *more]
            outcome = self.trawl.warm(
                model, *options, ranks=ranks, repeats=int(weigh_ranks), weigh_ranks=weigh_ranks
            )
            self.done[key] = outcome.require(
                model, states=int(row["states"]), transitions=int(row["transitions"]) - 1
            )
        return self.done[key]

    def pan(self, model: Model, row: Row, *defines: str, repeats: int = 0) -> Outcome:
        if (model, defines) not in self.done:
            options = ["-A", "-E", "-n", *best_case(int(row["states"]), int(row["pan_depth"]))]
            outcome = self.spin.warm(model, unreduced_pan(*defines), *options, repeats=repeats)
            # pan prints eight digits.
            if abs(outcome.states - int(row["states"])) > int(row["states"]) // 10**7:
                raise Failure(
                    f"{model.name}: pan stored {outcome.states} states, and should store {row['states']}"
                )
            self.done[model, defines] = outcome
        return self.done[model, defines]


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
    )
    bars = []
    for model, row in bench.standard():
        pan, one, two = (
            bench.pan(model, row).seconds,
            bench.ours(model, row, 1).seconds,
            bench.ours(model, row, 2).seconds,
        )
        table.add(model.name, int(row["states"]), pan, one, two, pan / one, pan / two, one / two)
        bars.append((model.name, (pan / one, pan / two)))
    table.summarise("pan / 1", "pan / 2", "1 / 2")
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


def ranks(bench: Bench) -> None:
    ratios = ("1 / 2", "1 / 2, the search alone")
    title = "Ranks of one thread (seconds, with mpirun's start)"
    table = Table(title, "model", "1 rank", "2 ranks", *ratios, "waiting, %")
    for model, row in bench.standard():
        one, two = bench.ours(model, row, 1), bench.ours(model, row, 1, ranks=2)
        table.add(
            model.name,
            one.seconds,
            two.seconds,
            one.seconds / two.seconds,
            one.search["seconds"] / two.search["seconds"],
            100 * total(two, "waiting_seconds") / (2 * two.search["seconds"]),
        )
    table.summarise(*ratios)


def scaling(bench: Bench) -> None:
    def corridor(count: int) -> Outcome:
        options = [*WHOLE_SPACE, "--no-reduce", "--threads", "1"]
        return bench.trawl.warm(Model(OWN_MODELS / "corridor.pml"), *options, ranks=count)

    def on_ranks(model: Model, row: Row) -> Run:
        return lambda count: bench.ours(model, row, 1, ranks=count)

    check_model(corridor, [(model.name, on_ranks(model, row)) for model, row in bench.standard()])


def memory(bench: Bench) -> None:
    columns = ("pan", "-DCOLLAPSE", "flat", "tree", "tree, 16 ranks", "time of tree / flat")
    table = Table("Peak resident bytes per state", "model", *columns)
    for model, row in bench.standard():
        flat, tree = (bench.ours(model, row, 1, "--store", store) for store in ("flat", "tree"))
        spread = bench.ours(model, row, 1, "--store", "tree", ranks=16, weigh_ranks=True)
        outcomes = [bench.pan(model, row), bench.pan(model, row, "-DCOLLAPSE", repeats=1), flat, tree, spread]
        table.add(
            model.name,
            *[outcome.peak_bytes / tree.states for outcome in outcomes],
            tree.seconds / flat.seconds,
        )
    table.summarise(*columns)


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
    table = Table(
        "Large models, on one core",
        "model",
        "states",
        "pan, s",
        "trawl, s",
        "pan / trawl",
        "pan, GB",
        "trawl, GB",
        "with --memory 4e9, s",
        "its GB",
    )
    for model, row in bench.rows("bench/expected.tsv", size="large"):
        ours, bounded, pan = (
            bench.ours(model, row, 1),
            bench.ours(model, row, 1, "--memory", "4e9"),
            bench.pan(model, row, repeats=1),
        )
        table.add(
            model.name,
            ours.states,
            pan.seconds,
            ours.seconds,
            pan.seconds / ours.seconds,
            pan.peak_bytes / 1e9,
            ours.peak_bytes / 1e9,
            bounded.seconds,
            bounded.peak_bytes / 1e9,
        )
    table.summarise("pan / trawl")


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
            options = [
                "--ltl",
                row["formula"],
                "--no-reduce",
                "--threads",
                "2",
                *(["--fair"] if fair else []),
            ]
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
    for model, row in list(bench.rows("bench/expected.tsv", size="large"))[:1]:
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


SECTIONS: dict[str, Callable[[Bench], None]] = {
    section.__name__.replace("_", "-"): section
    for section in (
        latency,
        unreduced,
        parallel_pan,
        ranks,
        scaling,
        memory,
        defaults,
        corpus,
        liveness,
        swarm,
        checkpoints,
        large,
    )
}
