#!/usr/bin/env python3
"""Compares, on random programs: trawl with SPIN, reduced searches with unreduced, and native code with the interpreter.

    tests/random/compare.py --programs 5000 --cc tcc     (tcc compiles pan.c twenty times as fast as gcc)
    tests/random/compare.py --show 17                    prints the program of that seed
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent / "support"))
from harness import PROGRAM, environment, require_programs  # noqa: E402
from programs import random_program  # noqa: E402

MOST_STATES = 4000
DEPTH = 20 * MOST_STATES


class Difference(Exception):
    pass


class Unsuitable(Exception):
    """The program tells nothing: it is too large, or both tools refuse it."""


def is_beyond_spin(seed: int) -> bool:
    return seed % 3 == 2


def program_of(seed: int) -> str:
    return random_program(seed, is_beyond_spin(seed))


def agree(what: str, first: object, second: object) -> None:
    if first != second:
        raise Difference(f"{what}: {first} against {second}")


def verdicts(result: Any) -> dict[str, str]:
    return {found["name"]: found["verdict"] for found in result["properties"]}


def counts(result: Any) -> list[tuple[int, int]]:
    return [(search["states"], search["transitions"]) for search in result["searches"]]


class Trial:
    def __init__(self, folder: Path, compiler: str, native_compiler: str, seed: int) -> None:
        self.folder = folder
        self.compiler = compiler
        self.environment = environment(folder / "cache", CC=native_compiler)
        self.seed = seed
        self.text = program_of(seed)

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=60
        )

    def trawl(self, *options: str, backend: str = "interpreter") -> Any:
        run = self.run(
            PROGRAM, "check", "model.pml", "--threads", "1", "--backend", backend, "--json", "-", *options
        )
        if run.returncode not in (0, 2, 10, 11):
            raise Difference(f"exit {run.returncode} with {options}, {backend}: {run.stderr[-300:]}")
        if "does not replay" in run.stdout:
            raise Difference(f"a counterexample does not replay with {options}, {backend}")
        return json.loads(run.stdout)

    def build_pan(self, text: str, *defines: str) -> bool:
        (self.folder / "spin.pml").write_text(text)
        (self.folder / "pan.c").unlink(missing_ok=True)
        translated = self.run("spin", "-Pcat", "-o1", "-o2", "-o3", "-a", "spin.pml").returncode == 0
        return (
            translated
            and self.run(self.compiler, "-w", "-DNOREDUCE", *defines, "-o", "pan", "pan.c").returncode == 0
        )

    def pan(self, *options: str) -> str:
        return self.run("./pan", "-n", "-w12", f"-m{DEPTH}", *options).stdout

    def against_spin(self, plain: Any) -> None:
        if "error" not in plain and verdicts(plain)["errors"] == "violated":
            # pan goes on with damaged memory, or dies.
            return
        built = self.build_pan(self.text, "-DSAFETY", "-DNOCLAIM")
        report = self.pan("-A", "-E") if built else ""
        if "error" in plain:
            agree(f"refusal ({plain['error']['message']})", True, "states, stored" not in report)
            raise Unsuitable("refused")
        if "states, stored" not in report:
            raise Unsuitable("refused by SPIN alone")
        found = verdicts(plain)
        figures = [re.search(rf"(\d+) {word}", report) for word in ("states, stored", "transitions")]
        states, transitions = counts(plain)[0]
        agree(
            "counts, trawl against SPIN",
            [states, transitions + 1],
            [int(match[1]) for match in figures if match],
        )
        for name, ignore_other in (("assertions", "-E"), ("deadlock", "-A")):
            agree(
                f"{name} hold, trawl against SPIN",
                found[name] == "holds",
                "errors: 0" in self.pan(ignore_other),
            )
        # pan would report a failing assertion as the formula's error.
        if found["f"] != "unknown" and self.build_pan(self.text.replace("assert(", 'printf("%d", ')):
            agree(
                "the formula holds, trawl against SPIN", found["f"] == "holds", "errors: 0" in self.pan("-a")
            )

    def compare(self) -> None:
        (self.folder / "model.pml").write_text(self.text)
        plain = self.trawl("--keep-going", "--no-reduce", "--max-states", str(MOST_STATES))
        if "error" not in plain and not plain["searches"][0]["complete"]:
            raise Unsuitable("too large")
        if "error" not in plain and counts(plain)[-1][0] > MOST_STATES:
            plain = self.trawl("--keep-going", "--no-reduce")
        if not is_beyond_spin(self.seed):
            self.against_spin(plain)
        elif "error" in plain:
            raise Unsuitable("refused")

        reduced = self.trawl("--keep-going")
        self.same_verdicts("reduced against unreduced", reduced, plain)
        fair = ("--property", "f", "--fair", "--ignore", "assertion")
        self.same_verdicts(
            "fair, reduced against unreduced", self.trawl(*fair), self.trawl(*fair, "--no-reduce")
        )

        # Compiling is what costs, so the seeds take turns.
        interpreted, options = (plain, ["--no-reduce"]) if self.seed % 2 == 0 else (reduced, [])
        native = self.trawl("--keep-going", *options, backend="native")
        for part in ("properties", "unreached"):
            agree(f"{part}, native against interpreted", native.get(part), interpreted.get(part))
        agree("counts, native against interpreted", counts(native)[0], counts(interpreted)[0])

    @staticmethod
    def same_verdicts(what: str, reduced: Any, plain: Any) -> None:
        if "deadlock" in verdicts(plain) and verdicts(plain)["errors"] == "holds":
            agree(what, verdicts(reduced), verdicts(plain))
        # Whether a formula's search meets a run-time error, and so ends as unknown, depends on the runs that it tries.
        names = [name for name in verdicts(plain) if name != "errors" or "deadlock" in verdicts(plain)]
        agree(
            what,
            *(
                {name for name in names if verdicts(result)[name] == "violated"}
                for result in (reduced, plain)
            ),
        )
        agree(f"unreached code, {what}", reduced.get("unreached"), plain.get("unreached"))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--programs", type=int, default=20, help="how many to compare")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--cc", default="cc", help="compiles pan")
    parser.add_argument("--native-cc", default="cc", help="compiles trawl's native code")
    parser.add_argument("--show", type=int, metavar="SEED")
    options = parser.parse_args()
    if options.show is not None:
        print(program_of(options.show), end="")
        return 0
    require_programs("spin", options.cc)

    outcomes: Counter[str] = Counter()
    seed = options.seed
    with tempfile.TemporaryDirectory() as folder:
        while outcomes["agree"] + outcomes["differ"] < options.programs:
            try:
                Trial(Path(folder), options.cc, options.native_cc, seed).compare()
                outcomes["agree"] += 1
            except Unsuitable as reason:
                outcomes[str(reason)] += 1
            except (Difference, subprocess.TimeoutExpired) as difference:
                outcomes["differ"] += 1
                print(f"seed {seed}: {str(difference)[:400]}", flush=True)
            seed += 1
    print(
        f"seeds {options.seed} to {seed - 1}: "
        + ", ".join(f"{count} {name}" for name, count in outcomes.most_common())
    )
    return int(outcomes["differ"] > 0)


if __name__ == "__main__":
    sys.exit(main())
