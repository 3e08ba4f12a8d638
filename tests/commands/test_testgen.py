"""Events, counts, purposes, formats and refusals of `trawl testgen`."""

import collections
import json
import math
import signal
import unittest

from harness import counters, wait_until
from suites import SuiteTest, aut, mock, printers, trace_of

GRID = aut(
    [(3 * a + b, f"!a{a}", 3 * a + b + 3) for a in range(2) for b in range(3)]
    + [(3 * a + b, f"!b{b}", 3 * a + b + 1) for a in range(3) for b in range(2)]
)
TRACES = ["--criterion", "traces"]

# Each operation succeeds at once, or after one business or one technical failure.
CONTRACT = """
bool may_offer = true, may_order, may_pay;
inline perform(name, mine, next) {
  if
  :: printf("%c business failure\\n", name)
  :: printf("%c technical failure\\n", name)
  :: skip
  fi;
  d_step { mine = false; next; printf("%c success\\n", name) }
}
active proctype parties() {
  perform('f', may_offer, may_order = true);
  perform('o', may_order, may_pay = GRANTS);
  perform('p', may_pay, skip)
}
"""

PING = """
mtype = { ping, pong };
typedef Pair { byte left; byte right };
chan line = [1] of { mtype, byte };
Pair pairs[2];
byte n;
active proctype p() {
  line!ping, 7;
  atomic { printf("n=1\\n@ seen"); n = 1; pairs[1].right = 5 };
  line?ping, _
}
"""

LAMP = """
bit lit; byte uses;
active proctype lamp() {
  do
  :: atomic { !lit -> lit = 1; printf("on\\n") }
  :: atomic { lit && uses < 2 -> lit = 0; uses++; printf("off\\n") }
  :: atomic { !lit -> printf("stop\\n"); break }
  od
}
"""


class Counts(SuiteTest):
    def test_interleavings_of_printing_processes(self):
        self.assertEqual(len(self.generate(self.write("two.pml", printers(2, 2)), *TRACES)), 6)
        self.assertEqual(len(self.generate(self.write("three.pml", printers(3, 4)), *TRACES)), 34_650)
        self.assertEqual(self.count(self.write("four.pml", printers(4, 4)), *TRACES), 63_063_000)
        self.assertIn("63,063,000", self.trawl("testgen", "four.pml", *TRACES, "-o", "more", code=2).err)
        self.assertFalse((self.folder / "more").exists())

    def test_counts_and_samples_beyond_64_bits(self):
        model = self.write("m.aut", aut([(0, "!a", 0), (0, "!b", 0), (0, "!c", 0)]))
        self.assertEqual(self.count(model, *TRACES, "--depth", "100"), 3**100)
        tests = self.generate(model, *TRACES, "--depth", "100", "--sample", "900")
        for position in (0, 50, 99):
            drawn = collections.Counter(trace_of(test)[position] for test in tests)
            self.assertTrue(len(drawn) == 3 and all(240 < times < 360 for times in drawn.values()), drawn)

    def test_a_sample_is_uniform_over_traces_and_not_over_branches(self):
        comb = [(0, "!rare", 9), (0, "!often", 1)] + [(i, f"!{x}", i + 1) for i in (1, 2) for x in "abc"]
        words = [self.write("m.aut", aut(comb)), *TRACES, "--sample", "5"]
        drawn = collections.Counter(
            trace for seed in range(60) for trace in self.traces(*words, "--seed", str(seed))
        )
        self.assertTrue(len(drawn) == 10 and all(17 <= times <= 43 for times in drawn.values()), drawn)

    def test_a_model_that_cannot_move_has_no_tests(self):
        model = self.write("m.aut", "des (0, 0, 1)")
        for criterion in ("statements", "states", "transitions", "ends", "traces"):
            self.assertEqual(self.generate(model, "--criterion", criterion), [])
        self.assertEqual(self.manifest["empty_traces"], 1)

    def test_the_grid_takes_four_tests(self):
        for minimize in ("prefix", "optimal"):
            self.assertEqual(len(self.generate(self.write("grid.aut", GRID), "--minimize", minimize)), 4)

    def test_a_missing_right_fails_at_that_very_step(self):
        model = self.write("contract.pml", CONTRACT)
        tests = self.generate(
            model, "-DGRANTS=true", *TRACES, "--check", "may_offer,may_order,may_pay", "--input", "."
        )
        lengths = collections.Counter(len(test["steps"]) for test in tests)
        self.assertEqual(lengths, {3 + extra: math.comb(3, extra) * 2**extra for extra in range(4)})
        self.assertEqual(len(tests), 27)
        run = self.judge("test", "suite", *mock(model, "-DGRANTS=true", "--input", "."))
        self.assertEqual(run.json["summary"]["pass"], 27)
        run = self.judge("test", "suite", *mock(model, "-DGRANTS=false", "--input", "."), code=10)
        self.assertEqual(run.json["summary"]["fail"], 27)
        for failure in run.json["not_passed"]:
            self.assertEqual(
                (failure["trace"][-1], failure["message"]), ("?o success", "expected may_pay = 1, got 0")
            )

    def test_runs_are_one_test_if_each_process_does_the_same(self):
        model = """byte x;
            active proctype a() { printf("a\\n"); x = 1; printf("b\\n") }
            active proctype c() { printf("c\\n"); printf("saw %d\\n", x) }"""
        words = [self.write("m.pml", model), *TRACES, "--distinct", "per-process"]
        self.assertEqual(self.traces(*words), ["!a !b !c !saw 1", "!a !c !saw 0 !b"])
        self.assertEqual(self.count(self.write("four.pml", printers(4, 4)), *words[1:]), 1)

    def test_endless_traces_are_refused_with_their_cycle(self):
        model = self.write("m.aut", aut([(0, "?a", 1), (1, "!x", 2), (2, "!y", 1), (2, "!z", 3)]))
        self.assertIn(
            "after ?a, the model can repeat !x, !y",
            self.trawl("testgen", model, *TRACES, "--count", code=2).err,
        )


