#!/usr/bin/env python3
"""Runs the commands of one of the corpus's tables of cases, and compares their exit codes with the right ones."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PROGRAM, corpus_root, environment


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", help="such as faults/cases")
    parser.add_argument("names", help="a regular expression for the names of the cases")
    arguments = parser.parse_args()
    root = corpus_root()
    command = [sys.executable, str(root / "tools" / "cases"), str(root / "corpus" / f"{arguments.table}.tsv")]
    command += ["--program", PROGRAM, "--only", arguments.names]
    with tempfile.TemporaryDirectory() as cache:
        return subprocess.run(command, env=environment(Path(cache)), check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
