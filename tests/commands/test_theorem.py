"""A model conforms exactly if it passes all derived tests. The runs of the tests are enumerated here, by code that
shares nothing with trawl, on models that are kept as data and not read back from their text."""

import collections
import functools
import operator
import os
import random
import unittest
from dataclasses import dataclass, replace
from fractions import Fraction

from suites import SuiteTest

ROUNDS = int(os.environ.get("TRAWL_ROUNDS", "40"))
DEPTH = 2
RESOURCES = ["p", "q"]
COMPARISONS = {">=": operator.ge, "<": operator.lt}
AMOUNTS = [Fraction(0), Fraction(0), Fraction(1, 3), Fraction(1)]
VARIANTS = [("ioco", "all"), ("ioco_r", "all"), ("ioco_r", "any"), ("ioco_u", "all"), ("ioco_u", "any")]


@dataclass(frozen=True)
class Transition:
    source: int
    label: str
    target: int
    guard: tuple[int, str, int] | None
    amounts: tuple[Fraction, ...]

    def text(self):
        line = f"s{self.source} -> s{self.target} : {self.label}"
        if self.guard:
            line += f" when {RESOURCES[self.guard[0]]} {self.guard[1]} {self.guard[2]}"
        keyword = {"?": "gain", "!": "cost"}.get(self.label[0])
        return line + (f" {keyword} p {self.amounts[0]}, q {self.amounts[1]}" if keyword else "")


@dataclass(frozen=True)
class Agent:
    transitions: tuple[Transition, ...]
    weights: tuple[int, ...]  # of q, by state; p counts 1
    exchange: tuple[int, int] | None

    def text(self):
        lines = [
            "resources p = 1, q = 1",
            "inputs a, b",
            "outputs x, y",
            "initial s0",
            *(t.text() for t in self.transitions),
        ]
        used = {end for t in self.transitions for end in (t.source, t.target)}
        lines += [f"utility in s{state}: p + {self.weights[state]} * q" for state in used]
        return "\n".join(
            lines + ([f"exchange swap: p {self.exchange[0]}, q {self.exchange[1]}"] if self.exchange else [])
        )

    def utility(self, configuration):
        state, (p, q) = configuration
        return p + self.weights[state] * q

    def steps(self, configuration, wanted):
        state, basket = configuration
        for t in self.transitions:
            sign = {"?": 1, "!": -1}.get(t.label[0], 0)
            after = tuple(have + sign * amount for have, amount in zip(basket, t.amounts))
            guarded = t.guard is None or COMPARISONS[t.guard[1]](basket[t.guard[0]], t.guard[2])
            if t.source == state and t.label.startswith(wanted) and guarded and min(after) >= 0:
                yield t.label, (t.target, after)

    @functools.cache
    def silently(self, configuration):
        reached = [configuration]
        for one in reached:
            reached += {target for _, target in self.steps(one, "tau")} - set(reached)
        return reached

    def settled_without(self, configuration, wanted):
        around = self.silently(configuration)
        return all(configuration in self.silently(one) and not any(self.steps(one, wanted)) for one in around)

    def traded(self, configuration):
        after = (configuration[0], tuple(map(operator.add, configuration[1], self.exchange or (0, 0))))
        pays = min(after[1]) >= 0 and self.utility(after) > self.utility(configuration)
        return after if pays and self.settled_without(configuration, "!") else None

    def observations(self, configuration):
        yield from self.steps(configuration, "!")
        if self.settled_without(configuration, "!"):
            yield "delta", configuration


def random_transition(rng, labels, source=None):
    guard = (
        (rng.randrange(2), rng.choice(list(COMPARISONS)), rng.randint(1, 2)) if rng.random() < 0.3 else None
    )
    source = rng.randrange(3) if source is None else source
    return Transition(source, rng.choice(labels), rng.randrange(3), guard, tuple(rng.choices(AMOUNTS, k=2)))


def random_pair(seed):
    rng = random.Random(seed)
    labels = ["?a", "?b", "!x", "!y"] + ["tau"] * (seed % 2)
    transitions = [random_transition(rng, labels, None if i else 0) for i in range(rng.randint(2, 6))]
    specification = Agent(
        tuple(transitions), tuple(rng.choices([0, 2, 2], k=3)), (-1, 1) if seed % 4 >= 2 else None
    )
    changed = rng.randrange(len(transitions))
    transitions[changed] = random_transition(rng, labels, None if changed else 0)
    return replace(specification, transitions=tuple(transitions)), specification


def is_allowed(agent, observation, allow, relation, compare):
    label, configuration = observation
    bounds = allow.get(label.lstrip("!"))
    if bounds is None or relation == "ioco":
        return bounds is not None
    if relation == "ioco_u":
        reached = [agent.utility(configuration) >= Fraction(bound) for bound in bounds]
    else:
        reached = [
            all(have >= Fraction(bound[name]) for name, have in zip(RESOURCES, configuration[1]))
            for bound in bounds
        ]
    return all(reached) if compare == "all" else any(reached)


def can_fail(agent, test, relation, compare):
    """Follows all runs at once. One that leaves the test's line by an allowed observation is inconclusive."""
    runs = {(0, (Fraction(1), Fraction(1)))}
    for step in test["steps"]:
        runs = {later for one in runs for later in agent.silently(one)}
        if "exchange" in step:
            runs = {agent.traded(one) or one for one in runs}
            continue
        seen = [o for one in runs for o in agent.observations(one) if "in" not in step or o[0] != "delta"]
        if not all(is_allowed(agent, o, step["allow"], relation, compare) for o in seen):
            return True
        if "in" in step:
            label = "?" + step["in"]
            ignoring = {one for one in runs if agent.settled_without(one, label)}
            runs = ignoring | {target for one in runs for _, target in agent.steps(one, label)}
        else:
            runs = {
                target for label, target in seen if label == ("!" + step["out"] if "out" in step else "delta")
            }
    return False


class Theorem(SuiteTest):
    def test_conformance_is_passing_all_derived_tests(self):
        verdicts: collections.Counter[bool] = collections.Counter()
        for seed in range(ROUNDS):
            implementation, specification = random_pair(seed)
            self.write("i.uio", implementation.text())
            self.write("s.uio", specification.text())
            for relation, compare in VARIANTS:
                words = ["--depth", str(DEPTH), "--relation", relation, "--compare", compare]
                # Each exchange takes 1 of p, which starts at 1 and grows by at most 1 with each label.
                tests = self.generate("s.uio", "--criterion", "ioco", "--offers", str(DEPTH + 1), *words)
                fails = any(can_fail(implementation, test, relation, compare) for test in tests)
                code = self.trawl("conform", "i.uio", "s.uio", *words, code=None).code
                self.assertIn(code, [10] if fails else [0, 11], (seed, relation, compare))
                verdicts[fails] += 1
        print(f"{verdicts[True]} of {verdicts.total()} fail")
        self.assertGreater(min(verdicts[True], verdicts[False]), verdicts.total() / 5)


if __name__ == "__main__":
    unittest.main()
