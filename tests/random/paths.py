#!/usr/bin/env python3
"""Checks on random programs that each way to store and step states gives the same result as a flat store."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent / "support"))
from harness import PROGRAM, environment  # noqa: E402
from programs import random_program  # noqa: E402

# Each program is asked one of these, by turns.
QUESTIONS = (
    "--keep-going --no-reduce",
    "--keep-going",
    "",
    "--property f --fair --ignore assertion",
    "--non-progress --acceptance --ignore assertion",
)
PATHS = (
    "--store packed --stepping remembered",
    "--store packed --stepping columns",
    "--store packed --stepping ordinary",
    "--store packed",
    "--folding always",
    "--folding disk",
)


def outcome(folder: Path, options: str) -> Any:
    """All of a result that may not depend on the machine."""
    common = "check model.pml --threads 1 --backend interpreter --max-states 3000 --json -"
    command = [PROGRAM, *common.split(), *options.split()]
    run = subprocess.run(
        command, cwd=folder, env=environment(folder / "cache"), capture_output=True, text=True, timeout=120
    )
    if run.returncode not in (0, 2, 10, 11):
        return {"failure": f"exit {run.returncode}: {run.stderr[-300:]}"}
    result = json.loads(run.stdout)
    for found in result.get("properties", []):
        # It comes from a sample of the store.
        found.pop("advice", None)
    counts = [
        [search[name] for name in ("states", "transitions", "depth", "stop")]
        for search in result.get("searches", [])
    ]
    return {"counts": counts, **{part: result.get(part) for part in ("error", "properties", "unreached")}}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=20, help="how many to compare")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    options = parser.parse_args()
    compared = differences = 0
    seed = options.seed
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        while compared < options.programs:
            (folder / "model.pml").write_text(random_program(seed, seed % 3 == 2))
            question = QUESTIONS[seed % len(QUESTIONS)]
            expected = outcome(folder, f"{question} --store flat")
            if not expected.get("error"):
                compared += 1
                for path in PATHS:
                    found = outcome(folder, f"{question} {path}")
                    if found != expected or "failure" in found:
                        differences += 1
                        parts = {
                            part: str(value)[:300]
                            for part, value in found.items()
                            if value != expected.get(part)
                        }
                        print(f"seed {seed}, {question} {path}: {parts}", flush=True)
            seed += 1
    print(f"seeds {options.seed} to {seed - 1}: {compared} programs, {differences} differences")
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
