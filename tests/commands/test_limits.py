"""--memory, --time and signals outside the search: in reading, analysis, the compiler and the results."""

import os
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from harness import PROGRAM, ROOT, CommandTest, counters, environment, wait_until

MEBIBYTE = 1 << 20
# Run from a small process, since a child's peak starts at its parent's size.
PEAK = """import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""
GLUTTON = f"{sys.executable} -c 'kept = []\nwhile len(kept) < 999: kept.append(b\"x\" * 2**20)'"


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def long_run(steps):
    return f"int x; active proctype p() {{ do :: x < {steps} -> x++ :: else -> break od; assert(false) }}\n"


class LimitTest(CommandTest):
    def compiler(self, option, body):
        """A $CC that runs `body` if it is given the option."""
        self.write(
            "fake-cc", f'#!/bin/sh\ncase " $* " in *" {option} "*) {body}; exit ;; esac\nexec cc "$@"\n'
        )
        (self.folder / "fake-cc").chmod(0o755)
        return {"CC": str(self.folder / "fake-cc")}


class Memory(LimitTest):
    def within(self, mebibytes, *words, code, env=None):
        """Runs trawl with this limit, which it must keep, and returns the result."""
        command = [PROGRAM, *words, "--memory", f"{mebibytes}M", "--threads", "1", "--json", "r.json"]
        done = subprocess.run(
            [sys.executable, "-c", PEAK, *command],
            cwd=self.folder,
            env=environment(self.cache, **(env or {})),
            capture_output=True,
            text=True,
        )
        ended, peak = map(int, done.stdout.split())
        self.assertEqual(ended, code, done.stderr)
        self.assertLessEqual(peak, mebibytes * MEBIBYTE)
        return self.read_json("r.json")

    def test_one_step_through_large_states(self):
        text = (
            "byte a[150000]; short k; init { atomic { select(k: 0..1500); a[k] = 1 }; assert(a[k] == 1) }\n"
        )
        result = self.within(100, "check", self.write("m.pml", text), code=11)
        self.assertEqual([search["stop"] for search in result["searches"]], ["step_limit"])

    def test_commands_without_a_search(self):
        model = self.write("m.pml", "int x; init {\n" + "x = x + 1;\n" * 60000 + "}\n")
        self.assert_out_of_memory(self.judge("simulate", model, "--memory", "40M", code=11).json)
        self.trawl("check", self.write("long.pml", long_run(30000)), "--json", "long.json", code=10)
        self.assert_out_of_memory(
            self.judge("replay", "long.pml", "long.json", "--memory", "1M", code=11).json
        )

    def assert_out_of_memory(self, result):
        self.assertEqual((result["verdict"], result["searches"][-1]["stop"]), ("unknown", "memory_limit"))

    def test_reading_stops_at_the_limit(self):
        empties = "<empty/>" * 3_000_000
        texts = {
            "m.pml": "int x; init {\n" + "x = x + 1;\n" * 2_000_000 + "}\n",
            "m.bpel": f"<process><sequence>{empties}</sequence></process>",
            "m.aut": "des (0, 2000000, 1)\n" + "".join(f"(0, a{i}, 0)\n" for i in range(2_000_000)),
        }
        for name, text in texts.items():
            self.assert_out_of_memory(self.within(150, "check", self.write(name, text), code=11))
        self.assert_out_of_memory(self.within(150, "testgen", "m.pml", "-o", "suite", code=11))
        self.assert_out_of_memory(self.judge("check", "m.pml", "--memory", "150M", code=11, ranks=2).json)

    def test_an_automaton_takes_little_more_than_its_text(self):
        count = 1_000_000
        lines = "".join(f'({i // 10}, "step", {(i + 1) % (count // 10)})\n' for i in range(count))
        self.write("m.aut", f"des (0, {count}, {count // 10})\n{lines}")
        self.assertEqual(self.within(110, "check", "m.aut", code=0)["searches"][0]["transitions"], count)

    def test_unreached_statements_are_written_within_the_limit(self):
        count = 200_000
        self.write("m.aut", f"des (0, {count + 1}, 2)\n(0, a, 0)\n" + "(1, a, 1)\n" * count)
        self.assertEqual(len(self.within(90, "check", "m.aut", code=0)["unreached"]), count)

    def test_a_long_trace_is_written_within_the_limit(self):
        self.write("m.pml", long_run(150_000))
        result = self.within(70, "check", "m.pml", "--report", "r.html", "--backend", "interpreter", code=10)
        self.assertEqual(result["properties"][0]["trace"]["values"], {"x": 150_000})
        self.assertGreater((self.folder / "r.html").stat().st_size, 25 * MEBIBYTE)

    def test_a_compiler_that_does_not_fit_is_done_without(self):
        model = self.write("m.pml", counters(2, 4))
        env = self.compiler("-shared", GLUTTON)
        result = self.within(150, "check", model, "--backend", "native", code=0, env=env)
        self.assertEqual(result["searches"][0]["backend"], "interpreter")
        self.assertIn("more memory", result["warnings"][0]["message"])

    def test_a_program_that_is_needed_and_does_not_fit_gives_unknown(self):
        model = self.write("m.pml", "#define N 1\nint x; init { c_code { now.x = N; } }\n")
        for option in ("-E", "-shared"):
            env = self.compiler(option, GLUTTON)
            self.assert_out_of_memory(self.within(150, "check", model, "--allow-c", code=11, env=env))


class TimeAndSignals(LimitTest):
    def stuck_in(self, option, *words):
        """Starts a check whose $CC never ends. Returns it, and the id of a process that $CC has started."""
        model = self.write("m.pml", "#define N 1\nint x; init { c_code { now.x = N; } }\n")
        note = self.folder / "id"
        note.unlink(missing_ok=True)
        env = {**self.compiler(option, f"sleep 600 & echo $! >{note}; wait"), "TMPDIR": str(self.folder)}
        process = self.start("check", model, "--allow-c", "--json", "r.json", *words, env=env)
        wait_until(lambda: note.exists() and note.read_text().endswith("\n"), "the compiler")
        return process, int(note.read_text())

    def test_the_compiler_ends_with_trawl(self):
        for option in ("-E", "-shared"):
            process, grandchild = self.stuck_in(option)
            self.assertTrue(is_alive(grandchild))
            process.kill()
            self.finish(process, -signal.SIGKILL)
            wait_until(lambda: not is_alive(grandchild), "the compiler's end", 20)

    def test_time_binds_the_compiler(self):
        process, grandchild = self.stuck_in("-shared", "--time", "2s")
        self.assertIn("time limit", self.finish(process, 11).out)
        self.assertEqual(self.read_json("r.json")["verdict"], "unknown")
        self.assertEqual(list(self.folder.glob("trawl-*")), [])
        wait_until(lambda: not is_alive(grandchild), "the compiler's end", 20)

    def test_an_interrupt_binds_reading(self):
        os.mkfifo(self.folder / "m.erop")
        for words, code in (((), 11), (("--checkpoint", "ck"), 75)):
            process = self.start("check", "m.erop", "--json", "r.json", "--junit", "r.xml", *words)
            with open(self.folder / "m.erop", "w"):
                process.send_signal(signal.SIGINT)
                self.finish(process, code)
            self.assertEqual(self.read_json("r.json")["searches"][0]["stop"], "interrupted")
            self.assertIn('errors="1"', (self.folder / "r.xml").read_text())

    def test_a_violation_outlasts_a_limit_in_the_next_preparation(self):
        model = "int x; init { x = 1; assert(x == 0); c_code { now.x = 2; } }\nltl small { [] (x < 3) }\n"
        self.write("m.pml", model)
        # It hangs once the first verdict is out.
        self.write(
            "fake-cc", '#!/bin/sh\nif grep -q violated out; then touch stuck; sleep 600; fi\nexec cc "$@"\n'
        )
        (self.folder / "fake-cc").chmod(0o755)
        words = [PROGRAM, "check", "m.pml", "--allow-c", "--backend", "native", "--json", "r.json"]
        with open(self.folder / "out", "w") as out:
            env = environment(self.cache, CC=str(self.folder / "fake-cc"))
            process = subprocess.Popen(words, cwd=self.folder, env=env, stdout=out, text=True)
        self.addCleanup(self.end, process)
        wait_until((self.folder / "stuck").exists, "the compiler")
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(240), 10)
        verdicts = {found["name"]: found["verdict"] for found in self.read_json("r.json")["properties"]}
        self.assertEqual((verdicts["assertions"], verdicts["unfinished"]), ("violated", "unknown"))
        self.trawl("replay", "m.pml", "r.json", "--allow-c", code=10)

    def test_an_interrupt_cuts_the_telling_of_a_trace(self):
        model = self.write("m.pml", long_run(100_000))
        os.mkfifo(self.folder / "pipe")
        process = self.start("check", model, "--json", "pipe", "--backend", "interpreter")
        with open(self.folder / "pipe", "rb") as pipe:
            process.send_signal(signal.SIGINT)
            text = pipe.read(300_000)
            time.sleep(1.5)
            self.write("r.json", text + pipe.read())
        self.finish(process, 10)
        trace = self.read_json("r.json")["properties"][0]["trace"]
        self.assertLess(trace["told"], len(trace["steps"]))
        self.trawl("replay", model, "r.json", "--show", "output", code=10)

    def test_time_binds_the_solver(self):
        model = str(ROOT / "examples/sanitary/sanitary.ft")
        run = self.judge("check", model, "--bound", "7", "--time", "1s", code=None)
        self.assertIn(run.code, (10, 11))
        self.assertIn("unknown", run.verdicts().values())
        # The solver gave up by itself, so the questions that it had answered are kept.
        self.assertNotIn("unfinished", run.verdicts())

    def searching(self, folder):
        process = self.start("check", self.write("m.pml", counters(12, 100)), "--checkpoint", folder)
        wait_until((self.folder / folder / "check").exists, "the checkpoint")
        return process

    def test_a_hangup_and_the_limit_on_processor_time_save(self):
        for number in (signal.SIGHUP, signal.SIGXCPU):
            process = self.searching(number.name)
            process.send_signal(number)
            self.assertIn("The search is saved", self.finish(process, 75).out)

    def test_a_hangup_saves_although_the_terminal_is_gone(self):
        ours, terminal = os.openpty()
        command = [PROGRAM, "check", self.write("m.pml", counters(12, 100)), "--checkpoint", "ck"]
        process = subprocess.Popen(
            command, cwd=self.folder, env=environment(self.cache), stdout=terminal, stderr=terminal, text=True
        )
        self.addCleanup(self.end, process)
        os.close(terminal)
        wait_until((self.folder / "ck/check").exists, "the checkpoint")
        os.close(ours)
        process.send_signal(signal.SIGHUP)
        self.assertEqual(process.wait(240), 75)

    def test_a_hangup_is_ignored_under_nohup(self):
        before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
        self.addCleanup(signal.signal, signal.SIGHUP, before)
        process = self.start(
            "check", self.write("m.pml", counters(12, 100)), "--checkpoint", "ck", "--time", "1s"
        )
        wait_until((self.folder / "ck/check").exists, "the checkpoint")
        process.send_signal(signal.SIGHUP)
        self.assertIn("time limit", self.finish(process, 11).out)


unittest.main()
