"""Models and readers for the tests of testgen, test and conform."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from harness import PROGRAM, ROOT, CommandTest

Edge = tuple[int, str, int]
Trace = tuple[str, ...]

SHOP = (ROOT / "examples" / "shop.uio").read_text(encoding="utf-8")
RESTOCK = "exchange restock: money -4, stamps -1, stock +1\n"


def aut(edges: Iterable[Edge]) -> str:
    edges = list(edges)
    states = 1 + max((max(source, target) for source, _, target in edges), default=0)
    return f"des (0, {len(edges)}, {states})\n" + "".join(f'({s}, "{label}", {t})\n' for s, label, t in edges)


def printers(processes: int, lines: int) -> str:
    """Processes that each print their own lines."""
    bodies = ["; ".join(f'printf("{chr(97 + p)}{i}\\n")' for i in range(lines)) for p in range(processes)]
    return "".join(f"active proctype p{p}() {{ {body} }}\n" for p, body in enumerate(bodies))


def tickers(count: int, modulus: int) -> str:
    """A model with modulus**count states, each with `count` edges that print different lines."""
    options = "".join(
        f'  :: d_step {{ c[{i}] = (c[{i}] + 1) % {modulus}; printf("tick{i}\\n") }}\n' for i in range(count)
    )
    return f"byte c[{count}];\nactive proctype tick() {{\n  do\n{options}  od\n}}\n"


def shown(step: dict[str, Any]) -> str:
    for key, mark in (("in", "?"), ("out", "!"), ("exchange", "$")):
        if key in step:
            return mark + str(step[key])
    return "delta" if "quiet" in step else "observe"


def trace_of(test: dict[str, Any]) -> Trace:
    return tuple(shown(step) for step in test["steps"])


def mock(*words: str) -> list[str]:
    """The end of a `trawl test` command line."""
    return ["--", PROGRAM, "mock", *words]


class SuiteTest(CommandTest):
    manifest: Any = None

    def read_suite(self, folder: str = "suite") -> list[Any]:
        self.manifest = self.read_json(f"{folder}/manifest.json")
        texts = [
            (self.folder / folder / shard["file"]).read_text(encoding="utf-8")
            for shard in self.manifest["shards"]
        ]
        tests = [json.loads(line) for text in texts for line in text.split("\n") if line]
        self.assertTrue(self.manifest["complete"])
        self.assertEqual(self.manifest["tests"], len({test["id"] for test in tests}))
        self.assertEqual(self.manifest["steps"], sum(len(test["steps"]) for test in tests))
        self.assertEqual(
            int(self.manifest["digest"], 16), sum(int(test["id"], 16) for test in tests) % 2**128
        )
        self.assertEqual(
            self.manifest["goals"]["covered"], len({goal for test in tests for goal in test["covers"]})
        )
        return tests

    def generate(self, *words: str, **settings: Any) -> list[Any]:
        """Writes the folder `suite`, checks its manifest against its tests, and returns them."""
        self.trawl("testgen", *words, "-o", "suite", **settings)
        return self.read_suite()

    def traces(self, *words: str) -> list[str]:
        return sorted(" ".join(trace_of(test)) for test in self.generate(*words))

    def count(self, *words: str) -> int:
        return int(self.judge("testgen", *words, "--count").json["tests"])
