#!/usr/bin/env python3
"""Compares, on random programs with calls, claims, C and fairness: reduced searches with unreduced ones, the packed
store's ways of stepping with the flat store, and three ways to state strong fairness with each other.

    tests/random/reductions.py --programs 1000 --cc tcc
    tests/random/reductions.py --show 17
"""

from __future__ import annotations

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent / "support"))
from callers import random_callers  # noqa: E402
from compare import MOST_STATES, Difference, Trial, Unsuitable, agree, counts, verdicts  # noqa: E402

STEPPINGS = ["remembered", "columns", "ordinary"]


def program_of(seed: int) -> str:
    return random_callers(seed, with_c=seed % 10 == 9)


def guarded_loops(seed: int) -> tuple[str, list[str], list[tuple[str, str]]]:
    """A model, its labels for --strongly-fair, and for each label and value when it is possible and when it was taken."""
    chance = random.Random(seed)
    lines = ["byte a, b, last;"]
    labels: list[str] = []
    pairs: list[tuple[str, str]] = []
    for name in "PQ":
        options: list[str] = []
        for _ in range(chance.randint(2, 3)):
            step = f"{name}{len(options)}"
            guard = f"{chance.choice('ab')} {chance.choice(['==', '!=', '!='])} {chance.randint(0, 2)}"
            effect = f"{chance.choice('ab')} = {chance.choice(['0', '1', '2', '(a + 1) % 3', '(b + 1) % 3'])}"
            ghost = f"{3 * len(pairs) + 1} + a" if len(pairs) < 4 and chance.random() < 0.6 else "0"
            options.append(f":: atomic {{ {guard} -> {step}: last = {ghost}; {effect} }}")
            if ghost == "0":
                continue
            first = 3 * len(pairs) + 1
            if len(pairs) < 2 and chance.random() < 0.3:
                labels.append(f"{step}(a)")
                pairs += [(f"({guard} && a == {value})", f"(last == {first + value})") for value in range(3)]
            else:
                labels.append(step)
                pairs.append((f"({guard})", f"(last >= {first} && last <= {first + 2})"))
        lines.append(f"active proctype {name}() {{ end: do {' '.join(options)} od }}")
    return "\n".join([*lines, ""]), labels, pairs


class CallerTrial(Trial):
    def check(self, *options: str, backend: str = "interpreter") -> Any:
        return self.trawl("--allow-c", "--keep-going", *options, backend=backend)

    def compare_reductions(self, outcomes: Counter[str]) -> None:
        (self.folder / "model.pml").write_text(program_of(self.seed))
        plain = self.check("--no-reduce", "--max-states", str(2 * MOST_STATES))
        if "error" in plain:
            raise Unsuitable("refused")
        if not all(search["complete"] for search in plain["searches"]):
            raise Unsuitable("too large")
        fair = ["--property", "f", "--property", "never_0", "--fair", "--ignore", "assertion"]
        settings: list[tuple[list[str], Any]] = [([], plain), (fair, self.check(*fair, "--no-reduce"))]
        for options, unreduced in settings:
            reduced = self.check(*options, "--store", "flat")
            self.same_verdicts(f"reduced against unreduced {options}", reduced, unreduced)
            stepping = STEPPINGS[self.seed % 3]
            other = (
                self.check(*options, backend="native")
                if self.seed % 4 == 3
                else self.check(*options, "--store", "packed", "--stepping", stepping)
            )
            agree(f"counts by another way of stepping {options}", counts(other), counts(reduced))
            agree(f"results by another way of stepping {options}", other["properties"], reduced["properties"])
            outcomes[f"{'fair ' if options else ''}claims {verdicts(reduced)['never_0']}"] += 1

    def compare_strong_fairness(self, outcomes: Counter[str]) -> None:
        text, labels, pairs = guarded_loops(self.seed)
        if not labels:
            return
        (self.folder / "model.pml").write_text(text)
        goal = [
            "<> (a != 0 || b != 0)",
            "[] <> (a != b || last == 0)",
            f"[] <> (!{pairs[0][0]} || {pairs[0][1]})",
        ][self.seed % 3]
        weak = ["--fair"] * (self.seed % 2)
        # `true U` means `<>`, but keeps the assumption in the automaton.
        found = [
            self.check(
                *weak,
                "--ltl",
                f"({' && '.join(f'([] ({soon} {can}) -> [] <> {did})' for can, did in pairs)}) -> {goal}",
            )
            for soon in ("true U", "<>")
        ]
        found.append(self.check(*weak, "--ltl", goal, *(f"--strongly-fair={label}" for label in labels)))
        in_automaton, as_pairs, by_labels = (verdicts(result)["formula_0"] for result in found)
        agree("strong fairness as pairs", as_pairs, in_automaton)
        agree("strong fairness by labels", by_labels, in_automaton)
        outcomes[f"strongly fair {by_labels}"] += 1


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--programs", type=int, default=20, help="how many to compare")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--cc", default="cc", help="compiles native code and embedded C")
    parser.add_argument("--show", type=int, metavar="SEED")
    options = parser.parse_args()
    if options.show is not None:
        print(program_of(options.show), *guarded_loops(options.show), sep="\n")
        return 0

    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.seed, options.seed + options.programs):
            trial = CallerTrial(Path(folder), options.cc, options.cc, seed)
            try:
                trial.compare_strong_fairness(outcomes)
                trial.compare_reductions(outcomes)
                outcomes["agree"] += 1
            except Unsuitable as reason:
                outcomes[str(reason)] += 1
            except (Difference, subprocess.TimeoutExpired) as difference:
                outcomes["differ"] += 1
                print(f"seed {seed}: {str(difference)[:400]}", flush=True)
    print(", ".join(f"{count} {name}" for name, count in sorted(outcomes.items())))
    return int(outcomes["differ"] > 0 or 2 * outcomes["agree"] < options.programs)


if __name__ == "__main__":
    sys.exit(main())
