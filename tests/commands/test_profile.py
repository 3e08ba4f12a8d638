"""What blows up, and what a CI run is told."""

import re
import unittest
import xml.etree.ElementTree as ElementTree

from harness import CommandTest, counters

RUNAWAY = """int ticket;
bit turn;
active proctype Take() { do :: ticket >= 0 -> ticket++ od }
active proctype Flip() { do :: turn = 1 - turn od }
"""

BOUNDED = """chan queue = [3] of { byte };
short wheel;
active proctype Turn() { do :: d_step { wheel = (wheel + 1) % 7 } od }
active proctype Fill() { end: do :: queue!1 :: queue!2 :: queue!3 od }
active proctype Look() { end: wheel == 9 || queue?[9] }
"""


def values(run):
    return [(one["name"], one["values"]) for one in run.json["searches"][0]["variables"]]


class Profile(CommandTest):
    def test_a_small_search_is_counted_exactly_and_alike_everywhere(self):
        model = self.write("m.pml", BOUNDED)
        runs = [self.judge("check", model, "--profile", "--no-reduce", ranks=ranks) for ranks in (1, 3)]
        self.assertEqual(values(runs[0]), [("queue", 1 + 3 + 9 + 27), ("wheel", 7)])
        one, three = (run.json["searches"][0] for run in runs)
        self.assertEqual((one["variables"], one["statements"]), (three["variables"], three["statements"]))
        # In 6 of 7 states the wheel turns to the next level, and in 13 of 40 each of three messages leads there.
        self.assertEqual(
            (one["statements"][0]["line"], one["statements"][0]["share"]), (3, round(240 / 513, 3))
        )
        self.assertIn("40  queue, with up to 3 messages", runs[0].out)
        self.assertNotIn("variables", self.judge("check", model).json["searches"][0])

    def test_a_runaway_counter_is_named_after_any_limit_of_any_search(self):
        model = self.write("m.pml", RUNAWAY)
        for words in (
            ["--max-states", "3000"],
            ["--time", "0.3s"],
            ["--max-states", "3000", "--invariant", "turn < 2"],
            ["--max-states", "3000", "--invariant", "turn < 2", "--reach", "turn == 2"],
            ["--max-states", "3000", "--fair", "--ltl", "[] <> turn"],
        ):
            with self.subTest(words):
                run = self.judge("check", model, *words, code=11)
                self.assertEqual(values(run)[0][0], "ticket")
                self.assertRegex(run.out, r"What to try next:\n  ticket has reached \d+ and is still growing")
                self.assertNotIn("Raise --", run.out)

    def test_the_counter_comes_before_its_copies(self):
        words = ["-DFENCE", "--property", "in_order", "--max-states", "50000"]
        run = self.trawl("check", self.example("lease/lease.pml"), *words, code=11)
        self.assertRegex(
            run.out, r"What to try next:\n  issued has reached \d+ and is still growing, and with it"
        )

    def test_counters_that_have_only_begun_keep_the_advice_to_go_on(self):
        run = self.trawl("check", self.write("m.pml", counters(4, 100)), "--max-states", "10000", code=11)
        self.assertIn("Raise --max-states", run.out)

    def test_a_bounded_model_keeps_the_advice_to_go_on(self):
        run = self.trawl("check", self.write("m.pml", BOUNDED), "--max-states", "230", "--no-reduce", code=11)
        self.assertIn("queue holds up to 3 messages, in at least 40 ways", run.out)
        self.assertIn("Raise --max-states", run.out)

    def test_a_lossy_search_says_why_it_has_none(self):
        words = ["--profile", "--store", "bitstate", "--memory", "64M"]
        self.assertIn(
            "--profile needs", self.trawl("check", self.write("m.pml", BOUNDED), *words, code=11).err
        )


class ContinuousIntegration(CommandTest):
    def test_warnings_as_errors(self):
        model = self.write("m.pml", "bool asked; byte x; init { x = 1 }")
        self.trawl("check", model, "--warnings-as-errors")
        for words in (["-DUNUSED"], ["--ltl", "[] (asked -> <> (x == 2))"]):
            self.assertIn("warning", self.trawl("check", model, *words).err)
            run = self.judge("check", model, *words, "--warnings-as-errors", "--quiet", code=2)
            self.assertNotIn("verdict", run.json)
            self.assertIn("--warnings-as-errors", run.err)

    def test_help_is_for_the_models_language(self):
        cases: list[tuple[list[str], list[str], list[str]]] = [
            (["m.pml"], ["--allow-c", "--trail", "--reach"], ["--wsdl"]),
            (["--assert", "a.msc", "m.bpel"], ["--wsdl", "--reach"], ["--allow-c", "--non-progress"]),
            (["m.pml", "--language", "aut"], ["--ltl"], ["--wsdl", "--allow-c"]),
            ([], ["--wsdl", "--allow-c"], []),
        ]
        for words, has, lacks in cases:
            listed = re.findall(r"^  (--[\w-]+)", self.trawl("check", *words, "--help").out, re.M)
            self.assertEqual([name for name in has + lacks if name in listed], has)

    def test_a_sweep_shows_growth_and_tells_where_and_how_it_fails(self):
        model = self.write(
            "m.pml", "byte x;\nactive [N] proctype P() { bit b; end: do :: b = !b od }\ninit {\nx = N }"
        )
        words = ["-D", "N=3,1,2,4", "--invariant", "x < 4", "--no-reduce", "--junit", "out.xml"]
        run = self.trawl("sweep", model, *words, code=10)
        self.assertRegex(run.out, r"\n2  holds +12 +x2.0 ")
        [failure] = ElementTree.parse(self.folder / "out.xml").iter("failure")
        self.assertIn("the last step is at m.pml:4", failure.attrib["message"])
        self.assertRegex(failure.text or "", r"To repeat it: trawl check .*N=4")


unittest.main()
