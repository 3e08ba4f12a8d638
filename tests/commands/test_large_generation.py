"""What only larger graphs reach: alternatives read off the graph, long lines, and the memory limit."""

import random
import unittest

from suites import SuiteTest, aut, tickers, trace_of

PAID = "uiolts till\nresources money = 0\ninputs pay\noutputs thanks\ninitial idle\n"
PAID += "idle -> paid : ?pay gain money 1\npaid -> paid : ?pay\n"


class LargeGeneration(SuiteTest):
    def test_alternatives_from_the_graph_are_those_of_the_sets(self):
        chance = random.Random(1)
        for _ in range(6):
            edges = [
                (state + 1, label, chance.randint(1, 9))
                for state in range(8)
                for label in chance.sample(["?a", "?b", "!x", "!y", "!z"], chance.randint(1, 3))
            ]
            # A silent step at the start changes no test, but then sets of states must be followed.
            self.write("direct.aut", aut((source - 1, label, target - 1) for source, label, target in edges))
            self.write("silent.aut", aut([(0, "tau", 1), *edges]))
            for words in (["--criterion", "states"], ["--criterion", "states", "--complete", "--no-alt"]):
                direct, silent = (
                    {test["id"]: (test["steps"], test["then"]) for test in self.generate(model, *words)}
                    for model in ("direct.aut", "silent.aut")
                )
                self.assertEqual(direct, silent)

    def test_packed_states_give_every_transition_once(self):
        size = 18
        tests = self.generate(self.write("m.pml", tickers(3, size)), "--threads", "2")
        longest = max(len(test["steps"]) + len(test["covers"]) for test in tests)
        self.assertGreater(longest, 8192, "no line is written in pieces")
        taken = set()
        for test in tests:
            state = [0, 0, 0]
            for step in test["steps"]:
                counter = int(step["out"][-1])
                self.assertEqual(step["alt"], [f"tick{other}" for other in range(3) if other != counter])
                taken.add((*state, counter))
                state[counter] = (state[counter] + 1) % size
        self.assertEqual(len(taken), 3 * size**3)
        self.assertEqual(self.manifest["goals"]["covered"], len(taken))
        self.assertEqual(sorted(map(trace_of, self.generate("m.pml", ranks=3))), sorted(map(trace_of, tests)))

    def test_a_graph_beyond_the_memory_ends_in_good_order(self):
        words = ["testgen", self.write("m.pml", tickers(3, 110)), "-o", "suite", "--memory", "150M"]
        run = self.judge(*words, code=11)
        self.assertTrue(run.json["searches"][0]["complete"])
        self.assertEqual(run.property("suite")["reason"], "the memory limit of 150 MiB was reached")

    def test_a_suite_without_a_stimulus_gets_a_warning(self):
        words = ["testgen", self.write("m.pml", tickers(2, 2)), "-o", "suite"]
        self.assertRegex(self.trawl(*words).err, r"no test has a stimulus[^$]*--input REGEX")
        self.assertIn("matches --input", self.trawl(*words, "--input", "tock").err)
        self.assertNotIn("stimulus", self.trawl(*words, "--input", "tick0").err)

    def test_plain_ioco_ignores_only_resources_that_nothing_reads(self):
        self.write("s.uio", PAID + "paid -> idle : !thanks\n")
        self.trawl("conform", "s.uio", "s.uio", "--max-states", "1000")
        self.trawl("conform", "s.uio", "s.uio", "--max-states", "1000", "--relation", "ioco_r", code=11)
        self.generate("s.uio", "--relation", "ioco", "--max-states", "1000")
        self.assertEqual(
            self.manifest["goals"]["total"], 4
        )  # ?pay and delta when idle, ?pay and !thanks when paid
        for reader in ("when money < 3", "cost money 2"):
            self.write("i.uio", PAID + f"paid -> idle : !thanks {reader}\n")
            self.trawl("conform", "i.uio", "s.uio", "--max-states", "1000", code=10)


unittest.main()
