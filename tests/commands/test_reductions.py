"""What the reductions mean for checkpoints and for automata from other tools, and strong fairness on ranks."""

from __future__ import annotations

import shutil
import unittest

from harness import ROOT, CommandTest

STEPS = "byte x;\nactive proctype p() { byte a; x = 1; a = 1; a = a + 1; x = a }\n"


def automaton(body: str) -> str:
    return f'HOA: v1\nStart: 0\nAP: 1 "x == 1"\nAcceptance: 1 Inf(0)\n--BODY--\n{body}\n--END--\n'


class Editions(CommandTest):
    def test_a_checkpoint_goes_on_with_the_reductions_that_it_began_with(self) -> None:
        shutil.copytree(
            ROOT / "tests" / "commands" / "fixtures" / "edition-1", self.folder, dirs_exist_ok=True
        )
        # The counts are those of undisturbed runs of the version that wrote the checkpoints.
        for folder, options, counts in (
            ("safety", ["--safety"], (47, 52)),
            ("claim", ["--property", "never_0"], (366, 871)),
            ("fair", ["--property", "ends", "--fair"], (1180, 3465)),
        ):
            with self.subTest(folder):
                command = ("check", "model.pml", *options, "--checkpoint", folder)
                self.trawl(*command, "--max-states", "35", code=11)
                resumed = self.judge(*command)
                self.assertEqual(resumed.counts(), [counts])
                self.assertGreater(resumed.json["searches"][0]["resumed_states"], 0)
                fresh = self.judge("check", "model.pml", *options, "--checkpoint", f"new-{folder}")
                self.assertLess(fresh.counts()[0][0], counts[0] / 2)


class Automata(CommandTest):
    def test_only_one_that_counts_steps_turns_the_reductions_off(self) -> None:
        self.write("model.pml", STEPS)
        self.write("leaves.hoa", automaton("State: 0\n[t] 0\n[0] 1\nState: 1\n[0] 1 {0}"))
        self.write("twice.hoa", automaton("State: 0\n[t] 0\n[0] 1\nState: 1\n[0] 2\nState: 2\n[t] 2 {0}"))
        leaves = ("check", "model.pml", "--claim", "leaves.hoa")
        self.assertLess(self.judge(*leaves).counts(), self.judge(*leaves, "--no-reduce").counts())
        twice = self.trawl("check", "model.pml", "--claim", "twice.hoa", code=10)
        self.assertIn("the automaton in twice.hoa may count steps", twice.out)


class StrongFairness(CommandTest):
    MODEL = str(ROOT / "tests" / "models" / "promela" / "strongly_fair_labels.pml")

    def test_ranks_give_the_same_results(self) -> None:
        for label, code in (("delivered", 10), ("delivered(to)", 0)):
            command = (
                "check",
                self.MODEL,
                "--property",
                "both",
                "--fair",
                "--strongly-fair",
                label,
                "--threads",
                "1",
            )
            alone, shared = (self.judge(*command, code=code, ranks=ranks) for ranks in (1, 2))
            self.assertEqual(shared.json["properties"], alone.json["properties"])
            self.assertEqual(shared.counts(), alone.counts())

    def test_a_stopped_check_goes_on(self) -> None:
        command = ("check", self.MODEL, "--property", "both", "--fair", "--strongly-fair", "delivered(to)")
        self.trawl(*command, "--checkpoint", "saved", "--max-states", "5", code=11)
        self.assertEqual(
            self.judge(*command, "--checkpoint", "saved").counts(), self.judge(*command).counts()
        )

    def test_other_languages_are_refused(self) -> None:
        self.write("model.aut", 'des (0, 1, 1)\n(0, "a", 0)\n')
        self.assertIn("--strongly-fair", self.trawl("check", "model.aut", "--strongly-fair", "a", code=2).err)


if __name__ == "__main__":
    unittest.main()
