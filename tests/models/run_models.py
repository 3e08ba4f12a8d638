#!/usr/bin/env python3
"""Checks models against the expectations in their comments. Each is a line

    // check OPTIONS => EXPECTATION...

holds, violated, unknown    the overall verdict
NAME=VERDICT                a property's verdict, as in deadlock=violated
states=N, transitions=N     of the first search
steps=N                     the length of the first counterexample
unreached=LINE,LINE         the lines with unreached code, or `none`
error=LINE[:COLUMN]         the model is refused, at that place
says="TEXT"                 the output or a message has this text
warnings=N                  how many warnings there are

Each line runs interpreted and as native code, unless it names a back end, and the two must agree. Every
counterexample must replay.
"""

from __future__ import annotations

import argparse
import re
import shlex
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "support"))
from harness import CommandTest, Run  # noqa: E402

EXPECTATION = re.compile(r"^\s*(?://|/\*|\*)\s*check\b(.*?)=>(.*?)(?:\*/)?\s*$", re.MULTILINE)
EXIT_CODES = {"holds": 0, "violated": 10, "unknown": 11}


def observed(run: Run, key: str, wanted: str) -> str:
    result = run.json
    if key == "says":
        return wanted if wanted in run.out + run.err else "no such text"
    if "error" in result:
        place = f"{result['error']['line']}:{result['error']['column']}"
        return (place if ":" in wanted else place.split(":")[0]) if key == "error" else "a refusal"
    if key in ("states", "transitions"):
        return str(result["searches"][0][key])
    if key == "steps":
        return str(next((len(p["trace"]["steps"]) for p in result["properties"] if "trace" in p), None))
    if key == "unreached":
        return ",".join(map(str, sorted({place["line"] for place in result["unreached"]}))) or "none"
    if key == "warnings":
        return str(len(result["warnings"]))
    return str(result["verdict"]) if key == "verdict" else run.verdicts().get(key, "nothing of the kind")


class ModelTest(CommandTest):
    def __init__(self, model: Path, options: str, expectations: str) -> None:
        super().__init__()
        self.model = str(model.resolve())
        self.options = shlex.split(options)
        self.expectations = shlex.split(expectations)

    def __str__(self) -> str:
        return shlex.join(["trawl", "check", self.model, *self.options])

    def check(self, *more: str) -> Run:
        run = self.judge("check", self.model, *self.options, *more, code=None)
        self.assertTrue(self.expectations, "nothing is expected")
        for expectation in self.expectations:
            key, _, wanted = (
                expectation.partition("=") if "=" in expectation else ("verdict", "", expectation)
            )
            self.assertEqual(observed(run, key, wanted), wanted, f"{key}, with {more}\n{run.out}{run.err}")
        self.assertEqual(run.code, 2 if "error" in run.json else EXIT_CODES[run.json["verdict"]])
        return run

    def runTest(self) -> None:
        chooses_backend = any(option.startswith("--backend") for option in self.options)
        run = self.check() if chooses_backend else self.check("--backend", "interpreter")
        for found in run.json["properties"]:
            if found["verdict"] == "violated":
                self.trawl(
                    "replay", self.model, "result.json", "--property", found["name"], "--allow-c", code=10
                )
        if not chooses_backend and run.json["searches"]:
            native = self.check("--backend", "native")
            self.assertEqual(native.counts(), run.counts())
            self.assertEqual(native.json["properties"], run.json["properties"])
            self.assertEqual(native.json.get("unreached"), run.json.get("unreached"))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--holds-by-default", action="store_true", help="for a model without expectations")
    arguments = parser.parse_args()
    suite = unittest.TestSuite()
    for model in arguments.models:
        lines = EXPECTATION.findall(model.read_text(encoding="utf-8", errors="replace"))
        for options, expectations in lines or [("", "holds" if arguments.holds_by_default else "")]:
            suite.addTest(ModelTest(model, options, expectations))
    return int(not unittest.TextTestRunner().run(suite).wasSuccessful())


if __name__ == "__main__":
    sys.exit(main())