class Events(SuiteTest):
    def test_each_source_of_events(self):
        model = self.write("m.pml", PING)
        for words, expected in [
            (["--criterion", "ends"], "!n=1 !@ seen"),
            (["--observe", "print=^@"], "!@ seen"),
            (["--observe", "chan=li*", "--input", r"\?"], "!line!ping,7 ?line?ping,7"),
            (["--observe", "change=n", "--observe", "print=^@", "--hide", "seen"], "!n=1"),
        ]:
            self.assertEqual(self.traces(model, *words), [expected])

    def test_a_snapshot_goes_with_the_last_event(self):
        [test] = self.generate(self.write("m.pml", PING), "--check", "n,pairs,line")
        pairs = [{"left": 0, "right": 0}, {"left": 0, "right": 5}]
        self.assertEqual(test["init"]["line"], [])
        self.assertEqual(
            [step.get("state") for step in test["steps"]],
            [None, {"n": 1, "pairs": pairs, "line": [["ping", 7]]}],
        )
        self.assertIn(
            "did you mean 'pairs'", self.trawl("testgen", "m.pml", "--check", "pair", "--count", code=2).err
        )

    def test_labels_that_are_not_utf8_stay_apart(self):
        model = self.write("m.aut", b'des (0,2,2)\n(0,"!caf\xe9",1)\n(0,"!caf\xe8",1)\n')
        self.assertEqual(self.traces(model), ["!caf\\xe8", "!caf\\xe9"])

    def test_unreachable_statements_are_listed(self):
        model = 'byte x;\nactive proctype p() {\n if\n :: x > 0 ->\n printf("never")\n :: else ->\n printf("a")\n fi\n}\n'
        [test] = self.generate(self.write("m.pml", model), "--criterion", "statements")
        self.assertIn("m.pml:7", test["covers"])
        self.assertEqual(self.manifest["goals"]["uncovered"], ["m.pml:4", "m.pml:5"])

    def test_too_many_states_for_alternatives_never_fail_a_test(self):
        edges = [(0, "tau", i) for i in range(1, 9)] + [(i, f"!x{i}", 9) for i in range(1, 9)]
        run = self.trawl("testgen", self.write("m.aut", aut(edges)), "--max-alt-states", "4", "-o", "suite")
        self.assertIn("inconclusive", run.err)
        summary = self.judge("test", "suite", *mock("m.aut"), code=None).json["summary"]
        self.assertEqual((summary["fail"], summary["error"], summary["inconclusive"] > 0), (0, 0, True))


