"""`check`: its text, JSON, limits and exit codes."""

import json
import os
import pty
import signal
import subprocess
import unittest
from pathlib import Path

from harness import PROGRAM, ROOT, CommandTest, counters, environment, wait_until

LONG_RUN = "int i;\nactive proctype p() {\n  do\n  :: i < 500 -> i++\n  :: else -> assert(false)\n  od\n}\n"


class Results(CommandTest):
    def test_a_violation_is_told_step_by_step(self):
        run = self.judge("check", self.example("lock.pml"), "--shortest", code=10)
        self.assertEqual(
            run.verdicts(), {"assertions": "violated", "deadlock": "unknown", "errors": "unknown"}
        )
        self.assertRegex(run.out, r"^violated +assertions: assert\(inside ?== ?1\) fails at lock.pml:16\n")
        self.assertRegex(run.out, r"\n +1  lock.pml:12: user\([01]\)")
        self.assertRegex(run.out, r"Final values:\n.*inside = 2")
        trace = run.property("assertions")["trace"]
        self.assertEqual((len(trace["steps"]), trace["shortest"], trace["loop"]), (7, True, None))
        self.assertEqual(
            [step["changes"] for step in trace["steps"] if "inside" in step["changes"]],
            [{"inside": 1}, {"inside": 2}],
        )
        self.assertEqual(
            {key: trace["steps"][-1][key] for key in ("process", "file", "line")},
            {"process": "user", "file": "lock.pml", "line": 16},
        )
        self.assertNotIn("unreached", run.json)
        self.assertFalse(run.json["searches"][0]["complete"])

    def test_only_an_unreduced_trace_is_called_shortest(self):
        self.assertFalse(
            self.judge("check", self.example("lock.pml"), code=10).property("assertions")["trace"]["shortest"]
        )

    def test_a_deadlock_shows_where_each_process_waits(self):
        run = self.trawl("check", self.example("philosophers.pml"), code=10)
        waits = run.out.split("Where each process waits:")[1]
        for pid in range(3):
            self.assertRegex(waits, rf"philosophers.pml:\d+: philosopher\({pid}\)")
        self.assertNotIn("--ignore deadlock", run.out)

    def test_a_deadlock_beside_a_claim_names_the_remedy(self):
        model = self.write("m.pml", "bit x;\nactive proctype p() { x == 1 }\nltl { [] (x == 0) }\n")
        self.assertIn("--ignore deadlock", self.trawl("check", model, "--safety", code=10).out)
        self.trawl("check", model, "--safety", "--ignore", "deadlock")

    def test_a_proof_has_counts_and_writes_nothing_beside_the_model(self):
        run = self.judge("check", self.write("in/m.pml", counters(3, 5)), "--no-reduce")
        self.assertEqual(
            (run.json["format"], run.json["command"], run.json["model"]), (1, "check", "in/m.pml")
        )
        self.assertEqual(run.counts(), [(125, 375)])
        self.assertEqual(run.json["searches"][0]["depth"], 12)
        self.assertEqual(os.listdir(self.folder / "in"), ["m.pml"])

    def test_json_can_replace_the_text(self):
        self.assertEqual(
            json.loads(self.trawl("check", self.example("lock.pml"), "--json", "-", code=10).out)["verdict"],
            "violated",
        )

    def test_a_long_trace_is_cut_with_the_command_that_shows_it(self):
        run = self.trawl("check", self.write("long run.pml", LONG_RUN), code=10)
        self.assertLess(run.out.count("\n"), 120)
        self.assertIn("to see all: trawl replay 'long run.pml' --property assertions", run.out)
        self.assertIn(
            "[i = 250]", self.trawl("replay", "long run.pml", "--property", "assertions", code=10).out
        )

    def test_a_models_text_breaks_neither_json_nor_terminal(self):
        model = self.write(
            "m.pml", b'active proctype p() { printf("caf\xe9 \\"\x1b[2J\\n"); assert(false) }\n'
        )
        run = self.judge("check", model, code=10)
        self.assertEqual(run.property("assertions")["trace"]["steps"][0]["output"], 'caf\ufffd "\x1b[2J\n')
        self.assertNotIn("\x1b", run.out)

    def test_files_as_people_save_them_give_the_same_result(self):
        clean = (self.folder / self.example("lock.pml")).read_bytes()
        expected = self.judge("check", "lock.pml", code=10).json["properties"]
        for saved in (
            clean.replace(b"\n", b"\r\n"),
            b"\xef\xbb\xbf" + clean,
            clean.rstrip(),
            clean.replace(b"faulty", b"f\xe4ulty"),
        ):
            self.assertEqual(
                self.judge("check", self.write("lock.pml", saved), code=10).json["properties"], expected
            )
        self.assertIn(
            "UTF-16", self.trawl("check", self.write("lock.pml", clean.decode().encode("utf-16")), code=2).err
        )

    def test_bad_input_has_its_place(self):
        run = self.judge("check", self.write("m.pml", "active proctype p() {\n  y = 1\n}\n"), code=2)
        self.assertRegex(run.err, r"m.pml:2:3: error: .*\n +y = 1\n +\^\n")
        self.assertEqual((run.json["error"]["file"], run.json["error"]["line"]), ("m.pml", 2))
        self.assertNotIn("verdict", run.json)
        self.assertIn("No such file", self.judge("check", "absent.pml", code=2).json["error"]["message"])

    def test_syntax_only_searches_nothing(self):
        result = self.judge("check", self.example("lock.pml"), "--syntax-only").json
        self.assertEqual(result["searches"], [])
        self.assertNotIn("verdict", result)

    def test_expectations(self):
        model = self.example("lock.pml")
        self.trawl("check", model, "--expect", "assertions=violated", "--junit", "r.xml")
        self.assertNotIn("<failure", (self.folder / "r.xml").read_text(encoding="utf-8"))
        self.assertIn(
            "no violation of assertions",
            self.trawl("check", model, "-DFIX", "--expect", "assertions=violated", code=10).out,
        )
        self.assertIn(
            "assertions is violated", self.trawl("check", model, "--expect", "deadlock=violated", code=10).out
        )
        self.assertIn("'live'", self.trawl("check", model, "--expect", "live=violated", code=2).err)

    def test_quiet_keeps_warnings_off_the_screen_but_in_the_result(self):
        model = self.example("lock.pml")
        self.assertIn("warning", self.trawl("check", model, "-DFIX", "-DUNUSED").err)
        run = self.judge("check", model, "-DFIX", "-DUNUSED", "--quiet")
        self.assertEqual(run.err, "")
        self.assertIn("UNUSED", run.json["warnings"][0]["message"])


