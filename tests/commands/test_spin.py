"""`trawl spin`, against SPIN itself."""

import re
import subprocess
import unittest

from harness import PROGRAM, CommandTest, counters, environment, require_programs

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
        for line, name in [("-d", "-d"), ("-m", "-m"), ("-run -q", "-q"), ("-run -DN=3", "-DN=3")]:
            self.assertIn(
                f"'{name}'",
                self.trawl("spin", *line.split(), self.write("m.pml", counters(1, 2)), code=2).err,
            )


MAKEFILE = """WARNINGS = -Wall -Wextra -Werror
verify: pan
\t./pan $(PANFLAGS)
pan: pan.c
\t$(CC) $(WARNINGS) $(CFLAGS) -o pan pan.c
pan.c: m.pml
\t$(SPIN) $(DEFINES) -a m.pml
"""

# Each construct of which SPIN and trawl make other transitions.
WINDING = """chan wire = [0] of { byte };
chan box = [2] of { byte };
byte x, y;
inline post(v) { v++; box!v }
active proctype p() {
  byte i;
  do
  :: x < 2 -> atomic { post(x); if :: y = 1 :: y = 2 fi; box?_ }
  :: x == 2 && y == 2 -> d_step { if :: y == 1 -> y = 7 :: else -> y++ fi }; wire!y; goto counting
  od;
counting: skip;
  for (i : 0 .. 1) { y++ }
  byte z = 3;
  select (i : 1 .. 2);
  { y == 100 } unless { y > 0; skip; skip; x = i + z }
}
active proctype q() {
  atomic { wire?x; y++ }
  timeout -> do :: assert(x != LAST) :: x == 4 -> progress: x = 4 od
}
#ifdef NEVER
never { do :: x == 5 -> break :: else od; accept: do :: x == 5 od }
#endif
#ifdef LTL
ltl other { [] (x < 9) }
ltl low { <> [] (x != 5) }
#endif
"""


