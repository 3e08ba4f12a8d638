"""`trawl spin`, against SPIN itself."""

import re
import subprocess
import unittest

from harness import CommandTest, counters, require_programs

MODEL = """byte x;
active proctype p() {
#ifdef STUCK
  x == 1;
#endif
  do
  :: x = 1; assert(x < LIMIT);
#ifdef ACCEPT
accept:
#endif
     x = 0
  od
}
#ifdef CLAIMS
ltl bounded { [] (x < 2) }
ltl two { <> (x == 2) }
#endif
"""


class Spin(CommandTest):
    def test_it_makes_the_checks_that_spin_makes(self):
        self.write("m.pml", MODEL)
        for line in [
            "-DLIMIT=2 -run -m100000 -w20 -DCOLLAPSE",
            "-DLIMIT=1 -search",
            "-DLIMIT=1 -run -A",
            "-DLIMIT=2 -DSTUCK -run",
            "-DLIMIT=2 -DSTUCK -DCLAIMS -run",
            "-DLIMIT=2 -DCLAIMS -run -a -f -ltl two",
            "-DLIMIT=2 -DACCEPT -run",
            "-DLIMIT=2 -DACCEPT -run -safety",
            "-DLIMIT=2 -run -l",
        ]:
            with self.subTest(line):
                words = [*line.split(), "m.pml"]
                theirs = subprocess.run(
                    ["spin", *words], cwd=self.folder, capture_output=True, text=True, check=False
                )
                errors = re.findall(r"errors: \d+", theirs.stdout)[0]
                ours = self.trawl("spin", *words, code=0 if errors == "errors: 0" else 10)
                self.assertEqual(ours.out.splitlines()[-1], errors)
                self.assertIn("trawl check m.pml -DLIMIT=", ours.out)

    def test_it_takes_the_claim_that_spin_takes(self):
        self.write("claim", "never filed { x == 9 }\n")
        formulas = "ltl first { [] (x < 9) }\nltl second { [] (x < 8) }\n"
        for claims, line in [
            (formulas + "never one { x == 9 }\nnever two { x == 9 }\n", ""),
            (formulas + "never one { x == 9 }\n", "-N claim"),
            (formulas, "-N claim"),
            (formulas, ""),
        ]:
            with self.subTest(claims=claims, line=line):
                self.write("m.pml", "byte x;\ninit { x = 1 }\n" + claims)
                words = ["spin", *line.split(), "-a", "m.pml"]
                theirs = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=True)
                name = re.findall(r"defaults to -N (\w+)", theirs.stdout)[0]
                ours = self.trawl("spin", *line.split(), "-run", "m.pml")
                choice = "--claim claim" if name == "filed" else f"--property {name}"
                self.assertEqual(ours.out.splitlines()[0], f"This is the same as: trawl check m.pml {choice}")
                self.assertRegex(ours.err, "leaves out .*second")

    def test_the_claim_of_a_file_goes_by_its_name(self):
        self.write("m.pml", "byte x;\ninit { x = 1 }\nnever { x == 9 }\n")
        for name, text in (
            ("filed", "never filed { x == 0 }"),
            ("never_1", "/* never mind */ never { x == 0 }"),
        ):
            self.trawl("spin", "-N", self.write("claim", text), "-run", "-ltl", name, "m.pml", code=10)
            self.trawl("spin", "-N", "claim", "-run", "-ltl", "never_0", "m.pml")

    def test_trails_and_simulation(self):
        model = self.write("m.pml", 'init { printf("hello\\n"); assert(false) }\n')
        self.assertEqual(self.trawl("spin", "-T", "-n1", model, code=10).out, "hello\n")
        self.trawl("spin", "-run", model, code=10)
        self.assertIn("m.pml:1: init(0)", self.trawl("spin", "-t", "-p", "-g", model, code=10).out)

    def test_unknown_options_are_refused_by_name(self):
        for line, name in [("-a", "-a"), ("-m", "-m"), ("-run -q", "-q"), ("-run -DN=3", "-DN=3")]:
            self.assertIn(
                f"'{name}'",
                self.trawl("spin", *line.split(), self.write("m.pml", counters(1, 2)), code=2).err,
            )


require_programs("spin")
unittest.main()
