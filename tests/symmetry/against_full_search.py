#!/usr/bin/env python3
"""Compares searches with symmetry and without any reduction, on random programs, and checks each inferred group.

    tests/symmetry/against_full_search.py build/bin/check_symmetry --programs 3000
    tests/symmetry/against_full_search.py build/bin/check_symmetry --show 17       prints the program of that seed
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent / "support"))
from harness import PROGRAM, environment  # noqa: E402
from symmetric_programs import symmetric_program  # noqa: E402

MOST_STATES = 2000
CHECKED_STATES = 150


def check(model: Path, *options: str) -> Any:
    result = model.with_suffix(".json")
    command = [PROGRAM, "check", str(model), "--keep-going", "--threads", "1", "--backend", "interpreter"]
    command += ["--json", str(result), *options]
    run = subprocess.run(command, env=environment(model.parent / "cache"), capture_output=True, text=True)
    if run.returncode not in (0, 10, 11):
        raise RuntimeError(f"{model.name}: {run.stdout}{run.stderr}")
    return json.loads(result.read_text(encoding="utf-8"))


def findings(result: Any) -> tuple[dict[str, str], Any]:
    """A counterexample that does not replay gives the verdict unknown, so that shows here too."""
    verdicts = {found["name"]: found["verdict"] for found in result["properties"]}
    if verdicts["errors"] == "violated":
        # An error hides what comes after it, and a search may meet it before a violation or after.
        verdicts = {name: verdicts[name] for name in ("assertions", "deadlock", "errors")}
    return verdicts, result.get("unreached")


def counts(result: Any) -> list[tuple[int, int]]:
    return [(search["states"], search["transitions"]) for search in result["searches"]]


def compare(model: Path) -> str:
    full = check(model, "--no-reduce", "--max-states", str(MOST_STATES))
    if any(search["stop"] == "state_limit" for search in full["searches"]):
        return "too large"
    reduced = check(model)
    if findings(reduced) != findings(full):
        print(f"{model.name}: {findings(reduced)} against {findings(full)}")
        return "DIFFERENT"
    for stepping in ("remembered", "columns"):
        on_keys = check(model, "--store", "packed", "--stepping", stepping)
        if (findings(on_keys), counts(on_keys)) != (findings(reduced), counts(reduced)):
            print(f"{model.name}: {counts(on_keys)} with {stepping} against {counts(reduced)}")
            return "DIFFERENT"
    return "with a group" if any(search["symmetry"] != "1" for search in reduced["searches"]) else "without"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checker", help="the check_symmetry program")
    parser.add_argument("--programs", type=int, default=100, help="how many to compare")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--show", type=int, metavar="SEED")
    options = parser.parse_args()
    if options.show is not None:
        print(symmetric_program(options.show).text, end="")
        return 0

    tally: Counter[tuple[str, str]] = Counter()
    models: list[Path] = []
    with tempfile.TemporaryDirectory() as folder:
        while sum(count for (_, end), count in tally.items() if end != "too large") < options.programs:
            seed = options.seed + len(models)
            program = symmetric_program(seed)
            models.append(Path(folder) / f"seed-{seed}.pml")
            models[-1].write_text(program.text, encoding="utf-8")
            tally["planted" if program.planted else "symmetric", compare(models[-1])] += 1
        command = [options.checker, str(CHECKED_STATES), *models]
        checked = subprocess.run(command, capture_output=True, text=True)
    lines = checked.stdout.splitlines()
    print(*(line for line in lines if "FAULT" in line), checked.stderr, sep="\n")
    print(f"{len(lines)} groups checked by brute force;", dict(sorted(tally.items())))
    finds_groups = tally["symmetric", "with a group"] > 3 * tally["symmetric", "without"]
    agrees = all(end != "DIFFERENT" for _, end in tally)
    return 0 if checked.returncode == 0 and agrees and finds_groups else 1


if __name__ == "__main__":
    sys.exit(main())
