"""Searches that could silently go unmade, or mean something else than the user does."""

import unittest
import xml.etree.ElementTree as ET

from harness import CommandTest, counters

TOGGLE = "bit x, done;\nactive proctype p() { done = 1; accept: do :: x = 1 - x od }\n"
FAILS_LATE = "bit x, done;\nactive proctype p() { done = 1; x = 1; assert(x == 0) }\n"
CANNOT_FAIL = ["[] (0 -> x)", "[] (x -> x)", "[] (x -> <> x)", "<> done && [] (1 < 2)", "[] <> true", "true"]

LOSSY_LINK = """bit delivered, idle;
active proctype link() { do :: idle = 1 - idle :: WORKS -> delivered = 1; delivered = 0 od }
"""

HOA = """{}HOA: v1 Start: 0 AP: 1 "x == 1" Acceptance: 1 Inf(0) name: "/* a name"
--BODY-- State: 0 [t] 0 [0] 1 {} State: 1 {{0}} [t] 1 --END--
"""


def warnings(run):
    return [warning["message"] for warning in run.json["warnings"]]


class Formulas(CommandTest):
    def test_what_cannot_fail_hides_no_assertion(self):
        model = self.write("m.pml", FAILS_LATE)
        for formula in CANNOT_FAIL:
            with self.subTest(formula):
                run = self.judge("check", model, "--ltl", formula, code=10)
                self.assertEqual(run.verdicts(), {"formula_0": "holds", "assertions": "violated"})

    def test_following_more_runs_changes_no_verdict(self):
        model = self.write("m.pml", "bit x, done;\nactive proctype p() { do :: x = 1 - x :: done = 1 od }\n")
        for formula, code in [("<> x", 10), ("<> (x || done)", 0), ("!done", 0), ("[] <> done", 10)]:
            for fair in ("", "--fair"):
                with self.subTest(formula):
                    self.trawl("check", model, "--ltl", f"({formula}) && [] true", *fair.split(), code=code)

    def test_no_claim_hides_an_accepting_cycle(self):
        claims = [f"ltl f {{ {formula} }}" for formula in [*CANNOT_FAIL, "<> done", "[] (x < 2)"]]
        for claim in [*claims, "never { do :: !done od }"]:
            with self.subTest(claim):
                run = self.judge("check", self.write("m.pml", TOGGLE + claim), code=10)
                self.assertEqual(list(run.verdicts().values()).count("violated"), 1)
                self.trawl("replay", "m.pml", code=10)

    def test_an_assumption_that_no_run_meets(self):
        model = self.write("m.pml", LOSSY_LINK)
        for formula in ("[] <> delivered -> [] (idle < 2)", "[] <> idle -> (<> delivered -> [] (idle < 2))"):
            for works, expected in (("false", 1), ("true", 0)):
                with self.subTest(formula=formula, works=works):
                    run = self.judge("check", model, f"-DWORKS={works}", "--ltl", formula)
                    self.assertEqual(sum("meets its assumption" in text for text in warnings(run)), expected)

    def test_an_assumption_that_only_unfair_runs_meet(self):
        model = self.write("m.pml", "bit a, b;\nactive proctype p() { do :: a = !a od }\ninit { b = 1 }\n")
        words = ["check", model, "--ltl", "[] !b -> <> a", "--checkpoint"]
        self.assertNotIn("assumption", self.trawl(*words, "any").err)
        self.assertIn("no fair run meets its assumption", self.trawl(*words, "fair", "--fair").err)

    def test_an_assumption_on_several_ranks(self):
        words = ["check", self.write("m.pml", LOSSY_LINK), "-DWORKS=0", "--ltl", "<> delivered -> [] idle"]
        self.assertIn("no run meets its assumption", self.trawl(*words, "--threads", "1", ranks=2).err)

    def test_claims_that_check_nothing(self):
        model = self.write("m.pml", FAILS_LATE)
        self.write("c", "HOA: v1 Start: 0 AP: 0 Acceptance: 0 f --BODY-- State: 0 [t] 0 --END--")
        self.assertIn("holds of any model", self.trawl("check", model, "--claim", "c", code=10).err)
        self.write("c", "never { do :: x == 1 -> break od }")
        self.assertIn("cannot move in the initial state", self.trawl("check", model, "--claim", "c").err)

    def test_a_name_stands_for_one_property(self):
        model = self.write("m.pml", "bit x;\ninit { x = 1 }\nltl claim_0 { [] !x }\n")
        claim = self.write("c.hoa", HOA.format("", ""))
        run = self.trawl("check", model, "--property", "claim_0", "--claim", claim, code=2)
        self.assertIn("two properties are named 'claim_0'", run.err)

    def test_comments_nest_in_hoa(self):
        model = self.write("m.pml", "bit x;\ninit { x = VALUE }\n")
        claim = self.write("c.hoa", HOA.format('/* a /* " */ b */\n', "/* /* c */ [t] 1 */"))
        self.trawl("check", model, "-DVALUE=0", "--claim", claim)
        self.trawl("check", model, "-DVALUE=1", "--claim", claim, code=10)
        self.write("c.hoa", HOA.format("", "/* /* c */"))
        self.assertRegex(
            self.trawl("check", model, "--claim", claim, code=2).err, "c.hoa:2:31: .* not closed"
        )