class Habits(CommandTest):
    def shell(self, line):
        return subprocess.run(
            line,
            shell=True,
            cwd=self.folder,
            env=environment(self.cache),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        ).stdout

    def test_a_makefile_gives_the_errors_that_it_gives_with_spin(self):
        self.write("m.pml", MODEL)
        self.write("Makefile", MAKEFILE)
        for line, errors in [
            ("DEFINES=-DLIMIT=2 CFLAGS='-DSAFETY -DMEMLIM=99' PANFLAGS=-m1000", 0),
            ("DEFINES=-DLIMIT=1", 1),
            ("DEFINES='-DLIMIT=2 -DACCEPT'", 0),
            ("DEFINES='-DLIMIT=2 -DACCEPT' PANFLAGS=-a", 1),
            ("DEFINES='-DLIMIT=2 -DCLAIMS' PANFLAGS='-a -N two'", 1),
            ("DEFINES='-DLIMIT=2 -DCLAIMS -DSTUCK' CFLAGS=-DNOCLAIM", 1),
            ("DEFINES=-DLIMIT=2 CFLAGS=-DNP PANFLAGS=-l", 1),
        ]:
            with self.subTest(line):
                (self.folder / "m.pml.trail").unlink(missing_ok=True)
                self.assertIn(f"errors: {errors}", self.shell(f"make -B SPIN=spin WARNINGS=-w {line}"))
                (self.folder / "m.pml.trail").unlink(missing_ok=True)
                self.assertIn(f"errors: {errors}", self.shell(f"make -B SPIN='{PROGRAM} spin' {line}"))
                self.assertEqual((self.folder / "m.pml.trail").exists(), errors == 1)

    def test_pan_runs_elsewhere_and_takes_any_name(self):
        model = self.write('a??/b "c" %s.pml', "init { assert(false) }")
        self.trawl("spin", "-a", model)
        self.assertIn("errors: 1", self.shell("cc -std=c99 -o pan pan.c && mkdir away && cd away && ../pan"))

    def test_a_pan_of_the_users_own_is_kept(self):
        self.write("pan.c", "int main() {}\n")
        self.trawl("spin", "-a", self.write("m.pml", "init { skip }"), code=2)
        self.assertEqual((self.folder / "pan.c").read_text(encoding="utf-8"), "int main() {}\n")
        self.trawl("spin", "-a", self.write("m.pml", "init { skp }"), code=2)

    def test_trails_go_both_ways(self):
        self.write("m.pml", WINDING)
        for defines, pan, words, name in [
            ("-DLAST=5", "cc -w -o pan pan.c && ./pan -E", "--safety --ignore deadlock", "assertions"),
            ("-DLAST=9", "cc -w -o pan pan.c && ./pan", "--safety", "deadlock"),
            ("-DLAST=9", "cc -w -DNP -o pan pan.c && ./pan -l -E", "--non-progress", "non-progress"),
            ("-DLAST=9 -DNEVER", "cc -w -o pan pan.c && ./pan -a", "--property never_0", "never_0"),
            ("-DLAST=9 -DLTL", "cc -w -o pan pan.c && ./pan -a -N low", "--property low", "low"),
        ]:
            with self.subTest(name):
                self.shell(f"spin {defines} -a m.pml && {pan}")
                theirs = self.judge("replay", "m.pml", "m.pml.trail", *defines.split(), code=10)
                self.assert_same_end(theirs.property(name), self.shell(f"spin {defines} -t -p m.pml"))
                ours = self.judge(
                    "check", "m.pml", *f"{defines} {words} --trail m.pml.trail".split(), code=10
                )
                self.assert_same_end(ours.property(name), self.shell(f"spin {defines} -t -p m.pml"))

    def assert_same_end(self, found, replayed):
        self.assertNotRegex(replayed, "transition failed|invalid statement|no matching")
        self.assertEqual("assertion violated" in replayed, found["kind"] == "assertion")
        self.assertEqual("START OF CYCLE" in replayed, found["trace"]["loop"] is not None)
        for name in "xy":
            self.assertIn(f"\t{name} = {found['trace']['values'][name]}\n", replayed)

    def test_spin_t_takes_a_trail_that_is_newer_than_the_latest_check(self):
        self.write("m.pml", "byte x; init { if :: x = 1 :: x = 2 fi; assert(x == 0) }")
        self.trawl(
            "check", "m.pml", "--invariant", "x != 2", "--ignore", "assertion", "--trail", "two", code=10
        )
        self.assertIn(
            "x != 2 fails", self.trawl("replay", "m.pml", "two", "--invariant", "x != 2", code=10).out
        )
        self.assertIn("ends in no failure", self.trawl("spin", "-t", "-k", "two", "m.pml", code=2).err)
        self.shell("spin -a m.pml && cc -w -o pan pan.c && ./pan")
        self.assertIn("x = 1", self.trawl("spin", "-t", "-p", "m.pml", code=10).out)

    def test_bad_trails(self):
        self.write("m.pml", "byte x; init { x = 1; assert(x == 0) }")
        for text, cause in [
            ("1:0:0\n2:0\n", "t.trail:2:1: error: expected three numbers"),
            ("1:0:1\n", "line 1 is not possible"),
            ("1:7:0\n", "line 1 is not possible"),
            ("1:0:77\n", "does not have"),
            ("-1:-1:-1\n1:0:0\n", "not possible"),
        ]:
            self.assertIn(cause, self.trawl("replay", "m.pml", self.write("t.trail", text), code=2).err)
        self.trawl("replay", "m.pml", self.write("t.trail", "\ufeff1:0:0\r\n\r\n2:0:1"), code=10)
        run = self.trawl("check", "m.pml", "--trail", "new.trail", env={"PATH": "/nowhere"}, code=70)
        self.assertIn("only SPIN knows", run.err)
        self.trawl("check", "m.pml", "--trail", "m.pml", code=2)


require_programs("spin", "make")
unittest.main()
