"""Invariants and --reach in one search, names, and quantifiers."""

import itertools
import random
import unittest

from harness import CommandTest, counters

STEPS = """#define N 3
#define FULL(i) (level[i] == 2)
byte level[N];
active [N] proctype Tank() {
  byte poured;
  { byte spare = 4; spare++ }
  { byte spare = 7; poured = spare - 7 }
again:
  do
  :: level[_pid] < 2 -> level[_pid]++; poured++
  :: else -> break
  od
}
"""


class SharedSearch(CommandTest):
    def test_each_verdict_and_distance_is_that_of_plain_enumeration(self):
        # The distance to a state of the counters is the sum of its values.
        model = self.write("m.pml", counters(3, 4))
        states = list(itertools.product(range(4), repeat=3))
        draw = random.Random(5)
        words, expected = [], {}
        for i in range(70):
            weights, total = [draw.randrange(4) for _ in range(3)], draw.randrange(24)
            text = " + ".join(f"{weight} * c[{j}]" for j, weight in enumerate(weights))
            depths = [sum(s) for s in states if sum(w * v for w, v in zip(weights, s)) == total]
            if i % 2:
                words += ["--reach", f"q{i}: {text} == {total}"]
                expected[f"q{i}"] = ("reach", "holds" if depths else "violated", min(depths, default=None))
            else:
                words += ["--invariant", f"q{i}: {text} != {total}"]
                expected[f"q{i}"] = (
                    "invariant",
                    "violated" if depths else "holds",
                    min(depths, default=None),
                )
        runs = [
            self.judge("check", model, *words, *more.split(), code=10, ranks=ranks)
            for more, ranks in (("--threads 1", 1), ("--threads 2 --no-reduce", 1), ("", 3))
        ]
        for run in runs:
            self.assertEqual(run.counts(), [(64, 192)])
            found = {
                one["name"]: (
                    one["kind"],
                    one["verdict"],
                    len(one["trace"]["steps"]) if "trace" in one else None,
                )
                for one in run.json["properties"]
            }
            self.assertEqual(found, expected)
        traces = [[one.get("trace", {}).get("steps") for one in run.json["properties"]] for run in runs]
        self.assertEqual(traces[0], traces[2])

    def test_it_stops_when_all_are_answered_and_a_limit_leaves_the_rest_unknown(self):
        model = self.write("m.pml", counters(6, 50))
        run = self.judge("check", model, "--reach", "c[0] == 2", "--invariant", "c[1] < 3", code=10)
        self.assertEqual(run.verdicts(), {"invariant_0": "violated", "reach_0": "holds"})
        self.assertLess(run.counts()[0][0], 1000)
        words = ["--reach", "c[0] == 2", "--reach", "c[0] == 60", "--invariant", "c[1] < 60"]
        run = self.judge("check", model, *words, "--max-states", "500", code=11)
        self.assertEqual(run.verdicts(), {"invariant_0": "unknown", "reach_0": "holds", "reach_1": "unknown"})

    def test_scouts_reach_what_lies_deep(self):
        words = ["--invariant", "c[0] < 45", "--reach", "c[0] == 1", "--max-states", "600000"]
        run = self.judge("check", self.write("m.pml", counters(8, 50)), *words, code=10)
        self.assertEqual(run.verdicts(), {"invariant_0": "violated", "reach_0": "holds"})
        self.assertEqual(run.property("invariant_0")["trace"]["values"]["c[0]"], 45)

    def test_a_resumed_search_keeps_what_the_first_part_has_seen(self):
        words = ["check", self.write("m.pml", counters(3, 9)), "--invariant", "c[0] + c[1] + c[2] != 1"]
        words += ["--reach", "c[0] + c[1] == 16", "--invariant", "c[0] < 9"]
        whole = self.judge(*words, code=10)
        first = self.judge(*words, "--checkpoint", "saved", "--max-states", "50", code=10)
        self.assertEqual(first.verdicts()["reach_0"], "unknown")
        for _ in range(2):
            rest = self.judge(*words, "--checkpoint", "saved", code=10)
            self.assertEqual(rest.json["properties"], whole.json["properties"])
            self.assertGreater(rest.json["searches"][0]["resumed_states"], 0)

    def test_a_checkpoint_tells_an_invariant_from_a_question(self):
        words = ["check", self.write("m.pml", counters(1, 3)), "--checkpoint", "saved"]
        self.trawl(*words, "--reach", "q: c[0] == 1")
        self.trawl(*words, "--invariant", "q: c[0] == 1", code=2)

    def test_a_condition_that_fails_spoils_no_other(self):
        words = ["--invariant", "bad: c[c[0]] < 9", "--invariant", "good: c[0] < 4", "--reach", "c[0] == 3"]
        run = self.judge("check", self.write("m.pml", counters(2, 4)), *words, code=11)
        self.assertEqual(run.verdicts(), {"bad": "unknown", "good": "holds", "reach_0": "holds"})

    def test_the_models_own_failures(self):
        model = self.write("m.pml", "byte a[2], x; init { x = 1; assert(x == 0); x = 2; a[x] = 1; x = 3 }")
        run = self.judge(
            "check", model, "--invariant", "x < 3", "--reach", "x == 3", "--reach", "x == 2", code=10
        )
        self.assertEqual(
            run.verdicts(),
            {"invariant_0": "unknown", "reach_0": "unknown", "reach_1": "holds"}
            | {"assertions": "violated", "errors": "violated"},
        )

    def test_a_lossy_search_never_says_that_nothing_is_reached(self):
        words = ["--reach", "c[0] == 1", "--reach", "c[0] == 7", "--store", "bitstate", "--memory", "64M"]
        run = self.judge("check", self.write("m.pml", counters(2, 3)), *words, code=11)
        self.assertEqual(run.verdicts(), {"reach_0": "holds", "reach_1": "unknown"})


