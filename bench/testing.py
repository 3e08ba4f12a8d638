#!/usr/bin/env python3
"""Measures test generation and the runner. Run it with nothing else running, on a disk with 2 GB to spare.

listing   a million tests of 20 steps, and the memory for a tenth of them and for all
coverage  every transition of a model with 5 million states: against a search of it, in 1 GB, and on two ranks
wide      the same for a model whose edges mostly lead back, so that its trails are many and short
runner    steps a second against an adapter that does nothing, and against no runner at all
spin      one suite by trawl, and by SPIN's way: pan -e -c0, then a replay of each trail
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MPI_AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
TRIVIAL_ADAPTER = r"""
#include <stdio.h>
#include <string.h>
int main(void) {
  char line[4096];
  while (fgets(line, sizeof line, stdin)) {
    puts(strstr(line, "observe") ? "{\"out\":\"x\"}" : "{\"ok\":true}");
    fflush(stdout);
  }
}
"""


@dataclass
class Measure:
    seconds: float
    cpu_seconds: float
    mebibytes: float
    result: Any


@dataclass
class Bench:
    program: Path
    folder: Path
    small: bool

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def run(self, *command: str) -> str:
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def trawl(self, command: str, *words: str, ranks: int = 1) -> Measure:
        launcher = ["mpirun", "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []
        began = time.perf_counter()
        process = subprocess.Popen(
            [*launcher, self.program, command, "--quiet", "--json", "result.json", *words],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            env={**os.environ, **MPI_AS_ROOT, "TRAWL_CACHE": str(self.folder / "cache")},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            sys.exit(f"trawl {command} exited with {process.returncode}")
        return Measure(
            seconds,
            usage.ru_utime + usage.ru_stime,
            usage.ru_maxrss / 1024,
            json.loads((self.folder / "result.json").read_bytes()),
        )

    def generate(self, name: str, model: str, *words: str, ranks: int = 1) -> Measure:
        shutil.rmtree(self.folder / name, ignore_errors=True)
        measure = self.trawl("testgen", self.write(f"{name}.pml", model), "-o", name, *words, ranks=ranks)
        size = sum(path.stat().st_size for path in (self.folder / name).iterdir())
        print(
            f"{name}: {int(measure.result['tests']):,} tests, {measure.result['steps']:,} steps, {size / 2**20:,.0f} MiB "
            f"written in {measure.seconds:.2f} s ({measure.cpu_seconds:.2f} s of CPU); peak memory {measure.mebibytes:,.0f} MiB"
        )
        return measure


def printers(*lines: int) -> str:
    bodies = [
        "; ".join(f'printf("{chr(97 + p)}{i}\\n")' for i in range(count)) for p, count in enumerate(lines)
    ]
    return "".join(f"active proctype p{p}() {{ {body} }}\n" for p, body in enumerate(bodies))


def listing(bench: Bench) -> None:
    bench.generate("fewer", printers(1, 4, 15), "--criterion", "traces")
    if not bench.small:
        bench.generate("million", printers(1, 7, 12), "--criterion", "traces")


def coverage(bench: Bench) -> None:
    size = 40 if bench.small else 171
    options = "".join(
        f'  :: d_step {{ c[{i}] = (c[{i}] + 1) % {size}; printf("tick{i}\\n") }}\n' for i in range(3)
    )
    model = f"byte c[3];\nactive proctype counters() {{\n  do\n{options}  od\n}}\n"
    words = ["--criterion", "transitions", "--memory", "1G"]
    whole = bench.generate("coverage", model, *words)
    goals = whole.result["goals"]
    # The second search finds its compiled model in the cache.
    search = min(
        (bench.trawl("check", "coverage.pml", "--no-reduce") for _ in range(2)), key=lambda one: one.seconds
    )
    states = search.result["searches"][0]["states"]
    if states != whole.result["searches"][0]["states"] or goals["covered"] != goals["total"]:
        sys.exit("the suite does not cover what the search has found")
    print(
        f"coverage: {states:,} states and {goals['total']:,} transitions; {whole.seconds / search.seconds:.1f} times the "
        f"{search.seconds:.2f} s of a search ({whole.cpu_seconds / search.cpu_seconds:.1f} times its CPU time)"
    )
    one, two = (bench.generate("coverage", model, *words, "--threads", "1", ranks=ranks) for ranks in (1, 2))
    if not whole.result["digest"] == one.result["digest"] == two.result["digest"]:
        sys.exit("the suites differ")
    print(f"coverage: two ranks of one thread are {one.seconds / two.seconds:.2f} times as fast as one")


def runner(bench: Bench) -> None:
    tests, steps = (500 if bench.small else 10_000), 20
    line = json.dumps([{"in": "a"}, {"out": "x"}] * (steps // 2))
    bench.write("tests.jsonl", "".join(f'{{"id":"{i}","steps":{line}}}\n' for i in range(tests)))
    bench.run("cc", "-O2", "-o", "adapter", bench.write("adapter.c", TRIVIAL_ADAPTER))
    measure = bench.trawl("test", "tests.jsonl", "--", "./adapter")

    with subprocess.Popen(
        [bench.folder / "adapter"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as adapter:
        assert adapter.stdin and adapter.stdout
        requests, replies = adapter.stdin.fileno(), adapter.stdout.fileno()
        began = time.perf_counter()
        for _ in range(tests * steps):
            os.write(requests, b"observe\n")
            os.read(replies, 64)
        bare = time.perf_counter() - began
    rate = measure.result["summary"]["pass"] * steps / measure.seconds
    print(
        f"runner: {rate:,.0f} steps a second, {bare / measure.seconds:.2f} of the rate of bare round trips through the pipes"
    )


def spin(bench: Bench) -> None:
    # The assertion reads the choices, or pan would forget them, and write one trail for all the runs.
    choices = 3 if bench.small else 7
    options = " ".join(f":: made[i] = {value}" for value in (1, 2, 3))
    model = (
        f"byte made[{choices}], i;\ninit {{\n  for (i : 0 .. {choices - 1}) {{\n"
        f'    if {options} fi;\n    printf("@@@ %d\\n", made[i])\n  }}\n  assert(made[0] == 0)\n}}\n'
    )
    ours = bench.generate("choices", model, "--criterion", "ends", "--errors", "goal", "--format", "text")

    began = time.perf_counter()
    bench.run("spin", "-a", "choices.pml")
    bench.run("cc", "-O2", "-DSAFETY", "-o", "pan", "pan.c")
    bench.run("./pan", "-E", "-e", "-c0")
    searched = time.perf_counter() - began
    trails = len(list(bench.folder.glob("choices.pml*.trail")))
    replays = [bench.run("spin", "-T", f"-t{number + 1}", "choices.pml") for number in range(trails)]
    seconds = time.perf_counter() - began

    def annotations(texts: list[str]) -> list[list[str]]:
        return sorted([line for line in text.splitlines() if line.startswith("@@@")] for text in texts)

    if annotations(replays) != annotations(
        [path.read_text() for path in (bench.folder / "choices").glob("*.spn")]
    ):
        sys.exit("the two suites differ")
    print(
        f"spin: the same {trails:,} tests in {seconds:.2f} s, of which {searched:.2f} s to compile and search; "
        f"{seconds / ours.seconds:.0f} times as long"
    )


BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    one.__name__: one for one in (listing, coverage, runner, spin)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all")
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).resolve().parents[1] / "build" / "trawl"
    )
    parser.add_argument("--small", action="store_true", help="sizes that only show that the benchmarks work")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}")
    for name in arguments.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            BENCHMARKS[name](Bench(arguments.program.resolve(), Path(folder), arguments.small))


if __name__ == "__main__":
    main()
