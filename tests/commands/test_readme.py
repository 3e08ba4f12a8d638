"""The README's commands do what it shows."""

import re
import shlex
import shutil
import unittest

from harness import ROOT, CommandTest

README = (ROOT / "README.md").read_text(encoding="utf-8")


class Manual(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "examples", self.folder / "examples")

    def test_the_output_is_as_shown(self):
        shown = re.findall(r"^\$ scripts/run (.*)\n((?:.*\n)*?)\.\.\.$", README, re.MULTILINE)
        self.assertTrue(shown)
        for line, output in shown:
            self.assertEqual(self.trawl(*shlex.split(line), code=None).out[: len(output)], output)

    def test_the_other_commands_run(self):
        lines = re.findall(r"^build/trawl (.*)$", README, re.MULTILINE)
        self.assertTrue(lines)
        for line in lines:
            run = self.trawl(*shlex.split(line), code=None)
            self.assertIn(run.code, (0, 10), f"{line}\n{run.err}")


unittest.main()
