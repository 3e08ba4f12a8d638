"""The Debian package, unpacked elsewhere: its program, library, man page and completion."""

import math
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import harness
from harness import ROOT, CommandTest, require_programs
from manual import blocks_of, verdicts_in

SCRATCH = Path(tempfile.mkdtemp(prefix="trawl-package-"))
PREFIX = SCRATCH / "root" / "usr"
TRAWL = str(PREFIX / "bin" / "trawl")
JUGS = str(SCRATCH / "jugs-build" / "jugs")


def output_of(*command):
    run = subprocess.run(command, capture_output=True, text=True, timeout=600)
    if run.returncode != 0:
        raise AssertionError(f"{command}\n{run.stdout}{run.stderr}")
    return run.stdout + run.stderr


def setUpModule():
    unittest.addModuleCleanup(shutil.rmtree, SCRATCH)
    build = Path(os.environ.get("TRAWL_BUILD", ROOT / "build"))
    output_of("cpack", "--config", build / "CPackConfig.cmake", "-B", SCRATCH)
    (package,) = SCRATCH.glob("*.deb")
    output_of("dpkg-deb", "--extract", package, PREFIX.parent)
    example = PREFIX / "share" / "doc" / "trawl" / "examples" / "library"
    options = [f"-DCMAKE_PREFIX_PATH={PREFIX}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"]
    output_of("cmake", "-G", "Ninja", "-S", example, "-B", Path(JUGS).parent, *options)
    output_of("cmake", "--build", Path(JUGS).parent)


class Installed(CommandTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(harness, "PROGRAM", TRAWL))

    def test_native_search_needs_no_checkout(self):
        run = self.judge("check", self.example("lock.pml"), "-DFIX", "--backend", "native")
        self.assertEqual(run.json["searches"][0]["backend"], "native")
        for file in PREFIX.rglob("*"):
            self.assertFalse(file.is_file() and f"{ROOT}/".encode() in file.read_bytes(), file)

    def test_package_names_its_libraries(self):
        depends = output_of("dpkg-deb", "--field", *SCRATCH.glob("*.deb"), "Depends")
        for name in ("libtbb", "libopenmpi", "c-compiler"):
            self.assertIn(name, depends)

    def commands(self):
        return self.complete("trawl", "")

    def complete(self, *words):
        script = 'source "$1"; COMP_WORDS=("${@:3}"); COMP_CWORD=$(($# - 3)); '
        script += '_trawl "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'
        completion = PREFIX / "share" / "bash-completion" / "completions" / "trawl"
        return output_of("bash", "-c", script, "bash", completion, TRAWL, *words).split()

    def test_completion(self):
        self.assertEqual(self.complete("trawl", "che"), ["check"])
        self.assertEqual(self.complete("trawl", "check", "--no-r"), ["--no-reduce"])
        self.assertEqual(self.complete("trawl", "check", "--store", "f"), ["flat", "fingerprint"])
        self.assertEqual(self.complete("trawl", "check", "mod"), [])

    def test_every_command_has_help_with_an_example_and_is_in_the_man_page(self):
        page = (PREFIX / "share" / "man" / "man1" / "trawl.1").read_text(encoding="utf-8")
        self.assertIn("sweep", self.commands())
        for command in self.commands():
            self.assertRegex(self.trawl(command, "--help").out, rf"Examples?:\n  .*trawl {command} ")
            self.assertIn(f"\n.SS {command}\n", page)
        self.assertEqual(output_of("groff", "-man", "-ww", "-z", PREFIX / "share/man/man1/trawl.1"), "")


class Library(CommandTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(harness, "PROGRAM", JUGS))

    def test_example_is_short(self):
        self.assertLess((ROOT / "examples/library/jugs.cpp").read_text(encoding="utf-8").count("\n"), 80)

    def test_the_commands_of_the_manual(self):
        blocks = blocks_of((ROOT / "docs/library.md").read_text(encoding="utf-8"))
        commands = [command for block in blocks for command in block if "jugs/jugs" in command.line]
        self.assertTrue(commands)
        for command in commands:
            launcher, _, words = command.line.partition("jugs/jugs")
            self.assertIsNotNone(command.code, command.line)
            ranks = int(launcher.split()[-1]) if launcher else 1
            run = self.trawl(*shlex.split(words), code=command.code, ranks=ranks)
            self.assertLessEqual(command.verdicts.items(), verdicts_in(run.out).items(), command.line)

    def test_one_jug_is_always_full_or_empty(self):
        for ranks in (1, 3):
            run = self.judge("check", "-DBIG=101", "-DSMALL=37", ranks=ranks)
            self.assertEqual(run.counts()[0][0], 2 * (101 + 37))

    def test_shortest_solution_replays(self):
        run = self.judge("check", "--invariant", "!measured", "--shortest", code=10, ranks=2)
        self.assertEqual(len(run.property("invariant_0")["trace"]["steps"]), 6)
        self.assertIn("big = 4", self.trawl("replay", "result.json", code=None).out)

    def test_goal_must_be_a_multiple_of_the_common_divisor(self):
        run = self.judge("sweep", "-DBIG=4..9", "--ltl", "[] !measured", code=10)
        holds = sum(4 % math.gcd(big, 3) != 0 for big in range(4, 10))
        self.assertEqual(run.json["summary"]["holds"], holds)

    def test_cycles(self):
        self.trawl("check", "--ltl", "[] <> dry", code=10)
        self.trawl("check", "--ltl", "[] (dry -> X !dry)")

    def test_generated_suite_passes_against_the_model_only(self):
        self.trawl("testgen", "--criterion", "transitions", "-o", "suite")
        self.assertIn("fill big", next((self.folder / "suite").glob("*.jsonl")).read_text(encoding="utf-8"))
        # Left to itself, the model goes other ways than the tests, and so neither fails nor passes one.
        self.assertIn(" 0 failed", self.trawl("test", "suite", "--", JUGS, "mock", code=11).out)
        self.trawl("test", "suite", "--", JUGS, "mock", "-DBIG=2", code=10)
        stimuli = ("--input", "fill|empty|pour")
        self.trawl("testgen", "--criterion", "transitions", *stimuli, "-o", "driven")
        self.trawl("test", "driven", "--", JUGS, "mock", *stimuli)

    def test_mistakes_are_named(self):
        self.assertIn("no parameter 'BIGG'", self.trawl("check", "-DBIGG=3", code=2).err)
        self.assertIn("no number from 1", self.trawl("check", "-DBIG=x", code=2).err)
        self.assertIn("no condition 'wet'", self.trawl("check", "--ltl", "<> wet", code=2).err)
        self.assertIn("one state", self.trawl("check", "--invariant", "<> dry", code=2).err)

    def test_checkpoint_of_other_parameters_is_refused(self):
        self.trawl("check", "--checkpoint", "saved", "--max-states", "3", code=11)
        self.trawl("check", "--checkpoint", "saved", "-DBIG=7", code=2)
        self.trawl("check", "--checkpoint", "saved")


if __name__ == "__main__":
    require_programs("cpack", "dpkg-shlibdeps", "file", "groff")
    unittest.main()