class Errors(SuiteTest):
    def test_a_failing_assertion_is_refused_ignored_or_a_goal(self):
        model = self.write(
            "m.pml",
            'byte x; init { if :: x = 1 :: x = 2 :: x = 3 fi; printf("%d", x); assert(x == 2); printf("end") }',
        )
        for words in (["--criterion", "transitions"], TRACES, ["--goal", "x == 2"]):
            run = self.judge("testgen", model, *words, "-o", "suite", code=10)
            self.assertEqual(len(run.property("assertions")["trace"]["steps"]), 3)
            self.assertFalse((self.folder / "suite").exists())
        self.assertEqual(
            self.traces(model, "--criterion", "ends", "--errors", "ignore"), ["!1 !end", "!2 !end", "!3 !end"]
        )
        self.assertEqual(self.traces(model, "--criterion", "ends", "--errors", "goal"), ["!1", "!3"])
        self.assertEqual(
            self.traces(model, "--criterion", "purpose", "--errors", "goal", "--all"), ["!1 !end", "!3 !end"]
        )

    def test_options_that_do_not_go_together(self):
        for words in (
            ["--depth", "3"],
            ["--all"],
            ["--criterion", "ioco"],
            ["--criterion", "purpose"],
            ["--hide", "("],
        ):
            self.trawl("testgen", self.write("grid.aut", GRID), *words, "--count", code=2)


class Purposes(SuiteTest):
    def setUp(self):
        super().setUp()
        self.model = self.write("lamp.pml", LAMP)

    def test_a_shortest_witness_for_each_goal_that_can_be_met(self):
        tests = self.generate(self.model, "--goal", "uses == 2", "--goal", "uses == 3", "--trap", "[] !lit")
        found = {test["covers"][0]: " ".join(trace_of(test)) for test in tests}
        self.assertEqual(found, {"uses == 2": "!on !off !on !off", "!([] !lit)": "!on"})
        self.assertEqual(self.manifest["goals"]["uncovered"], ["uses == 3"])

    def test_all_complete_runs_that_meet_a_goal(self):
        twice = "!on !off !on !off"
        self.assertEqual(
            self.traces(self.model, "--goal", "uses == 2", "--all"), [f"{twice} !on", f"{twice} !stop"]
        )
        self.assertEqual(self.traces(self.model, "--witness", "<> [] lit", "--all"), [f"{twice} !on"])
        self.assertEqual(
            self.traces(self.model, "--trap", "<> [] lit", "--all", "--depth", "3"),
            ["!on !off !stop", "!stop"],
        )

    def test_a_witness_is_not_vacuous(self):
        words = [self.model, "--witness", "[] (lit -> <> !lit)", "--all"]
        self.assertIn("adding &&", self.trawl("testgen", *words, "--count").err)
        self.assertEqual(set(self.traces(*words, "--allow-vacuous")) - set(self.traces(*words)), {"!stop"})

    def test_a_never_claim_as_a_trap(self):
        claim = self.write("claim.pml", "never { do :: uses == 1 -> break :: else od }")
        self.assertEqual(self.traces(self.model, "--claim", claim), ["!on !off"])
        torn = self.write("torn.pml", "never { do :: true :: true :: uses == 2 -> break od }")
        self.assertEqual(self.traces(self.model, "--claim", torn, "--complete"), ["!on !off !on !off !on"])

    def test_a_lasso_is_written_once(self):
        model = self.write("m.aut", aut([(0, "?a", 1), (1, "!x", 2), (2, "!y", 1), (0, "?b", 3)]))
        [test] = self.generate(model, "--witness", "[] <> (state == 2)")
        trace, loop = trace_of(test), test["loop"]
        self.assertEqual((trace[0], sorted(trace[loop:])), ("?a", ["!x", "!y"]))

    def test_a_purpose_automaton_takes_its_first_matching_edge(self):
        purpose = self.write(
            "p.aut", aut([(0, "^off", 1), (1, "stop", 2), (1, ".", 3), (2, "ACCEPT", 2), (3, "REFUSE", 3)])
        )
        self.assertEqual(self.traces(self.model, "--purpose", purpose), ["!on !off !stop"])
        self.assertEqual(self.traces(self.model, "--purpose", purpose, "--all"), ["!on !off !stop"])

    def test_a_cycle_that_leads_to_no_goal_does_not_matter(self):
        model = self.write("m.aut", aut([(0, "!a", 1), (0, "!b", 2), (2, "!c", 2)]))
        [test] = self.generate(model, "--goal", "state == 1", "--all")
        self.assertEqual(test["steps"], [{"out": "a", "alt": ["b"]}])


