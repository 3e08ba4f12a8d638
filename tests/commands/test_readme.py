"""The manual's commands do what it shows, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import unittest

from harness import PROGRAM, ROOT, CommandTest, environment
from manual import blocks_of, verdicts_in

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# These need an installation or a cluster, which tests/package and tests/cluster set up.
RUN_ELSEWHERE = ("jugs/jugs", "cluster/testbed")


class Manual(CommandTest):
    def checkout(self, name):
        """A folder that looks to the manual's commands like the repository after a build."""
        root = self.folder / name
        shutil.copytree(ROOT / "examples", root / "examples")
        for link in ("build/trawl", "scripts/run"):
            (root / link).parent.mkdir()
            (root / link).symlink_to(PROGRAM)
        return root

    def follow(self, name, page):
        """Runs the page's commands in their order, and returns how many it has judged."""
        root = self.checkout(name)
        judged = 0
        for block in blocks_of(page):
            if any(need in command.line for command in block for need in RUN_ELSEWHERE):
                continue
            folder = root
            runs = any(command.is_stated() for command in block)
            for command in block:
                if command.is_sketch():
                    self.require_known_options(command)
                elif command.calls() and not command.is_stated():
                    self.fail(f"`{command.line}` needs a comment such as `# exits with 0`")
                elif runs and command.line.startswith("cd "):
                    folder /= command.line[3:]
                elif runs:
                    self.run_as_stated(command, root, folder)
                    judged += command.is_stated()
        return judged

    def run_as_stated(self, command, root, folder):
        for name in re.findall(r" (\w+\.pml)\b", command.line):
            if command.model and not (folder / name).exists():
                (folder / name).write_text(command.model, encoding="utf-8")
        run = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command.line.replace("/tmp/", f"{root}/")],
            cwd=folder,
            env=environment(self.cache, PATH=f"{root / 'build'}:{os.environ['PATH']}"),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=240,
            check=False,
        )
        story = f"{command.line}\n{run.stdout[:2000]}{run.stderr}"
        if command.output is not None:
            self.assertEqual(run.stdout[: len(command.output)], command.output, story)
        if command.output is None or command.code is not None:
            self.assertEqual(run.returncode, command.code or 0, story)
        given = verdicts_in(run.stdout)
        self.assertEqual({name: given.get(name) for name in command.verdicts}, command.verdicts, story)

    def require_known_options(self, command):
        for subcommand, arguments in command.calls():
            known = re.findall(r"--[\w-]+", self.trawl(subcommand, "--help").out)
            for option in re.findall(r" (--[\w-]+)", arguments):
                self.assertIn(option, known, command.line)

    def test_each_command_gives_what_its_page_states(self):
        judged = 0
        for number, page in enumerate(PAGES):
            with self.subTest(page=page.name):
                judged += self.follow(f"page-{number}", page.read_text(encoding="utf-8"))
        self.assertGreater(judged, 40)

    def test_a_page_that_is_wrong_or_silent_fails(self):
        lock = "trawl check examples/lock.pml"
        self.assertEqual(
            self.follow("right", f"```sh\n{lock}  # exits with 10: assertions is violated\n```"), 1
        )
        for number, block in enumerate(
            [
                f"sh\n{lock}",
                f"sh\n{lock}  # exits with 0",
                f"sh\n{lock}  # exits with 10: deadlock is violated",
                f"console\n$ {lock}\nholds     assertions\n...",
                "sh\ntrawl check model.pml --no-such-option",
            ]
        ):
            with self.subTest(block=block), self.assertRaises(AssertionError):
                self.follow(f"wrong-{number}", f"```{block}\n```")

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
