"""The README's commands do what it shows, and the manual's links lead somewhere."""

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

    def test_links(self):
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
            for name, anchor in re.findall(
                r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")
            ):
                with self.subTest(page=page.name, link=f"{name}#{anchor}"):
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                        self.assertIn(
                            anchor,
                            [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings],
                        )


unittest.main()
