"""A model in C++: assertions, default invariants and exceptions. The argument is the program."""

import sys
import unittest

import harness

harness.PROGRAM = sys.argv.pop(1)


class Account(harness.CommandTest):
    def labels(self, run, name):
        return [step["text"] for step in run.property(name)["trace"]["steps"]]

    def test_invariants_are_checked_by_default_in_one_search(self):
        run = self.judge("check")
        self.assertEqual(list(run.verdicts()), ["assertions", "deadlock", "errors", "covered", "modest"])
        self.assertEqual(len(run.json["searches"]), 2)
        run = self.judge("check", "-DPROMISED=2", code=10)
        self.assertEqual((run.verdicts()["covered"], self.labels(run, "modest")), ("holds", ["deposit"] * 3))
        self.trawl("check", "-DPROMISED=2", "--property", "covered")
        self.trawl("check", "-DPROMISED=2", "--reach", "covered && !modest")

    def test_an_assertion_ends_its_trace(self):
        run = self.judge("check", "-DASSERTED=3", code=10)
        self.assertEqual(self.labels(run, "assertions"), ["deposit"] * 4)
        self.assertIn('"the balance stays low" fails in deposit', self.trawl("replay", code=10).out)

    def test_an_exception_has_a_trace(self):
        for ranks in (1, 2):
            run = self.judge("check", "-DTHROWS_AT=2", code=10, ranks=ranks)
            self.assertIn("no such balance", run.property("errors")["message"])
            self.assertEqual(run.property("errors")["trace"]["values"], {"balance": 2})
            self.assertEqual(run.verdicts()["modest"], "unknown")

    def test_a_condition_that_throws_proves_nothing(self):
        self.assertIn("run-time error", self.trawl("check", "--invariant", "!broken", code=11).out)


unittest.main()
