#!/usr/bin/env python3
"""Measures the answers of `trawl lsp` on a model of 2,000 lines, beside `spin -a`, which reads the same model."""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "support"))
from harness import PROGRAM, require_programs  # noqa: E402
from lsp_client import LspClient  # noqa: E402
from measure import describe_machine  # noqa: E402

REPEATS = 11
HEAD = """#define N 3
#define FRESH(k) (nodes[k].term > round && nodes[k].up)
mtype = { ask, reply };
typedef Node { byte term; bool up }
Node nodes[N];
byte round;
chan net[N] = [2] of { mtype, byte };
inline adopt(k, t) { nodes[k].term = t; nodes[k].up = true }
"""
PROCESS = """active proctype worker%d() {
  byte peer, term;
idle:
  do
  :: net[peer]?ask(term) ->
     atomic {
       if
       :: FRESH(peer) -> net[peer]!reply(nodes[peer].term)
       :: term > round -> adopt(peer, term)
       :: else -> peer = (peer + 1) %% N
       fi
     }
  :: net[peer]?reply(term) -> assert(term <= round + 1)
  :: nfull(net[peer]) && round < 5 ->
     round++;
     net[peer]!ask(round)
  :: timeout -> break
  od;
  goto idle
}
"""


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def main() -> None:
    require_programs("spin")
    text = HEAD + "".join(PROCESS % number for number in range(100))
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
        [PROGRAM, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as server:
        (Path(folder) / "m.pml").write_text(text, encoding="utf-8")
        client = LspClient(server, Path(folder))
        assert client.type("m.pml", text) == []
        document = {"uri": client.uri("m.pml")}
        spin = milliseconds(
            lambda: subprocess.run(["spin", "-a", "m.pml"], cwd=folder, capture_output=True, check=True)
        )
        answers: dict[str, Callable[[], object]] = {
            "diagnostics": lambda: client.type("m.pml", text),
            "definition": lambda: client.at("definition", "m.pml", "$round++"),
            "hover": lambda: client.at("hover", "m.pml", "$round++"),
            "completion": lambda: client.at("completion", "m.pml", "rou$nd++"),
            "references": lambda: client.at("references", "m.pml", "$round++"),
            "rename": lambda: client.at("rename", "m.pml", "$round++", newName="epoch"),
            "outline": lambda: client.request("textDocument/documentSymbol", textDocument=document),
        }
        print(describe_machine(), "| Answer | Median, ms | Of `spin -a` |", "|---|---|---|", sep="\n")
        for name, work in answers.items():
            own = milliseconds(work)
            print(f"| {name} | {own:.0f} | {own / spin:.2f} |")


if __name__ == "__main__":
    main()
