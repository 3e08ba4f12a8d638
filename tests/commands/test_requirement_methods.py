"""Each method on seeded random requirements models, against a listing of all short scenarios."""

import itertools
import random
import unittest

from harness import CommandTest

LONGEST = 5
# A state is (stage of the goal, its flag, number of entities). The stages: missing, created, fulfilled.
STATES = [
    (stage, flag, count) for stage in range(3) for flag in range(2 if stage else 1) for count in range(2)
]
ATOMS = {
    "Exists e: E (true)": lambda now, before: now[2] == 1,
    "Exists g: T (g.flag)": lambda now, before: now[1] == 1,
    "Forall g: T (g.flag)": lambda now, before: now[0] == 0 or now[1] == 1,
    "Exists g: T (Fulfilled(g))": lambda now, before: now[0] == 2,
    "Exists g: T (true)": lambda now, before: now[0] > 0,
    "Exists g: T (JustCreated(g))": lambda now, before: now[0] > 0 and before[0] == 0,
    "Exists g: T (JustFulfilled(g))": lambda now, before: now[0] == 2 and before[0] < 2,
}
EXISTS, FULFILLED, JUST_CREATED, JUST_FULFILLED = (list(ATOMS)[index] for index in (4, 3, 5, 6))


def lassos(constant):
    def follows(a, b):
        return a[0] <= b[0] and a[2] <= b[2] and (not constant or a[0] == 0 or a[1] == b[1])

    runs = [[state] for state in STATES]
    for _ in range(LONGEST):
        yield from ((run, loop) for run in runs for loop in range(len(run)) if follows(run[-1], run[loop]))
        runs = [run + [state] for run in runs for state in STATES if follows(run[-1], state)]


class Scenarios:
    """All lassos of one shape at once: a formula's truth at a position is a bit for each of them."""

    def __init__(self, runs, loop):
        # The past settles once the loop has been run a few times.
        self.runs = [run + run[loop:] * 4 for run in runs]
        self.length = len(self.runs[0])
        self.loop = self.length - (len(runs[0]) - loop)
        self.all = (1 << len(runs)) - 1
        self.atoms = {
            name: [
                sum(test(run[i], run[i - 1] if i else (0, 0, 0)) << bit for bit, run in enumerate(self.runs))
                for i in range(self.length)
            ]
            for name, test in ATOMS.items()
        }

    def truth(self, formula):
        if isinstance(formula, str):
            return self.atoms.get(formula, [self.all] * self.length)
        op, *rest = formula
        if op in "GH":
            return self.truth(("!", ("F" if op == "G" else "O", ("!", rest[0]))))
        if op in "FO":
            return self.truth(("U" if op == "F" else "S", "true", rest[0]))
        a, b = self.truth(rest[0]), self.truth(rest[-1]) if len(rest) > 1 else []
        if op == "!":
            return [self.all ^ x for x in a]
        if op in "XY":
            return a[1:] + [a[self.loop]] if op == "X" else [0] + a[:-1]
        if op in ("&", "|", "->"):
            return [x & y if op == "&" else (x if op == "|" else self.all ^ x) | y for x, y in zip(a, b)]
        order = list(range(self.length))
        if op == "U":
            order = [*reversed(range(self.loop, self.length)), *reversed(order)]
        result, carried = [0] * self.length, 0
        for i in order:
            result[i] = carried = b[i] | a[i] & carried
        return result


def shapes(constant):
    def shape(lasso):
        return len(lasso[0]), lasso[1]

    groups = itertools.groupby(sorted(lassos(constant), key=shape), shape)
    return [Scenarios([run for run, _ in group], loop) for (_, loop), group in groups]


def draw(rng, depth, steps):
    if depth == 0:
        return rng.choice(list(ATOMS)[: 7 if steps else 5])
    op = rng.choice(["!", "!", "F", "G", "O", "H", "&", "|", "->", "U", "S"] + ["X", "Y"] * steps)
    return (op, *(draw(rng, rng.randrange(depth), steps) for _ in range(1 if op in "!FGOHXY" else 2)))


def spelled(formula):
    if isinstance(formula, str):
        return formula
    parts = [f"({spelled(part)})" for part in formula[1:]]
    return f"{formula[0]} {parts[0]}" if len(parts) == 1 else f"{parts[0]} {formula[0]} {parts[1]}"


def meaning(clause, mode, formula):
    """The clause as a formula that holds in every state."""
    if clause == "Invariant":
        return ("->", EXISTS, formula)
    if clause == "Creation condition":
        return ("->", JUST_CREATED, formula)
    throughout = ("->", EXISTS, ("!", formula) if mode == "avoid" else formula)
    needed = {"achieve": formula, "achieve&maintain": ("G", formula)}.get(
        mode, ("&", ("H", throughout), ("G", throughout))
    )
    if clause == "Fulfillment trigger":
        return ("->", ("&", EXISTS, needed), ("F", FULFILLED))
    return ("->", JUST_FULFILLED if mode == "achieve" else FULFILLED, needed)


class Methods(CommandTest):
    def test_every_verdict_agrees_with_brute_force(self):
        listed = {constant: shapes(constant) for constant in (False, True)}
        decided = {
            (method, found): 0 for method in ("snapshot", "unroll", "explicit") for found in (False, True)
        }
        for seed in range(80):
            rng = random.Random(seed)
            constant, steps = rng.random() < 0.5, rng.random() < 0.3
            mode = rng.choice(["achieve", "achieve", "maintain", "achieve&maintain", "avoid"])
            kinds = ["Invariant", "Creation condition", "Fulfillment condition", "Fulfillment trigger"]
            clauses = [(kind, draw(rng, 2, steps)) for kind in rng.sample(kinds, 2)]
            queries = [draw(rng, 3, steps) for _ in range(6)]
            text = f"Actor A Entity E Task T Mode {mode} Actor A Attribute {'constant ' * constant}flag: boolean\n"
            text += "".join(f"{kind} {spelled(formula)}\n" for kind, formula in clauses)
            text += "".join(f"Possibility P{i} {spelled(query)}\n" for i, query in enumerate(queries))
            text += "".join(f"Assertion A{i} {spelled(query)}\n" for i, query in enumerate(queries))
            exists: dict[str, bool] = {}
            for shape in listed[constant]:
                valid = shape.all
                for kind, formula in clauses:
                    valid &= shape.truth(("G", meaning(kind, mode, formula)))[0]
                for i, query in enumerate(queries):
                    for name, goal in ((f"P{i}", query), (f"A{i}", ("!", query))):
                        exists[name] = exists.get(name) or valid & shape.truth(("F", goal))[0] != 0
            self.write("m.ft", text)
            for method in ("snapshot", "unroll", "explicit"):
                run = self.judge("check", "m.ft", "--method", method, "--threads", "1", code=None)
                self.assertNotIn("fault in trawl", run.out, text)
                for name, expected in exists.items():
                    if (verdict := run.verdicts()[name]) != "unknown":
                        found = (verdict == "holds") == name.startswith("P")
                        self.assertEqual(found, expected, f"seed {seed}, {method}, {name}\n{text}")
                        decided[method, found] += 1
        del decided["snapshot", True]
        self.assertGreater(min(decided.values()), 20, decided)


if __name__ == "__main__":
    unittest.main()
