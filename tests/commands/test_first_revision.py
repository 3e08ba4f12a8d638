"""Checkpoints of revision 1 keep what is sound in them, and nothing else."""

from __future__ import annotations

import shutil
import unittest

from harness import ROOT, CommandTest

FIXTURES = ROOT / "tests" / "commands" / "fixtures"


class FirstRevision(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(FIXTURES / "unsound-1", self.folder, dirs_exist_ok=True)

    def test_only_a_verdict_that_may_be_wrong_is_searched_again(self) -> None:
        command = ("check", "model.pml", "--checkpoint", "settled")
        run = self.judge(*command, code=10)
        self.assertEqual(run.verdicts()["finishes"], "violated")
        self.assertEqual(
            {search["name"]: search["resumed_states"] > 0 for search in run.json["searches"]},
            {"safety": True, "stays_low": True, "finishes": False},
        )
        self.assertIn("the search for finishes starts again", run.err)

        again = self.judge(*command, code=10)
        self.assertEqual(again.verdicts(), run.verdicts())
        self.assertNotIn("starts again", again.err)
        self.assertTrue(all(search["resumed_states"] > 0 for search in again.json["searches"]))

    def test_states_of_an_unsound_search_are_not_resumed(self) -> None:
        run = self.judge(
            "check", "model.pml", "--property", "finishes", "--checkpoint", "unfinished", code=10
        )
        self.assertEqual(run.json["searches"][0]["resumed_states"], 0)
        self.assertIn("atomic sequence that has a cycle", run.err)

    def test_each_unsound_reduction_is_recognised(self) -> None:
        for name, options, why in (
            ("timeout", ("--property", "wakes", "--fair"), "fairness and timeout"),
            ("channel", (), "another process's channel"),
        ):
            run = self.trawl("check", f"{name}.pml", *options, "--checkpoint", name, code=10)
            self.assertIn(why, run.err)

    def test_a_sweep_repeats_only_the_runs_that_may_be_wrong(self) -> None:
        command = ("sweep", "swept.pml", "-DSPINS=0,1", "--checkpoint", "swept")
        # With so low a limit, only a run that is recalled can hold.
        run = self.judge(*command, "--max-states", "1", code=10)
        self.assertEqual([row["verdict"] for row in run.json["runs"]], ["holds", "violated"])
        self.assertIn("a run starts again", run.err)
        self.trawl(*command, code=10)
        self.assertNotIn("starts again", self.trawl(*command, code=10).err)

    def test_another_check_is_refused_and_changes_nothing(self) -> None:
        before = (self.folder / "settled" / "check").read_bytes()
        for options in (["--fair"], ["--property", "finishes"]):
            run = self.trawl("check", "model.pml", *options, "--checkpoint", "settled", code=2)
            self.assertIn("checkpoint of another check", run.err)
        self.assertEqual((self.folder / "settled" / "check").read_bytes(), before)


if __name__ == "__main__":
    unittest.main()
