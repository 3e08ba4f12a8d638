"""The toy language of CONTRIBUTING has what the page promises. Argument: trawl, built with that language."""

import shutil
import subprocess
import sys
import unittest
from unittest import mock

import harness
from harness import ROOT, CommandTest

WITH_DOORS = sys.argv[1]
EXAMPLE = ROOT / "examples/language"


class NewLanguage(CommandTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(harness, "PROGRAM", WITH_DOORS))
        self.house = self.example("language/house.doors")

    def test_it_is_two_new_folders_that_keep_the_layers(self):
        folders = {file.parent.relative_to(EXAMPLE) for file in EXAMPLE.glob("src/**/*") if file.is_file()}
        self.assertEqual(sorted(map(str, folders)), ["src/lang/doors", "src/toolkits/doors"])
        self.assertFalse(any((ROOT / folder).exists() for folder in folders))
        shutil.copytree(EXAMPLE / "src", self.folder / "src")
        subprocess.run([ROOT / "scripts/check-layers", self.folder], check=True)

    def test_its_own_check(self):
        run = self.judge("check", self.house, code=10, ranks=2)
        self.assertEqual(run.property("doors_used")["message"], "no walk passes attic -> hall")
        self.assertEqual(run.verdicts()["deadlock"], "holds")
        ring = self.write("ring.doors", "a -> b\nb -> c\nc -> a\n")
        self.assertEqual(self.judge("check", ring).verdicts()["doors_used"], "holds")

    def test_a_limit_gives_unknown_and_a_checkpoint_goes_on(self):
        ring = self.write("ring.doors", "".join(f"r{i} -> r{(i + 1) % 50}\n" for i in range(50)))
        check = ["check", ring, "--property", "doors_used", "--checkpoint", "saved"]
        self.assertEqual(
            self.judge(*check, "--max-states", "9", code=11).verdicts(), {"doors_used": "unknown"}
        )
        run = self.judge(*check)
        self.assertEqual(run.counts(), [(50, 50)])
        self.assertGreater(run.json["searches"][0]["resumed_states"], 0)

    def test_formulas_and_traces(self):
        self.trawl("check", self.house, "--ltl", "[] <> garden")
        self.trawl("check", self.house, "--invariant", "!garden", code=10)
        self.assertIn("kitchen -> garden", self.trawl("replay", self.house, code=10).out)

    def test_generated_tests_tell_two_houses_apart(self):
        self.trawl("testgen", self.house, "-o", "suite")
        self.trawl("test", "suite", "--", WITH_DOORS, "mock", self.house)
        other = self.write("other.doors", "hall -> kitchen\nkitchen -> hall\n")
        self.trawl("test", "suite", "--", WITH_DOORS, "mock", other, code=10)

    def test_errors_have_their_place(self):
        self.assertIn(
            "bad.doors:2:3", self.trawl("check", self.write("bad.doors", "a -> b\nb a\n"), code=2).err
        )


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
