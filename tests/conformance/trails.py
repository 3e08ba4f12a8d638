"""SPIN replays trawl's trails, and trawl SPIN's, for the violated rows of the corpus.

    trails.py [--every N] [--only TEXT]

A row counts if `spin -t` can replay the trail of SPIN's own pan. Both replays must then end with the values
that the trail's maker gives.
"""

from __future__ import annotations

import argparse
import csv
import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import PROGRAM, corpus_root, environment, require_programs

COMPLAINTS = r"transition failed|invalid statement|no matching stmnt|stop error|\(\?\)|Error: (?!assertion)"


@dataclass
class Row:
    path: Path
    defines: list[str]
    kind: str  # assertion, deadlock, accept, progress, or a claim's name
    fair: bool = False

    def __str__(self) -> str:
        return " ".join([*self.path.parts[-2:], *self.defines, self.kind, *["fair"] * self.fair])

    def flags(self) -> tuple[list[str], list[str], list[str]]:
        """For the compiler, for pan and for trawl."""
        claim = "never_0" if self.kind == "never" else self.kind
        compiler, pan, trawl = {
            "assertion": ("-DSAFETY -DNOCLAIM", "-E", "--safety --ignore deadlock"),
            "deadlock": ("-DSAFETY -DNOCLAIM", "-A", "--safety --ignore assertion"),
            "accept": ("-DNOCLAIM", "-a -A -E", "--acceptance --ignore assertion"),
            "progress": ("-DNOCLAIM -DNP", "-l -A -E", "--non-progress --ignore assertion"),
        }.get(self.kind, ("", f"-a -E -N {claim}", f"--property {claim} --ignore assertion"))
        return compiler.split(), pan.split() + ["-f"] * self.fair, trawl.split() + ["--fair"] * self.fair


class NotCounted(Exception):
    """SPIN by itself gives no trail that it can replay."""


def violated_rows() -> list[Row]:
    folder = corpus_root() / "corpus" / "promela"
    rows = []
    for table in ("expected.tsv", "properties.tsv"):
        for entry in csv.DictReader(
            (folder / table).read_text(encoding="utf-8").splitlines(), delimiter="\t"
        ):
            path, defines = folder / entry["path"], [word for word in entry["defines"].split() if word != "-"]
            if entry.get("verdict") == "violated":
                rows.append(Row(path, defines, entry["property"], entry["fairness"] == "weak"))
            rows += [
                Row(path, defines, kind)
                for kind in ("assertion", "deadlock")
                if kind in entry.get("safety", "")
            ]
    return rows


class Trial:
    def __init__(self, row: Row, scratch: Path) -> None:
        self.row = row
        self.folder = scratch / "model"
        shutil.copytree(row.path.parent.parent if "rtems" in row.path.parts else row.path.parent, self.folder)
        if "rtems" in row.path.parts:
            self.folder /= row.path.parent.name
        self.model = row.path.name
        self.environment = environment(scratch / "cache")

    def run(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            words,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )

    def trawl(self, *words: str) -> dict[str, Any]:
        done = self.run(PROGRAM, *words, *self.row.defines, "--allow-c", "--json", "-")
        assert done.returncode == 10, f"trawl {words[0]} exits with {done.returncode}: {done.stderr[-400:]}"
        assert "not written" not in done.stderr, done.stderr
        return next(one for one in json.loads(done.stdout)["properties"] if one["verdict"] == "violated")

    def spin_replay(self, trail: str) -> str:
        return self.run("spin", *self.row.defines, "-k", trail, "-t", "-p", self.model).stdout

    def make_spins_trail(self) -> str:
        compiler, pan, _ = self.row.flags()
        self.run("spin", *self.row.defines, "-a", self.model)
        cc = ["tcc"] if shutil.which("tcc") else ["cc", "-O0", "-w"]
        self.run(
            *cc,
            *compiler,
            "-DNOREDUCE",
            "-DNFAIR=8",
            "-DVECTORSZ=4096",
            "-DMEMLIM=2048",
            "-o",
            "pan",
            "pan.c",
        )
        if (
            not (self.folder / "pan").exists()
            or "pan: wrote" not in self.run("./pan", "-m200000", "-w20", *pan).stdout
        ):
            raise NotCounted("pan writes no trail")
        replayed = self.spin_replay(self.model + ".trail")
        if "embedded c code" in replayed or re.search(COMPLAINTS, replayed) or "trail ends" not in replayed:
            raise NotCounted("spin -t cannot replay pan's trail")
        return replayed

    def compare(self, replayed: str, found: dict[str, Any]) -> None:
        """The numbers that both list for the last state. A cycle may be left at another of its states."""
        trace = found["trace"]
        if trace["loop"] is not None and trace["loop"] < len(trace["steps"]):
            assert "START OF CYCLE" in replayed, "SPIN sees no cycle"
            if found.get("unrolled"):
                return
        last = replayed[replayed.rindex("#processes") :]
        for name, value in re.findall(r"^\t\t(\S+) = (-?\d+)$", last, re.M):
            ours = trace["values"].get(name, int(value))
            assert not isinstance(ours, int) or ours == int(
                value
            ), f"{name} is {value} for SPIN, and {ours} for trawl"

    def both_ways(self) -> None:
        replayed = self.make_spins_trail()
        found = self.trawl("replay", self.model, self.model + ".trail")
        names = {"accept": "acceptance", "progress": "non-progress", "never": "claim"}
        assert names.get(self.row.kind, self.row.kind) in (found["kind"], found["name"]) or (
            found["kind"] == "assertion" and "assertion violated" in replayed
        ), f"SPIN's trail is taken for {found['name']}"
        # pan stops at a failed assertion, and trawl finishes the atomic sequence around it.
        if found["kind"] != "assertion":
            self.compare(replayed, found | {"unrolled": True})

        found = self.trawl("check", self.model, *self.row.flags()[2], "--trail", "ours.trail")
        replayed = self.spin_replay("ours.trail")
        assert not (
            complaint := re.search(f".*({COMPLAINTS}).*", replayed)
        ), f"SPIN says: {complaint and complaint[0]}"
        if found["kind"] == "assertion":
            assert "assertion violated" in replayed, "SPIN meets no failing assertion"
        else:
            self.compare(replayed, found)
        # A run may end in a failed assertion and a deadlock at once.
        kinds = {found["kind"], "assertion"} if "assertion violated" in replayed else {found["kind"]}
        assert self.trawl("replay", self.model, "ours.trail")["kind"] in kinds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every Nth row")
    parser.add_argument("--only", default="", help="take the rows that match this pattern")
    arguments = parser.parse_args()
    require_programs("spin", "cc")
    counts = {"passed": 0, "failed": 0, "not counted": 0}
    for row in [row for row in violated_rows()[:: arguments.every] if re.search(arguments.only, str(row))]:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                Trial(row, Path(scratch)).both_ways()
                counts["passed"] += 1
            except (NotCounted, AssertionError, subprocess.TimeoutExpired) as problem:
                outcome = "not counted" if isinstance(problem, NotCounted) else "failed"
                counts[outcome] += 1
                print(f"{outcome}: {row}: {problem}", flush=True)
    print(counts)
    return 0 if counts["passed"] > 0 and counts["failed"] == 0 else 1


sys.exit(main())