class Verdicts(CommandTest):
    def test_each_is_printed_once(self):
        # Safety stops at the deadlock, and the formula's search goes on to the assertion.
        text = "byte x;\ninit { if :: x = 1; x == 0 :: x = 2; x = 3; x = 4; assert(false) fi }\nltl f { [] (x < 9) }"
        out = self.trawl("check", self.write("m.pml", text), "--no-reduce", code=10).out
        self.assertCountEqual(
            [line.split(":")[0].split() for line in out.split("\n\n")[0].splitlines()],
            [["violated", "deadlock"], ["violated", "assertions"], ["unknown", "errors"], ["holds", "f"]],
        )

    def test_an_expected_violation_excuses_no_unfinished_search(self):
        text = counters(3, 9) + "ltl early { c[0] == 1 }\nltl late { [] (c[0] + c[1] + c[2] < 24) }\n"
        words = ["check", self.write("m.pml", text), "--expect", "early=violated"]
        self.assertIn("late is unknown", self.trawl(*words, "--max-states", "20", code=11).out)
        self.trawl(*words, code=10)

    def test_an_expected_violation_excuses_no_search_that_proves_nothing(self):
        model = self.write("m.pml", counters(2, 3) + "ltl early { c[0] == 1 }\n")
        self.trawl("check", model, "--expect", "early=violated")
        self.trawl("check", model, "--expect", "early=violated", "--store", "fingerprint", code=11)

    def test_the_claim_in_the_count_of_processes_hides_no_violation(self):
        text = "bit done; proctype q() { skip } init { run q(); _nr_pr == 1; done = 1 }\n"
        for more, words in (
            ("ltl f { [] !done }", ""),
            ("", "--ltl=[]!done"),
            ("never { do :: done -> break :: else od }", ""),
        ):
            run = self.judge("check", self.write("m.pml", text + more), *words.split(), code=10)
            self.assertEqual(run.json["properties"][-1]["trace"]["values"], {"done": 1})
            self.trawl("replay", "m.pml", "result.json", code=10)
        self.trawl("check", self.write("m.pml", text + "ltl f { [] (done <= 1) }"))

    def test_the_searches_of_one_property_share_no_checkpoint(self):
        # The first assertion fails only beside the claim, so a safety search follows the formula's.
        text = """byte n;
            init { assert(_nr_pr == 1); if :: _nr_pr == 1 -> assert(false) :: else fi; do :: n++ od }
            ltl f { [] <> (n == 0) }"""
        words = ["check", self.write("m.pml", text), "--property", "f", "--no-reduce"]
        whole = self.judge(*words, code=10)
        self.assertIn("assert(false)", whole.property("assertions")["message"])
        self.trawl(*words, "--checkpoint", "saved", "--max-states", "50", code=None)
        self.assertTrue((self.folder / "saved" / "search-0").is_dir())
        resumed = self.judge(*words, "--checkpoint", "saved", code=10)
        self.assertEqual((resumed.verdicts(), resumed.counts()), (whole.verdicts(), whole.counts()))
        self.assertEqual(list((self.folder / "saved").glob("search-*")), [])

    def test_one_run_proves_nothing(self):
        for model in (self.write("m.pml", "init { skip }"), self.write("m.aut", 'des (0,1,1)\n(0,"!a",0)\n')):
            with self.subTest(model):
                run = self.judge("simulate", model, "--steps", "5")
                self.assertEqual(run.json["verdict"], "unknown")

    def test_junit_has_only_the_attributes_that_jenkins_allows(self):
        self.trawl("check", self.write("m.pml", "init { skip }"), "--junit", "r.xml")
        report = ET.parse(self.folder / "r.xml").getroot()
        self.assertCountEqual(report.attrib, ["tests", "failures", "errors", "time"])
        self.assertEqual(report[0].get("skipped"), "0")

    def test_truncation_is_reported_once_for_each_line(self):
        text = """chan c = [1] of { byte, int };
            init { byte b = 255; short s; bool fits = 2;
              b++;
              c ! 300, 70000;
              c ? b, s;
              fits = 1;
              for (b : 1 .. 3) { s = 40000 }
              assert(false) }"""
        expected = [
            (2, "2", "0"),
            (3, "256", "0"),
            (4, "300", "44"),
            (5, "70000", "4464"),
            (7, "40000", "-25536"),
        ]
        self.trawl("check", self.write("m.pml", text), code=10)
        for command in ("simulate", "replay"):
            found = self.judge(command, "m.pml", code=10).json["warnings"]
            words = [(warning["line"], warning["message"].split(" does not fit ")) for warning in found]
            self.assertEqual(
                [(line, said[0].split()[-1], said[1].split()[-1]) for line, said in words], expected
            )