class Files(SuiteTest):
    def test_text_holds_all_that_a_test_prints_in_order_of_id(self):
        words = [self.write("m.pml", printers(2, 2)), *TRACES, "--hide", "a1"]
        by_id = [trace_of(test) for test in self.generate(*words, "--merge")]
        self.trawl("testgen", *words, "--format", "text", "-o", "suite")
        self.assertEqual(
            sorted(path.name for path in (self.folder / "suite").iterdir()),
            ["m-0.spn", "m-1.spn", "m-2.spn", "manifest.json"],
        )
        for number, trace in enumerate(by_id):
            lines = (self.folder / f"suite/m-{number}.spn").read_text().split()
            lines.remove("a1")
            self.assertEqual(tuple(f"!{line}" for line in lines), trace)

    def test_itf(self):
        self.trawl(
            "testgen",
            self.write("m.pml", PING),
            "--observe",
            "chan=line",
            "--observe",
            "change=n",
            "--format",
            "itf",
            "-o",
            "suite",
        )
        [path] = (self.folder / "suite").glob("*.itf.json")
        trace = json.loads(path.read_text())
        self.assertEqual(trace["#meta"], {"format": "ITF", "source": "m.pml"})
        self.assertEqual(
            [state["mbt::actionTaken"] for state in trace["states"]],
            ["init", "line!ping,7", "n=1", "line?ping,7"],
        )
        for index, state in enumerate(trace["states"]):
            self.assertEqual((state.pop("#meta"), set(state)), ({"index": index}, set(trace["vars"])))
        seven, none = {"#bigint": "7"}, {"tag": "None", "value": {"#tup": []}}
        sent, changed = trace["states"][1:3]
        self.assertEqual(
            sent["mbt::nondetPicks"],
            {"arg1": {"tag": "Some", "value": "ping"}, "arg2": {"tag": "Some", "value": seven}},
        )
        self.assertEqual((sent["line"], changed["pairs"][1]["right"]), ([["ping", seven]], {"#bigint": "5"}))
        self.assertEqual(changed["mbt::nondetPicks"], {"arg1": none, "arg2": none})

    def test_a_new_suite_replaces_the_old_one_and_nothing_else(self):
        tests = self.generate(self.write("grid.aut", GRID), "--merge")
        self.write("suite/notes.jsonl", "mine")
        self.trawl("testgen", "grid.aut", *TRACES, "--max-tests", "5", "-o", "suite", code=2)
        self.assertEqual(self.read_suite(), tests)
        self.generate("grid.aut")
        self.assertEqual(
            sorted(path.name for path in (self.folder / "suite").iterdir()),
            ["manifest.json", "notes.jsonl", "part-00000.jsonl"],
        )
        self.write("other/manifest.json", '{"name": "an app"}')
        self.trawl("testgen", "grid.aut", "-o", "other", code=2)
        self.assertEqual(self.read_json("other/manifest.json"), {"name": "an app"})

    def test_an_interrupted_generation_is_never_complete(self):
        endless = [
            self.write("m.aut", aut([(0, "!a", 0), (0, "!b", 0)])),
            *TRACES,
            "--depth",
            "40",
            "--max-tests",
            "1e13",
        ]
        for ending, code in ((signal.SIGINT, 11), (signal.SIGKILL, -signal.SIGKILL)):
            process = self.start("testgen", *endless, "-o", "suite")
            wait_until(lambda: list(self.folder.glob("suite/.trawl-suite-*")), "the writing to start")
            process.send_signal(ending)
            self.finish(process, code)
            self.assertFalse(self.read_json("suite/manifest.json")["complete"])
            self.assertIn("did not finish", self.trawl("test", "suite", *mock("m.aut"), code=2).err)

    def test_a_limit_gives_unknown(self):
        run = self.judge(
            "testgen", self.write("m.pml", counters(4, 100)), "--max-states", "1000", "-o", "suite", code=11
        )
        self.assertIn("limit", run.property("suite")["reason"])
        self.assertFalse(self.read_json("suite/manifest.json")["complete"])

    def test_digests_agree_on_any_ranks_and_threads(self):
        model = self.write("m.pml", printers(3, 3))
        for words in (["--criterion", "transitions"], TRACES):
            seen = set()
            for ranks, threads in [(1, "1"), (1, "2"), (2, "1"), (2, "2"), (5, "1")]:
                tests = self.generate(model, *words, "--threads", threads, ranks=ranks)
                self.assertEqual(len(self.manifest["shards"]), ranks)
                seen.add((self.manifest["digest"], *sorted(map(json.dumps, tests))))
            self.assertEqual(len(seen), 1)
        run = self.judge("test", "suite", *mock(model), ranks=3)
        self.assertEqual(sum(run.json["summary"].values()), 1680)


if __name__ == "__main__":
    unittest.main()
