"""The command line itself: help, wrong usage, and where errors go."""

import re
import unittest

from harness import ROOT, CommandTest


class Usage(CommandTest):
    def commands(self):
        listed = re.findall(r"^  (\w+) {2,}\S", self.trawl("--help").out, re.MULTILINE)
        self.assertIn("check", listed)
        return listed

    def test_every_command_has_help_with_an_example(self):
        for command in self.commands():
            self.assertRegex(self.trawl(command, "--help").out, rf"Examples?:\n.*trawl {command}\b")

    def test_no_library_is_loaded_from_the_current_folder(self):
        self.write("libm.so.6", "not a library")
        self.assertRegex(self.trawl("--version").out, r"^trawl \d")

    def test_every_option_is_in_the_manual(self):
        manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
        for command in self.commands():
            for option in re.findall(
                r"^  (?:-\w,)?(--[\w-]+)", self.trawl(command, "--help").out, re.MULTILINE
            ):
                with self.subTest(command=command, option=option):
                    self.assertTrue(re.search(rf"{option}(?![\w-])", manual))

    def test_slips_get_a_suggestion(self):
        model = self.example("lock.pml")
        self.assertIn("did you mean check?", self.trawl("chek", model, code=2).err)
        self.assertIn("trawl check lock.pml", self.trawl(model, code=2).err)
        self.assertIn("did you mean --threads?", self.trawl("check", model, "--thread=2", code=2).err)
        self.assertIn("Commands:", self.trawl(code=2).err)

    def test_bad_values_are_named_and_replace_an_older_result(self):
        model = self.example("lock.pml")
        for option, value in [
            ("--threads", "0"),
            ("--threads", "two"),
            ("--memory", "200"),
            ("--memory", "8X"),
            ("--time", "-1"),
            ("--time", "soon"),
            ("--backend", "jit"),
            ("--ignore", "errors"),
            ("--language", "cobol"),
            ("--expect", "deadlock"),
            ("--max-states", "1.5"),
        ]:
            self.write("result.json", '{"verdict": "holds"}')
            run = self.trawl("check", model, option, value, "--json", "result.json", code=2)
            self.assertIn(option, run.err)
            self.assertNotIn("verdict", self.read_json("result.json"))

    def test_the_environment_gives_defaults(self):
        model = self.example("lock.pml")
        self.assertEqual(self.judge("check", model, "-DFIX", env={"TRAWL_THREADS": "1"}).json["threads"], 1)
        self.assertEqual(
            self.judge("check", model, "-DFIX", "--threads", "1", env={"TRAWL_THREADS": "x"}).json["threads"],
            1,
        )
        self.assertIn("$TRAWL_MEMORY", self.trawl("check", model, env={"TRAWL_MEMORY": "lots"}, code=2).err)

    def test_a_result_file_that_cannot_be_written_is_refused_before_the_search(self):
        run = self.trawl("check", self.example("lock.pml"), "--json", "absent/result.json", code=2)
        self.assertIn("absent/result.json: error: cannot write", run.err)
        self.assertEqual(run.out, "")

    def test_no_slip_overwrites_the_model(self):
        model = self.example("lock.pml")
        text = (self.folder / model).read_bytes()
        for words in (
            ["check", "--json", model],
            ["check", model, "--json", model],
            ["export", model, "--to", "aut", "-o", model],
            ["sweep", model, "--toggle", "FIX", "--csv", model],
        ):
            self.trawl(*words, code=2)
            self.assertEqual((self.folder / model).read_bytes(), text)

    def test_a_full_disk_is_our_failure_and_no_verdict(self):
        self.assertIn(
            "No space left", self.trawl("check", self.example("lock.pml"), "--json", "/dev/full", code=70).err
        )


unittest.main()
