"""`trawl test` against adapters that behave, and that do not."""

import json
import shutil
import signal
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import ROOT, wait_until
from suites import SHOP, SuiteTest, aut, mock

FIXTURES = Path(__file__).with_name("fixtures")

# Echoes each input as an output. Some inputs make it misbehave. It starts two helpers, one of them a daemon.
ECHO = r"""
import json, os, subprocess, sys, time
helpers = [subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL, start_new_session=new) for new in (False, True)]
with open("pids", "a") as pids:
    pids.write(" ".join(str(pid) for pid in [os.getpid(), *(helper.pid for helper in helpers)]) + "\n")
queue = []
for line in sys.stdin:
    request, reply = json.loads(line), {"ok": True, "unknown": 1}
    label = request.get("label")
    if label == "crash":
        print("about to crash \x01<&>\ufffe", file=sys.stderr, flush=True)
        os.kill(os.getpid(), 9)
    if label == "exit": sys.exit(3)
    if label == "close": os.close(1)
    if label in ("hang", "close"): time.sleep(600)
    while label == "flood": os.write(1, b"x" * 65536)
    while label == "chatter": os.write(1, b'{"ok":true}\n' * 100)
    while label == "shout": os.write(2, b"x" * 65536)
    raw = {"nonsense": b"\xff\x00 what?\n", "nested": b"[" * 100000 + b"\n", "list": b"[]\n", "type": b'{"out":5}\n',
           "empty": b"{}\n", "error": b'{"error":"no database"}\n'}.get(label)
    if request["op"] == "reset": queue = []
    elif request["op"] in ("input", "observe") and queue: reply = {"out": queue.pop()}
    elif request["op"] == "input": queue.append(label)
    elif request["op"] == "observe": reply = {"quiet": True, "waited": request["timeout_ms"]}; print(reply, file=sys.stderr, flush=True)
    elif request["op"] == "state": reply = {"state": {"n": "2.0", "b": True}}
    elif request["op"] == "event": reply = {"verdict": "ok", "rop": {"buyer": {"rights": ["pay", "cancel"]}}}
    os.write(1, raw or json.dumps(reply).encode() + b"\r\n")
"""
FAULTS = {
    "crash": "signal 9",
    "exit": "exited with code 3",
    "close": "closed its standard output",
    "hang": "no reply",
    "flood": "longer than 16 MiB",
    "chatter": "more than one reply",
    "shout": "no reply",
    "nonsense": "no JSON object",
    "nested": "no JSON object",
    "list": "no JSON object",
    "type": "expected a reply with",
    "empty": "expected a reply with",
    "error": "no database",
}


def echo(label):
    return [{"in": label}, {"out": label}]


class RunnerTest(SuiteTest):
    def command(self, tests, *words):
        self.write(
            "tests.jsonl",
            "".join(json.dumps({"id": name, "steps": steps}) + "\n" for name, steps in tests.items()),
        )
        return ["test", "tests.jsonl", *words, "--", sys.executable, "-S", self.write("echo.py", ECHO)]

    def run_tests(self, tests, *words, code):
        found = self.judge(*self.command(tests, *words), code=code).json
        self.summary = found["summary"]
        return {result["id"]: result for result in found["not_passed"]}

    def started(self):
        return [line.split() for line in (self.folder / "pids").read_text().splitlines()]

    def assert_nothing_is_left(self):
        self.assertEqual([pid for pids in self.started() for pid in pids if Path("/proc", pid).exists()], [])


class BadAdapters(RunnerTest):
    def test_each_fault_costs_one_test_and_leaves_no_process(self):
        tests = {name: echo(name) for fault in FAULTS for name in (fault, "after " + fault)}
        results = self.run_tests(tests, "--reply-ms", "3000", "--jobs", "3", "--junit", "report.xml", code=70)
        self.assertEqual(
            self.summary, {"pass": len(FAULTS), "fail": 0, "inconclusive": 0, "error": len(FAULTS)}
        )
        for fault, message in FAULTS.items():
            self.assertIn(message, results[fault]["message"])
        self.assert_nothing_is_left()
        crash = ElementTree.parse(self.folder / "report.xml").findtext(
            ".//testcase[@name='crash']/system-err"
        )
        self.assertEqual(crash, "about to crash \\x01<&>\\xef\\xbf\\xbe\n")

    def test_a_failure_outranks_an_error(self):
        self.run_tests({"a": echo("exit"), "b": [{"out": "x"}]}, code=10)

    def test_an_interrupt_ends_the_adapters(self):
        process = self.start(
            *self.command({"a": echo("hang"), "b": echo("hang")}, "--jobs", "2", "--reply-ms", "100000")
        )
        wait_until(lambda: (self.folder / "pids").exists() and len(self.started()) == 2, "the adapters")
        process.send_signal(signal.SIGINT)
        self.assertIn("interrupted", self.finish(process, 11).out)
        self.assert_nothing_is_left()

    def test_a_program_that_is_no_adapter(self):
        self.command({str(i): echo("a") for i in range(1000)})
        self.assertEqual(
            self.judge("test", "tests.jsonl", "--", "true", code=70).json["summary"]["error"], 1000
        )
        self.assertIn("cannot start", self.trawl("test", "tests.jsonl", "--", "./absent", code=2).err)


