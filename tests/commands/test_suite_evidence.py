"""`test` and `conform` pass only what they have seen to be right."""

import unittest

from suites import SuiteTest, aut, mock

VENDING = [(0, "?coin", 1), (1, "!tea", 2)]
SILENT = "active proctype p() { skip }"


class ClosingObservation(SuiteTest):
    def setUp(self):
        super().setUp()
        self.write("once.aut", aut(VENDING))
        self.write("twice.aut", aut([*VENDING, (2, "!tea", 3)]))

    def test_an_output_too_many_fails_under_each_criterion(self):
        self.write("goal.aut", aut([(0, "tea", 1), (1, "ACCEPT", 1)]))
        for words in (
            *(["--criterion", name] for name in ("states", "transitions", "ends", "traces")),
            ["--criterion", "traces", "--depth", "2"],
            ["--criterion", "traces", "--no-alt"],
            ["--criterion", "traces", "--distinct", "per-process"],
            ["--no-alt"],
            ["--purpose", "goal.aut"],
            ["--purpose", "goal.aut", "--all"],
            ["--purpose", "goal.aut", "--relation", "ioco"],
        ):
            with self.subTest(words):
                self.generate("once.aut", *words)
                self.trawl("test", "suite", *mock("once.aut"))
                run = self.trawl("test", "suite", *mock("twice.aut"), code=10)
                self.assertIn("step 3: after the last step, expected delta, got !tea", run.out)

    def test_what_the_model_allows_there_passes(self):
        self.write("maybe.aut", aut([*VENDING, (1, "!tea", 3), (3, "!tea", 4)]))
        self.write("coffee.aut", aut([*VENDING, (2, "!coffee", 3)]))
        for model, passing, failing in (
            ("maybe", ["once", "twice"], ["coffee"]),
            ("twice", ["twice"], ["once"]),
        ):
            for more in ("", "--no-alt"):
                self.generate(f"{model}.aut", "--criterion", "traces", "--depth", "2", *more.split())
                for name in passing + failing:
                    self.trawl("test", "suite", *mock(f"{name}.aut"), code=10 if name in failing else 0)

    def test_an_online_run_looks_once_more(self):
        words = ["test", "--online", "once.aut", "--steps", "2", "--seed", "1", "--strategy", "cover"]
        self.trawl(*words, *mock("once.aut"))
        self.trawl(*words, *mock("twice.aut"), code=10)


class NothingSeen(SuiteTest):
    def test_a_run_in_which_no_test_passed_is_unknown(self):
        tests = self.generate(self.write("either.aut", aut([(0, "!yes", 1), (0, "!no", 1)])))
        program = mock(self.write("no.aut", aut([(0, "!no", 1)])))
        self.trawl("test", "suite", *program)
        wanted = next(test["id"] for test in tests if test["steps"][0]["out"] == "yes")
        run = self.judge("test", "suite", "--only", wanted, *program, code=11)
        self.assertIn("no test passed", run.property("tests")["reason"])
        self.assertEqual(self.generate(self.write("silent.pml", SILENT)), [])
        self.assertIn("no tests", self.trawl("test", "suite", *program, code=11).err)

    def test_a_specification_without_events_is_refused(self):
        model = self.write("silent.pml", SILENT)
        for words in (["conform", model, model], ["test", "--online", model, *mock(model)]):
            self.assertIn("nothing to compare", self.trawl(*words, code=2).err)

    def test_a_model_with_exchanges_conforms_to_itself(self):
        model = self.write(
            "m.uio",
            "uiolts m\nresources hay = 1, wool = 0\ninputs poke\nutility hay + 2*wool\n"
            "exchange swap: hay -1, wool +1\ninitial s\ns -> s : ?poke\n",
        )
        for relation in ("ioco_r", "ioco_u"):
            self.trawl("conform", model, model, "--relation", relation)
            self.trawl("conform", model, model, "--relation", relation, "--compare", "all", code=10)
            self.generate(
                model, "--criterion", "ioco", "--depth", "2", "--offers", "1", "--relation", relation
            )
            self.trawl("test", "suite", *mock(model))
            self.trawl("test", "--online", model, "--relation", relation, "--seed", "1", *mock(model))


unittest.main()
