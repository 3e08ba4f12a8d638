"""The manual's commands do what it shows, and its links lead somewhere."""

import re
import shlex
import shutil
import unittest

from harness import PROGRAM, ROOT, CommandTest

README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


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
        for page in PAGES:
            for line in re.findall(r"^build/trawl (.*)$", page.read_text(encoding="utf-8"), re.MULTILINE):
                with self.subTest(page=page.name, line=line):
                    words = shlex.split(line.replace("build/trawl", shlex.quote(PROGRAM)), comments=True)
                    run = self.trawl(*words, code=None)
                    stated = [int(code) for code in re.findall(r"# exits with (\d+)", line)]
                    self.assertIn(run.code, stated or (0, 10, 11), run.err)

    def test_links(self):
        for page in PAGES:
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