class Reading(CommandTest):
    def test_a_comment_may_not_swallow_code(self):
        for end in (b"/\\", b"\\ \t", b"\\\r", "機能".encode("shift_jis")):
            body = b"init { skip; // " + end + b"\n  assert(false)\n}\n"
            with self.subTest(end):
                self.assertIn("m.pml:1:", self.trawl("check", self.write("m.pml", body), code=2).err)
                model = self.write("outer.pml", '#include "m.pml"\n')
                self.assertRegex(self.trawl("check", model, code=2).err, "m.pml:1:.* ends in a backslash")

    def test_a_comment_may_not_swallow_a_property(self):
        self.write("open.pml", "bit x;\ninit { x = 1 }\n/* open")
        run = self.trawl("check", "open.pml", "--invariant", "!x /* closed */", code=2)
        self.assertIn("open.pml:3:1: error: this comment is never closed", run.err)
        model = self.write("m.pml", "bit x;\ninit { x = 1 }\n")
        self.trawl("check", model, "--invariant", "x < 2 /*", "--invariant", "!x /* */", code=2)
        self.trawl("check", model, "--invariant", "x < 2 // \\", "--invariant", "!x", code=10)

    def test_a_comment_that_only_the_next_one_closes(self):
        for first, lines in (("/* one", [2]), ("/* one /* */", []), ("/* one\n*/", [])):
            model = self.write("m.pml", f"init {{\n  skip; {first}\n  skip; /* two */\n  skip\n}}\n")
            self.assertEqual([one["line"] for one in self.judge("check", model).json["warnings"]], lines)

    def test_a_reference_to_a_pid_of_another_proctype(self):
        text = "init { run q() }\nactive [2] proctype p() { byte v; skip }\nproctype q() { byte v; skip }\n"
        self.write("m.pml", text)
        for process, warns in [("p[0]", 1), ("p[1]", 0), ("p[2]", 0), ("p[3]", 1), ("q[0]", 1), ("q[3]", 0)]:
            with self.subTest(process):
                run = self.judge("check", "m.pml", "--invariant", f"{process}:v == 0")
                self.assertEqual(sum("is never a" in message for message in warnings(run)), warns)

    def test_other_backslashes_are_no_trouble(self):
        for line in ("// a \\\n// b", "// a \\\n", 'printf("//"); \\', "/* // \\\n */", "// a \\\n /* b */"):
            with self.subTest(line):
                self.trawl("check", self.write("m.pml", f"init {{ {line}\n  assert(false)\n}}\n"), code=10)

    def test_line_directives_read_no_file(self):
        self.write("notes.txt", "a private matter\n")
        self.write("a part#$.h", "/* an included remark */\n")
        for directive in ('#line 1 "notes.txt"', '# 1 "notes.txt" 1'):
            for rest, code in (("init { skip }", 0), ("init { y = 1 }", 2), ("#error stop", 2)):
                with self.subTest(directive=directive, rest=rest):
                    model = self.write("m.pml", f'#include "a part#$.h"\n{directive}\n{rest}\n')
                    run = self.judge("check", model, "--report", "r.html", code=code)
                    page = (self.folder / "r.html").read_text()
                    self.assertNotIn("private matter", page + run.out + run.err + str(run.json))
                    if code == 0:
                        self.assertIn("an included remark", page)

    def test_line_directives_drop_no_text(self):
        for name in ("<generated>", "/usr/include/stdc-predef.h"):
            text = f'init {{ skip }}\n#line 1 "{name}"\nactive proctype p() {{ assert(false) }}\n'
            self.trawl("check", self.write("m.pml", text), code=10)

    def test_a_reference_to_one_of_several_processes(self):
        for starts, expected in [
            ("run p()", 0),
            ("run q()", 0),
            ("run p(); run p()", 1),
            ("run p(); run q()", 1),
            ("run q(); run q()", 1),
            ("byte i; for (i : 1 .. 2) { run p() }", 1),
        ]:
            text = "proctype p() { byte v; skip; here: v = 1 }\n"
            text += "proctype q() { run p() }\n" * ("q" in starts) + f"init {{ {starts} }}\n"
            for condition, warns in (("p@here", expected), ("p:v", expected), ("p[1]@here", 0)):
                with self.subTest(starts=starts, condition=condition):
                    run = self.judge("check", self.write("m.pml", text), "--invariant", condition, code=10)
                    self.assertEqual(sum("lowest pid" in message for message in warnings(run)), warns)

    def test_a_prepared_model_that_differs_from_its_files(self):
        files = {
            "m.pml": '#include "n.h"\r\ninit { assert(N) }\r\n',
            "n.h": "#define N 1\n",
            "c": "never { 0 }",
        }
        for name, text in files.items():
            self.write(name, text)
        words = ["check", "m.pml", "--claim", "c", "--ltl", "[] (_last == 0)", "--prepared", "kept"]
        self.trawl(*words)
        for changed in (None, *files):
            for name, text in files.items():
                self.write(name, "syntax error" if name == changed else text)
            found = [
                one["file"] for one in self.judge(*words).json["warnings"] if "changed" in one["message"]
            ]
            self.assertEqual(found, [changed] if changed else [])


unittest.main()