class Verdicts(RunnerTest):
    def test_each_outcome_and_its_report(self):
        rights = {"request": {"op": "event"}, "expect": {"rop": {"buyer": {"rights": ["cancel", "pay"]}}}}
        tests = {
            "passes": [*echo("a"), {"quiet": True, "state": {"n": 2, "b": 1}}, rights],
            "other": [{"in": "a"}, {"out": "b", "alt": ["c"]}],
            "silent": [{"out": "a", "alt": ["b"]}],
            "early": [{"in": "a"}, {"in": "b"}],
            "snapshot": [{"in": "a", "state": {"n": 3}}],
            "rights": [
                {"request": {"op": "event"}, "expect": {"rop": {"buyer": {"rights": ["pay", "ship"]}}}}
            ],
            "allowed": [{"in": "a"}, {"out": "b", "alt": ["a"]}],
            "allowed early": [{"in": "a"}, {"in": "b", "alt": ["a"]}],
            "allowed snapshot": [{"in": "a", "state": {"n": 3}, "alt_state": [{"n": 2}]}],
            "no value": [{"observe": True, "allow": {"delta": [1]}}],
        }
        results = self.run_tests(tests, "--junit", "report.xml", code=10)
        self.assertEqual(self.summary, {"pass": 1, "fail": 5, "inconclusive": 3, "error": 1})
        self.assertEqual(
            {
                name: (result["step"], result["message"])
                for name, result in results.items()
                if result["outcome"] == "fail"
            },
            {
                "other": (2, "expected !b, got !a"),
                "silent": (1, "expected !a, got silence"),
                "early": (2, "expected to give ?b, got !a"),
                "snapshot": (1, 'expected n = 3, got "2.0"'),
                "rights": (1, "rop.buyer.rights: missing ship; surplus cancel"),
            },
        )
        [suite] = ElementTree.parse(self.folder / "report.xml").getroot()
        self.assertEqual(
            [suite.get(name) for name in ("tests", "failures", "errors", "skipped")], ["10", "5", "1", "3"]
        )
        [failure] = suite.findall("testcase[@name='other']/failure")
        self.assertEqual(
            (failure.get("message"), str(failure.text).split()),
            ("step 2: expected !b, got !a", ["1", "?a", "2", "!a"]),
        )

    def test_only_and_time_outs_by_label(self):
        tests = {"first": [{"quiet": True}, *echo("slow=1"), {"out": "more"}], "second": echo("crash")}
        results = self.run_tests(tests, "--only", "fi", "--quiet-ms", "7", "--quiet-ms", "slow=1=9", code=10)
        self.assertEqual([line[-2] for line in results["first"]["stderr"].splitlines()], ["7", "9"])
        self.assertEqual(sum(self.summary.values()), 1)
        self.trawl(*self.command(tests, "--only", "third"), code=2)

    def test_retries_settle_inconclusive_tests(self):
        self.generate(self.write("m.aut", aut([(0, f"!x{i}", 1) for i in range(4)])))
        first = self.judge("test", "suite", *mock("m.aut"), code=None).json["summary"]
        self.assertEqual((first["fail"], first["error"], first["inconclusive"] > 0), (0, 0, True))
        self.assertEqual(
            self.judge("test", "suite", "--retries", "100", *mock("m.aut")).json["summary"]["pass"], 4
        )

    def test_junit_for_verdicts(self):
        self.trawl("check", self.write("m.aut", aut([(0, "!<a>", 1)])), "--junit", "report.xml", code=10)
        failure = ElementTree.parse(self.folder / "report.xml").findtext(
            ".//testcase[@name='deadlock']/failure"
        )
        self.assertIn("m.aut:2: lts: 0 -> 1 : !<a>", str(failure))


