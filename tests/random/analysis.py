#!/usr/bin/env python3
"""Runs check_reductions, which tests the analysis behind the reductions state by state, on many models.

    tests/random/analysis.py build/bin/check_reductions --programs 5000
    tests/random/analysis.py build/bin/check_reductions --corpus --states 20000
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent / "support"))
from callers import random_callers  # noqa: E402
from harness import ROOT, corpus_root  # noqa: E402
from programs import random_program  # noqa: E402


def small_corpus_models(most_states: int) -> list[Path]:
    """Those whose whole state space the corpus lists as that small, without defines."""
    models = []
    for table in (corpus_root() / "corpus" / folder / "expected.tsv" for folder in ("probes", "promela")):
        names, *rows = (line.split("\t") for line in table.read_text().splitlines())
        for row in (dict(zip(names, cells)) for cells in rows):
            if row["defines"] == "-" and row["states"].isdigit() and int(row["states"]) <= most_states:
                models.append(table.parent / row["path"])
    return models


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checker", help="the check_reductions program")
    parser.add_argument("--programs", type=int, default=0, help="how many random ones to check")
    parser.add_argument("--callers", type=int, default=0, help="how many with calls, claims and C")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--corpus", action="store_true", help="check the corpus's small models")
    parser.add_argument("--regressions", action="store_true", help="check the models in tests/models")
    parser.add_argument("--states", type=int, default=500, help="the most to check in one search")
    options = parser.parse_args()

    models = small_corpus_models(options.states) if options.corpus else []
    if options.regressions:
        models += sorted((ROOT / "tests" / "models").rglob("reduction_*.pml"))
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.seed, options.seed + options.programs):
            models.append(Path(folder) / f"seed-{seed}.pml")
            models[-1].write_text(random_program(seed, beyond_spin=True))
        for seed in range(options.seed, options.seed + options.callers):
            models.append(Path(folder) / f"callers-{seed}.pml")
            models[-1].write_text(random_callers(seed, with_c=seed % 20 == 19))
        return subprocess.run([options.checker, str(options.states), *models]).returncode


if __name__ == "__main__":
    sys.exit(main())
