#!/usr/bin/env python3
"""Compares trawl with SPIN's recorded answers for one table of the corpus of public models."""

from __future__ import annotations

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PROGRAM, corpus_root, environment, launcher


def main() -> int:
    dashes = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="What follows -- goes to the corpus's own tool."
    )
    parser.add_argument("table", help="such as promela/expected")
    parser.add_argument("--ranks", type=int, default=1)
    arguments = parser.parse_args(sys.argv[1:dashes])
    root = corpus_root()
    command = [
        sys.executable,
        str(root / "tools" / "conformance"),
        str(root / "corpus" / f"{arguments.table}.tsv"),
    ]
    command += [
        "--program",
        PROGRAM,
        f"--launcher={shlex.join(launcher(arguments.ranks))}",
        *sys.argv[dashes + 1 :],
    ]
    with tempfile.TemporaryDirectory() as cache:
        return subprocess.run(command, env=environment(Path(cache)), check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