class Limits(CommandTest):
    def setUp(self):
        super().setUp()
        self.huge = self.write("huge.pml", counters(12, 100))

    def assert_unknown(self, run, reason, advice):
        self.assertEqual(set(run.verdicts().values()), {"unknown"})
        self.assertIn(reason, run.property("deadlock")["reason"])
        self.assertIn(advice, run.out.split("What to try next:")[1])
        self.assertNotIn("unreached", run.json)

    def test_states(self):
        self.assert_unknown(
            self.judge("check", self.huge, "--max-states", "1000", code=11), "1,000 states", "--max-states"
        )

    def test_time(self):
        self.assert_unknown(
            self.judge("check", self.huge, "--time", "200ms", code=11), "time limit", "--time"
        )

    def test_memory_is_kept_to(self):
        words = ("--store", "packed", "--memory", "200M", "--quiet", "--json", "result.json")
        process = self.start("check", self.huge, *words)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        run = self.finish(process, 11)
        run.json = self.read_json("result.json")
        self.assert_unknown(run, "memory limit of 200 MiB", "--memory")
        self.assertLessEqual(usage.ru_maxrss, 200 * 1024)

    def test_memory_is_kept_to_while_states_are_folded_and_spilled(self):
        words = ("-DCOUNT=3000001", "--no-reduce", "--memory", "32M", "--quiet", "--json", "result.json")
        model = str(ROOT / "bench/models/scrambled.pml")
        process = self.start("check", model, *words, "--spill", "files")
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.assertIn("in files in files", self.finish(process, 0).out)
        [search] = self.read_json("result.json")["searches"]
        self.assertEqual((search["states"], search["store"]), (3000001, "compact"))
        self.assertLessEqual(usage.ru_maxrss, 32 * 1024)
        self.assertEqual(os.listdir(self.folder / "files"), [])
        self.assertIn("memory limit", self.trawl("check", model, *words, "--no-spill", code=11).out)
        self.assertIn("--spill", self.trawl("check", model, *words, "--spill", "result.json/x", code=11).out)

    def test_memory_is_kept_to_where_long_keys_have_many_edges(self):
        fill = "do :: i < 250 -> d_step { i++; for (y : 0 .. 87) { pad[y] = i }; y = 0 } :: else -> break od"
        steps = " ".join(f":: d_step {{ y = {step % 40}; x = (x + {step}) % 256 }}" for step in range(250))
        body = f"active proctype p() {{ {fill}; do {steps} od }}"
        self.write("wide.pml", f"byte x, y, i, pad[88];\n{body}\nltl f {{ <>[] (i == 250) }}\n")
        words = ("--no-reduce", "--memory", "40M", "--threads", "2", "--backend", "interpreter", "--quiet")
        process = self.start("check", "wide.pml", "--property", "f", "--stepping", "remembered", *words)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.finish(process, 0)
        self.assertLessEqual(usage.ru_maxrss, 40 * 1024)

    def test_the_default_store_folds_when_the_ends_of_levels_take_its_room(self):
        self.write("deep.pml", "int n;\nactive proctype p() { end: do :: n < BOUND -> n++ od }\n")
        for bound, memory in ((230_000, "60M"), (1_200_000, "100M")):
            with self.subTest(bound):
                words = (f"-DBOUND={bound}", "--memory", memory, "--threads", "2", "--json", "result.json")
                self.trawl("check", "deep.pml", *words)
                self.assertEqual(self.read_json("result.json")["searches"][0]["states"], 2 * bound + 1)

    def test_ctrl_c_ends_in_good_order(self):
        process = self.start("check", self.huge, "--json", "result.json")

        def catches_it():
            status = Path(f"/proc/{process.pid}/status").read_text(encoding="utf-8")
            return int(status.split("SigCgt:")[1].split()[0], 16) & 1 << (signal.SIGINT - 1)

        wait_until(catches_it, "the handler")
        process.send_signal(signal.SIGINT)
        run = self.finish(process, 11)
        self.assertIn("interrupted", run.out)
        self.assertEqual(self.read_json("result.json")["verdict"], "unknown")

    def on_terminal(self, *words, **variables):
        ours, theirs = pty.openpty()
        env = {**environment(self.cache, TERM="xterm", NO_COLOR=""), **variables}
        with subprocess.Popen([PROGRAM, *words], cwd=self.folder, env=env, stdout=theirs, stderr=theirs):
            os.close(theirs)
            shown = b""
            try:
                while block := os.read(ours, 4096):
                    shown += block
            except OSError:
                os.close(ours)
        return shown.decode()

    def test_a_terminal_gets_colour_and_a_live_line(self):
        shown = self.on_terminal("check", self.huge, "--time", "1.5s", "--threads", "1")
        self.assertRegex(shown, r"\rsafety: [\d,]+ states, [\d,]+/s, level \d+")
        self.assertIn("\x1b[1;33munknown", shown)
        self.assertNotIn(
            "\x1b", self.on_terminal("check", self.huge, "--time", "400ms", "--quiet", NO_COLOR="1")
        )


unittest.main()
