"""What helps with a test that fails: descriptors of the protocol's own, replay, and stand-alone cases."""

import json
import shlex
import subprocess
import sys
import unittest

from harness import ROOT, environment, require_programs
from suites import SHOP, SuiteTest, aut, mock

# It answers each input with the same output, and prints while it works.
CHATTY = r"""
import json, os, sys
requests, replies = open(int(os.environ["TRAWL_REQUEST_FD"])), open(int(os.environ["TRAWL_REPLY_FD"]), "w")
if "ask" in sys.argv: print("you typed", input(), flush=True)
queue = []
for line in requests:
    request, reply = json.loads(line), {"ok": True}
    print("working on", request["op"], flush=True)
    if request.get("label") == "crash": os.abort()
    if request["op"] == "reset": queue = []
    elif request["op"] in ("input", "observe") and queue: reply = {"out": queue.pop()}
    elif request["op"] == "input": queue.append(request["label"])
    elif request["op"] == "observe": reply = {"quiet": True}
    elif request["op"] == "state": reply = {"state": {"n": "2", "on": True}}
    print(json.dumps(reply), file=replies, flush=True)
"""
ODD = 'a "b" \\ ??/ é\t*/ \'"""'
CASES = {
    "passes": ("pass", [{"in": ODD}, {"out": ODD, "state": {"n": 2, "on": 1}}], {"quiet": True}),
    "other output": ("fail", [{"in": "a"}, {"out": "b"}], None),
    "allowed output": ("inconclusive", [{"in": "a"}, {"out": "b", "alt": ["a"]}], None),
    "silence": ("fail", [{"out": "a", "alt": ["b"]}], None),
    "allowed silence": ("inconclusive", [{"out": "a", "alt_quiet": True}], None),
    "early output": ("fail", [{"in": "a"}, {"in": "b"}], None),
    "one too many": ("fail", [{"in": "a"}], {"quiet": True}),
    "allowed at the end": ("pass", [{"in": "a"}], {"quiet": True, "alt": ["a"]}),
    "unknown": ("inconclusive", [{"in": "a"}], {"quiet": True, "alt_unknown": True}),
    "other state": ("fail", [{"in": "a", "state": {"n": 3}}], None),
    "allowed state": ("inconclusive", [{"in": "a", "state": {"n": 3}, "alt_state": [{"n": 2}]}], None),
    "derived": ("fail", [{"in": "a", "allow": {"delta": []}}, {"observe": True, "allow": {"b": []}}], None),
    "crash": ("error", [{"in": "a"}, {"out": "a"}, {"in": "crash"}], None),
}
SHOP_INPUTS = "^(order|pay|decline|cancel|restock)$"