class Suites(RunnerTest):
    def test_suites_of_format_1_still_run(self):
        shop = [str(ROOT / "examples/shop/shop.pml"), "--input", "^(order|pay|decline|cancel|restock)$"]
        summary = self.judge("test", str(FIXTURES / "suite-1/coverage"), *mock(*shop)).json["summary"]
        self.assertEqual(
            summary["pass"], self.read_json(str(FIXTURES / "suite-1/coverage/manifest.json"))["tests"]
        )
        for shipping, code in (("money 1.5", 0), ("money 2", 10)):
            agent = self.write("agent.uio", SHOP.replace("money 1.5", shipping))
            self.trawl("test", str(FIXTURES / "suite-1/ioco"), *mock(agent), code=code)

    def test_ids_of_format_1_stay(self):
        shop = [str(ROOT / "examples/shop/shop.pml"), "--input", "^(order|pay|decline|cancel|restock)$"]
        self.generate(*shop, "--check", "stock", "--criterion", "traces", "--depth", "6")
        self.assertEqual(
            self.manifest["digest"],
            self.read_json(str(FIXTURES / "suite-1/coverage/manifest.json"))["digest"],
        )

    def test_a_damaged_suite_is_refused_and_line_ends_do_not_matter(self):
        shutil.copytree(FIXTURES / "suite-1/ioco", self.folder / "suite")
        adapter = mock(self.write("shop.uio", SHOP))
        text = (self.folder / "suite/part-00000.jsonl").read_text()
        self.write("suite/part-00000.jsonl", "\ufeff" + text.replace("\n", "\r\n") + "\n")
        self.trawl("test", "suite", *adapter)
        for damaged, cause in (
            (text.replace("quote", "quota"), "has changed"),
            (text.split("\n", 1)[1], "the manifest says"),
        ):
            self.write("suite/part-00000.jsonl", damaged)
            self.assertIn(cause, self.trawl("test", "suite", *adapter, code=2).err)
        self.write("suite/manifest.json", '{"format": 2}')
        self.assertIn("format 2", self.trawl("test", "suite", *adapter, code=2).err)
        self.assertIn("no tests", self.trawl("test", self.write("own.jsonl", "\n"), *adapter, code=2).err)
        self.write("own.jsonl", '{"steps": []}\n\n{"steps": [{"in": "a", "out": "b"}]}')
        self.assertIn("own.jsonl:3: error", self.trawl("test", "own.jsonl", *adapter, code=2).err)


class Online(RunnerTest):
    # A long corridor, in which any wrong input leads back to the start.
    LOCK = [(i, "?right", i + 1) for i in range(25)] + [(i, "?wrong", 0) for i in range(25)]

    def test_cover_gets_where_chance_does_not(self):
        online = [
            "test",
            "--online",
            self.write("s.aut", aut([*self.LOCK, (25, "!open", 0)])),
            "--seed",
            "1",
            "--steps",
            "600",
            "--runs",
            "1",
        ]
        adapter = mock(self.write("i.aut", aut([*self.LOCK, (25, "!jam", 0)])))
        self.trawl(*online, *adapter)
        [failure] = self.judge(*online, "--strategy", "cover", *adapter, code=10).json["not_passed"]
        self.assertEqual(failure["trace"], ["?right"] * 25 + ["!jam"])

    def test_runs_repeat_by_seed_and_replay_from_their_log(self):
        online = ["test", "--online", self.write("shop.uio", SHOP), "--relation", "ioco_u", "-o", "suite"]
        wasteful = mock(self.write("wasteful.uio", SHOP.replace("money 1.5", "money 2")))
        first = self.judge(*online, *wasteful, code=10)
        log = self.read_suite()
        self.assertIn(f"seed {first.json['seed']}\n", first.out)
        self.trawl(*online, "--seed", first.json["seed"], *wasteful, code=10)
        self.assertEqual(self.read_suite(), log)
        self.trawl("test", "suite", "--only", first.json["not_passed"][0]["id"], *wasteful, code=10)
        self.assertEqual(self.judge("test", "suite", *mock("shop.uio")).json["summary"]["pass"], len(log))


class Mock(RunnerTest):
    def test_the_protocol(self):
        def values(money, stock, stamps, utility):
            return {"resources": {"money": money, "stock": stock, "stamps": stamps}, "utility": utility}

        restock = {"op": "exchange", "name": "restock", "change": {"money": -4, "stamps": "-1", "stock": 1}}
        talk = [
            ({"op": "hello", "version": 1}, {"ok": True}),
            (restock, {"accepted": False}),
            ({"op": "input", "label": "order"}, {"ok": True}),
            ({"op": "input", "label": "pay"}, {"out": "quote", **values("0", "2", "2", "14")}),
            ({"op": "input", "label": "pay"}, {"ok": True}),
            (restock, {"accepted": False}),
            ({"op": "observe", "timeout_ms": 1}, {"out": "ship", **values("8.5", "1", "2", "16.5")}),
            (restock, {"accepted": True}),
            ({"op": "observe", "timeout_ms": 1}, {"quiet": True, **values("4.5", "2", "1", "17.5")}),
            ({"op": "reset", "test": "t"}, {"ok": True}),
            ({"op": "state", "vars": ["money", "state"]}, {"state": {"money": 0, "state": "idle"}}),
            ({"op": "dance"}, {"error": "this model has no request 'dance'"}),
            ({"op": "quit"}, {"ok": True}),
        ]
        run = self.trawl(
            "mock",
            self.write("shop.uio", SHOP),
            typed="".join(json.dumps(request) + "\n" for request, _ in talk),
        )
        self.assertEqual([json.loads(line) for line in run.out.splitlines()], [reply for _, reply in talk])


if __name__ == "__main__":
    unittest.main()