class Reach(CommandTest):
    def test_a_scenario_replays(self):
        model = self.write("m.pml", STEPS)
        run = self.judge("check", model, "--reach", "both: FULL(0) && FULL(2)")
        self.assertIn("both: FULL(0) && FULL(2) is true after", run.out)
        self.assertEqual(run.property("both")["trace"]["values"]["level[2]"], 2)
        self.assertIn("holds     both", self.trawl("replay", model).out)
        self.trawl("check", model, "--reach", "level[0] == 3", code=10)
        self.trawl("check", model, "--reach", "over: level[0] == 3", "--expect", "over=violated")

    def test_another_language(self):
        model = self.write("m.aut", 'des (0, 1, 3)\n(0, "a", 1)\n')
        run = self.judge("check", model, "--reach", "true", "--reach", "false", code=10)
        self.assertEqual(run.verdicts(), {"reach_0": "holds", "reach_1": "violated"})


class Words(CommandTest):
    def verdicts(self, *words):
        return list(self.judge("check", self.write("m.pml", STEPS), *words, code=None).verdicts().values())

    def test_names(self):
        model = self.write("m.pml", STEPS)
        words = ["--ltl", "ends: <> FULL(1)", "--invariant", "Tank:poured < 3", "--invariant", "few:!FULL(0)"]
        run = self.judge("check", model, *words, code=10)
        self.assertEqual(run.verdicts(), {"invariant_0": "holds", "few": "violated", "ends": "holds"})
        for words, cause in [
            (["--invariant", "a: true", "--reach", "a: true"], "two properties are named 'a'"),
            (["--ltl", "deadlock: true"], "built-in"),
            (["--invariant", "Tank: poured < 3"], "could name this property or the proctype"),
        ]:
            self.assertIn(cause, self.trawl("check", model, *words, code=2).err)

    def test_formulas_are_shown_as_written(self):
        model = self.write("m.pml", STEPS + "ltl low {\n  [] /* ever */ !FULL(N - 1)\n}\n")
        run = self.judge("check", model, "--property", "low", "--ltl", "<> FULL(0)", code=10)
        self.assertEqual(
            [one["formula"] for one in run.json["properties"]], ["[] !FULL(N - 1)", "<> FULL(0)"]
        )
        self.assertIn("low: [] !FULL(N - 1) fails after", run.out)

    def test_every_name_of_a_trace_can_be_pasted(self):
        model = self.write("m.pml", STEPS)
        values = self.judge("check", model, "--reach", "FULL(1)", "--no-reduce").property("reach_0")["trace"][
            "values"
        ]
        self.assertIn("Tank(1).spare#2", values)
        same = " && ".join(f"{name} == {value}" for name, value in values.items())
        words = ["--reach", same, "--reach", "Tank(1)@again", "--reach", "Tank(1).spare#2 == 5"]
        self.assertEqual(self.verdicts(*words), ["holds", "holds", "violated"])

    def test_quantifiers(self):
        cases = {
            "forall i in 0..N-1: level[i] <= 2": "holds",
            "forall i in 0..N-1: i == 0 || level[i] < 2": "violated",
            "exists i in 0..N-1: level[i] < 2": "violated",
            "exists i in -1..1: i == -1": "holds",
            "forall i in 0..N-1: forall j in i+1..N-1: i < j && level[i] + level[j] <= 4": "holds",
            "forall i in 0..N-1: exists j in 0..N-1: level[j] > level[i] || j == i": "holds",
            "(exists i in 5..5: i) == 1": "holds",
            "forall i in 0..N-2: Tank(i).poured <= level[i]": "holds",
            # The body reaches as far right as it can.
            "!exists i in 0..1: i == 7 || true": "violated",
        }
        words = [word for text in cases for word in ("--invariant", text)]
        self.assertEqual(self.verdicts(*words), list(cases.values()))
        words = ["--ltl", "forall i in 0..N-1: <> FULL(i)", "--ltl", "exists i in 0..N-1: [] !FULL(i)"]
        self.assertEqual(self.verdicts(*words), ["holds", "violated"])

    def test_quantifiers_in_the_model(self):
        text = "#define N 2\nbyte forall, a[N];\ninit { forall = 1; a[1] = 1; assert(forall i in 0..N-1: !a[i]) }"
        self.assertEqual(
            self.judge("check", self.write("m.pml", text), code=10).verdicts()["assertions"], "violated"
        )

    def test_bad_ranges(self):
        model = self.write("m.pml", STEPS)
        for text, cause in [
            ("forall i in 0..level[0]: true", "no constant"),
            ("forall i in 0..1/0: true", "divides by zero"),
            ("forall i in 0..2000000000: true", "expand to more than"),
            ("forall i in 0..2 true", "expected ':'"),
        ]:
            self.assertIn(cause, self.trawl("check", model, "--invariant", text, code=2).err)
        self.assertIn(
            "range 1..0 is empty", self.trawl("check", model, "--invariant", "forall i in 1..0: false").err
        )


unittest.main()