class Debugging(SuiteTest):
    def setUp(self):
        super().setUp()
        self.adapter = ["--", sys.executable, self.write("adapter.py", CHATTY)]
        tests = [
            {"id": name, "steps": steps, **({"then": then} if then else {})}
            for name, (_, steps, then) in CASES.items()
        ]
        self.write("tests.jsonl", "".join(json.dumps(test) + "\n" for test in tests))

    def test_prints_go_to_the_report_and_a_crash_names_its_input(self):
        run = self.judge("test", "tests.jsonl", "--protocol-fds", *self.adapter, code=10)
        results = {result["id"]: result for result in run.json["not_passed"]}
        for name, (outcome, _, _) in CASES.items():
            self.assertEqual(results.get(name, {"outcome": "pass"})["outcome"], outcome, name)
        self.assertEqual(results["crash"]["trace"], ["?a", "!a", "?crash"])
        self.assertRegex(results["crash"]["message"], r"signal 6 .*, at \?crash")
        self.assertIn("working on input", results["crash"]["stderr"])
        self.assertIn("--protocol-fds --", run.out)

    def test_the_command_that_repeats_a_test_waits_as_long(self):
        waits = ["--quiet-ms=7", "--quiet-ms=a=9", "--reply-ms=60000"]
        run = self.trawl("test", "tests.jsonl", "--protocol-fds", *waits, *self.adapter, code=10)
        again = shlex.split(run.out.partition("again: ")[2].splitlines()[0])
        self.assertEqual([word for word in again if "-ms" in word], waits)
        self.assertIn("1 test: 0 passed, 1 failed", self.trawl(*again[1:], code=10).out)

    def test_a_debugger_gets_the_terminal(self):
        words = ["test", "tests.jsonl", "--only", "passes", "--debug"]
        self.assertIn("you typed step", self.trawl(*words, *self.adapter, "ask", typed="step\n").out)
        self.assertIn("one adapter", self.trawl(*words, "--jobs", "2", *self.adapter, code=2).err)

    def test_the_mock_uses_the_descriptors(self):
        self.generate(self.write("m.aut", aut([(0, "?a", 1), (1, "!x", 0)])))
        self.trawl("test", "suite", "--protocol-fds", *mock("m.aut"))

    def exported(self, framework):
        return self.trawl("test", "tests.jsonl", "--export", framework, "--protocol-fds", *self.adapter).out

    def expect_outcomes(self, found):
        words = {"pass": "passed", "fail": "failed", "error": "failed", "inconclusive": "skipped"}
        self.assertEqual(
            found, {"test_" + name.replace(" ", "x"): words[case[0]] for name, case in CASES.items()}
        )

    def run_alone(self, *command):
        return subprocess.run(
            command, cwd=self.folder, env=environment(self.cache), capture_output=True, text=True, check=False
        )

    def test_pytest_cases_judge_as_trawl_does(self):
        require_programs("pytest-3")
        run = self.run_alone(
            "pytest-3", "-v", "--tb=no", self.write("test_alone.py", self.exported("pytest"))
        )
        rows = [line.split() for line in run.stdout.splitlines() if line.startswith("test_alone.py::")]
        self.expect_outcomes({row[0].split("::")[1]: row[1].lower() for row in rows})

    def test_gtest_cases_judge_as_trawl_does(self):
        source = self.write("alone.cpp", self.exported("gtest"))
        built = self.run_alone(
            "c++", "-std=c++17", "-Wall", "-Werror", source, "-lgtest", "-lgtest_main", "-pthread"
        )
        self.assertEqual(built.returncode, 0, built.stderr)
        self.run_alone("./a.out", "--gtest_output=json:alone.json")
        self.expect_outcomes(
            {
                case["name"]: "failed"
                if "failures" in case
                else "skipped"
                if case["result"] == "SKIPPED"
                else "passed"
                for case in self.read_json("alone.json")["testsuites"][0]["testsuite"]
            }
        )

    def test_bounds_are_not_dropped_from_a_stand_alone_case(self):
        self.generate(
            self.write("shop.uio", SHOP), "--criterion", "ioco", "--depth", "1", "--relation", "ioco_u"
        )
        run = self.trawl("test", "suite", "--export", "pytest", *self.adapter, code=2)
        self.assertIn("cannot compare", run.err)
        self.assertEqual(run.out, "")

    def test_replay_shows_the_run_and_where_a_changed_model_leaves_it(self):
        shop = (ROOT / "examples" / "shop" / "shop.pml").read_text(encoding="utf-8")
        tests = self.generate(self.write("shop.pml", shop), "--input", SHOP_INPUTS, "--check", "stock")
        only = [word for test in tests for word in ("--only", test["id"])]
        run = self.judge("test", "suite", *only, "--replay", "shop.pml")
        self.assertEqual(run.verdicts(), {test["id"]: "holds" for test in tests})
        self.assertIn("shop.pml:", run.out)

        self.write("changed.pml", shop.replace("nquote", "noffer"))
        run = self.judge("test", "suite", *only, "--replay", "changed.pml", code=10)
        for test in tests:
            outputs = [step.get("out") for step in test["steps"]]
            if "quote" in outputs:
                message = run.property(test["id"])["message"]
                self.assertRegex(message, rf"^step {outputs.index('quote') + 1} is !quote.*allows .*!offer")

    def test_replay_of_derived_tests_with_quiescence(self):
        tests = self.generate(self.write("shop.uio", SHOP), "--criterion", "ioco", "--depth", "3")
        only = [word for test in tests for word in ("--only", test["id"])]
        run = self.judge("test", "suite", *only, "--replay", "shop.uio")
        self.assertEqual(run.verdicts(), {test["id"]: "holds" for test in tests})


unittest.main()
