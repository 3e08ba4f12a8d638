"""`replay`, `simulate` and `export`."""

import json
import re
import unittest

from harness import ROOT, CommandTest, counters

FIXTURES = ROOT / "tests" / "commands" / "fixtures"
TALK = """chan c = [1] of { byte };
active proctype a() { printf("one "); c!7; printf("two\\n") }
active proctype b() { byte v; c?v; timeout; assert(v == 0) }
"""
CHOICE = "byte x;\nactive proctype p() {\n  if :: x = 1 :: x = 2 fi;\n  if :: x = x + 10 :: x = x + 20 fi;\n  assert(x != 22)\n}\n"


class Replay(CommandTest):
    def test_the_latest_result_needs_no_file_and_keeps_its_defines(self):
        model = self.example("philosophers.pml")
        self.assertIn("no result is kept", self.trawl("replay", model, code=2).err)
        self.trawl("check", model, "-DN=5", code=10)
        self.assertIn("philosopher(4)", self.trawl("replay", f"./{model}", code=10).out)
        self.assertIn(
            "it has one for deadlock", self.trawl("replay", model, "--property", "errors", code=2).err
        )
        self.trawl("check", model, "-DFIX=1")
        self.assertIn("no counterexample", self.trawl("replay", model, code=2).err)

    def test_include_folders_are_found_from_elsewhere(self):
        self.write("lib/limit.h", "#define LIMIT 1\n")
        self.write("in/m.pml", '#include "limit.h"\ninit { assert(LIMIT == 2) }\n')
        self.judge("check", "in/m.pml", "-I", "lib", code=10)
        self.folder /= "in"
        self.trawl("replay", "m.pml", "../result.json", code=10)

    def test_what_is_shown(self):
        self.trawl("check", self.write("m.pml", TALK), code=10)
        self.assertEqual(self.trawl("replay", "m.pml", "--show", "output", code=10).out, "one two\n")
        self.assertRegex(
            self.trawl("replay", "m.pml", "--show", "messages", code=10).out,
            r"a\(0\) +sends 7 to c\n.*b\(1\) +receives 7 from c\n",
        )

    def test_a_trace_that_does_not_fit_is_refused(self):
        result = self.judge("check", self.example("lock.pml"), "--shortest", code=10).json
        steps = result["properties"][0]["trace"]["steps"]
        for wrong, words in [
            (steps[:-1], "does not end in a failed assertion"),
            ([{"choice": 9}], "step 1 is not possible"),
        ]:
            result["properties"][0]["trace"]["steps"] = wrong
            self.assertIn(
                words,
                self.trawl("replay", "lock.pml", self.write("wrong.json", json.dumps(result)), code=2).err,
            )
        self.assertIn("does not fit", self.trawl("replay", "lock.pml", "result.json", "-DFIX", code=2).err)

    def test_other_files_are_refused(self):
        self.example("lock.pml")
        for text, words in [
            ("", "cannot read"),
            ("[1]", "expected an object"),
            ('{"format": 2}', "later version"),
            ("[" * 100000, "nest"),
        ]:
            self.assertIn(words, self.trawl("replay", "lock.pml", self.write("r.json", text), code=2).err)

    def test_results_of_format_1_keep_replaying(self):
        stored = json.loads((FIXTURES / "result-1.json").read_text(encoding="utf-8"))
        self.assertEqual(len(stored["properties"]), 3)
        for found in stored["properties"]:
            run = self.judge(
                "replay",
                str(FIXTURES / "result-1.pml"),
                str(FIXTURES / "result-1.json"),
                "--property",
                found["name"],
                code=10,
            )
            told, kept = (
                [(step["pid"], step["line"]) for step in each["trace"]["steps"]]
                for each in (run.property(found["name"]), found)
            )
            self.assertEqual(told, kept)


class Simulate(CommandTest):
    def test_a_seed_gives_one_run_and_seeds_differ(self):
        model = self.write("m.pml", counters(4, 9))
        runs = [self.trawl("simulate", model, "--steps", "30", "--seed", seed).out for seed in "112"]
        self.assertEqual(runs[0], runs[1])
        self.assertNotEqual(runs[0].split("Final")[0], runs[2].split("Final")[0])
        self.assertIn("Stopped after 30 steps", runs[0])
        first = self.trawl("simulate", model, "--steps", "30").out
        self.assertEqual(
            self.trawl(
                "simulate", model, "--steps", "30", "--seed", re.findall(r"--seed (\d+)", first)[0]
            ).out,
            first,
        )

    def test_a_failure_ends_the_run_and_replays(self):
        run = self.judge("simulate", self.write("m.pml", TALK), "--show", "output", code=10)
        self.assertEqual(run.out, "one two\n")
        self.assertEqual(run.json["run"]["end"], "violation")
        self.trawl("replay", "m.pml", "result.json", code=10)

    def test_choices_can_be_made_and_taken_back(self):
        model = self.write("m.pml", CHOICE)
        self.assertIn("x = 21", self.trawl("simulate", model, "--interactive", typed="1\n2\n").out)
        run = self.trawl("simulate", model, "--interactive", typed="b\n7\n1\nv\nb\n2\n2\n", code=10)
        for words in ("This is the first choice", "go back one choice", "Values:\n  x = 1", "x = 22"):
            self.assertIn(words, run.out)
        self.assertIn("stopped after 1 step", self.trawl("simulate", model, "--interactive", typed="1\n").out)


class Export(CommandTest):
    def test_aut_has_every_edge_and_is_the_same_on_any_threads(self):
        model = self.write("m.pml", counters(3, 4))
        text = self.trawl("export", model, "--to", "aut", "--threads", "1").out
        heading, *lines = text.splitlines()
        self.assertEqual(heading, "des (0, 192, 64)")
        edges = [re.findall(r'^\((\d+), "([^"]*)", (\d+)\)$', line)[0] for line in lines]
        for end in (0, 2):
            self.assertEqual(sorted(int(edge[end]) for edge in edges), sorted(list(range(64)) * 3))
        self.assertEqual(len({label for _, label, _ in edges}), 3)
        self.trawl("export", model, "--to", "aut", "--threads", "2", "-o", "m.aut", ranks=2)
        self.assertEqual((self.folder / "m.aut").read_text(), text)

    def test_an_aut_file_keeps_its_labels(self):
        text = 'des (0, 3, 2)\n(0, "?a(1, 2)", 1)\n(1, "tau", 0)\n(1, "!b", 1)\n'
        exported = self.trawl("export", self.write("M.AUT", text), "--to", "aut").out
        self.assertEqual(sorted(exported.splitlines()), sorted(text.splitlines()))

    def test_dot_keeps_text_as_text_and_marks_deadlock(self):
        text = self.trawl(
            "export",
            self.write("m.pml", 'bit x;\nactive proctype p() { printf("a\\n"); x }\n'),
            "--to",
            "dot",
        ).out
        self.assertIn(r'0 -> 1 [label="p(0): printf(\"a\\n\")"];', text)
        self.assertIn(r'1 [label="1\nx = 0", color=red];', text)

    def test_a_limit_leaves_no_file(self):
        self.trawl(
            "export",
            self.write("m.pml", counters(9, 9)),
            "--to",
            "aut",
            "-o",
            "m.aut",
            "--max-states",
            "100",
            code=11,
        )
        self.assertEqual(sorted(path.name for path in self.folder.iterdir() if path != self.cache), ["m.pml"])


unittest.main()
