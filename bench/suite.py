"""The models, and the runs that several tables share."""

from __future__ import annotations

import csv
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness import ROOT
from measure import Failure
from tools import Model, Outcome, PanBuild, Spin, Trawl

Row = dict[str, str]
OWN_MODELS = ROOT / "bench" / "models"
NO_OPTIMISATIONS = ("-o1", "-o2", "-o3")
WHOLE_SPACE = ("--safety", "--keep-going")


def unreduced_pan(*more: str) -> PanBuild:
    return PanBuild(NO_OPTIMISATIONS, ("-O2", "-DNOREDUCE", "-DSAFETY", "-DNOCLAIM", "-DNOFAIR", *more))


def best_case(states: int, depth: int) -> list[str]:
    """The smallest table with a slot for every state, and just enough stack. trawl gets no such hints."""
    return [f"-w{max((states - 1).bit_length(), 10)}", f"-m{depth + 1000}"]


def formula_options(row: Row, threads: int) -> list[str]:
    fairness = ["--fair"] if row["fairness"] == "weak" else []
    return ["--ltl", row["formula"], "--no-reduce", "--threads", str(threads), *fairness]


@dataclass
class Bench:
    trawl: Trawl
    spin: Spin
    corpus: Path
    wanted: re.Pattern[str]
    plot: Path | None
    baseline: Trawl | None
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

    def large(self) -> Iterator[tuple[Model, Row]]:
        return self.rows("bench/expected.tsv", size="large")

    def ours(
        self, model: Model, row: Row, threads: int, *more: str, ranks: int = 1, repeats: int = 0
    ) -> Outcome:
        key = (model, threads, more, ranks)
        if key not in self.done:
            options = [*WHOLE_SPACE, "--no-reduce", "--threads", str(threads), *more]
            outcome = self.trawl.warm(model, *options, ranks=ranks, repeats=repeats)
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
