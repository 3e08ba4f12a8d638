"""`monitor` with assertions, on files and on live streams."""

import json
import os
import random
import select
import signal
import unittest

from charts import ChartTest

REPLY = """assertion Reply {
  event ask(int n); event answer(int n); var int asked; timer limit;
  task C { state Idle; state Waiting; final Served; }
  C(Idle > Waiting) -> * : ask(n) / { asked = n; start limit 200ms; };
  * -> C(Waiting > Served) : answer(n) [n == asked];
  C(Waiting) : timeout(limit) / { fail "no answer"; };
}"""


def line(time, event, key="k", n=1):
    return json.dumps({"time": time, "key": key, "event": event, "from": "C", "to": "C", "args": [n]}) + "\n"


class Monitor(ChartTest):
    def setUp(self):
        super().setUp()
        self.write("reply.msc", REPLY)

    def monitor(self, log, *words, code=0):
        run = self.judge("monitor", "reply.msc", self.write("log", log), *words, code=code)
        return [json.loads(text) for text in run.out.splitlines()], run.json.get("summary")

    def test_the_sample_log_and_its_scenario(self):
        run = self.judge("monitor", "travel.msc", "travel.jsonl", "--scenarios", "failed.scn", code=10)
        failure = json.loads(run.out)
        self.assertEqual([failure[key] for key in ("key", "time", "line")], ["c2", 32, 20])
        self.assertEqual((failure["variables"]["aBids"], len(failure["history"])), (1, 9))
        self.assertIn("CUST.Error", failure["states"])
        self.assertEqual(
            [run.json["summary"][key] for key in ("events", "ignored", "passed", "failed")], [19, 1, 1, 1]
        )
        self.trawl("validate", "failed.scn")

    def test_random_logs_against_a_plain_loop(self):
        draw, log, expected, time = random.Random(1), [], [], 0
        waiting: dict[str, tuple[int, int]] = {}
        for _ in range(40_000):
            time += draw.choice([0] * 9 + [1])
            key, event, n = (
                f"k{draw.randrange(900)}",
                draw.choice(["ask", "answer", "answer", "noise"]),
                draw.randrange(2),
            )
            for late in [one for one, (due, _) in waiting.items() if due < time]:
                expected.append((waiting.pop(late)[0], late))
            if event == "ask":
                waiting.setdefault(key, (time + 200, n))
            elif event == "answer" and waiting.get(key, (0, None))[1] == n:
                del waiting[key]
            log.append(line(time, event, key, n))
        failures, summary = self.monitor("".join(log), "--time-unit", "ms", "--threads", "1", code=10)
        self.assertEqual([(one["time"], one["key"]) for one in failures], sorted(expected))
        self.assertEqual(summary["pending"], len(waiting))
        for more in (["--threads", "2"], ["--threads", "5"], ["--reorder", "30ms"]):
            self.assertEqual(
                self.monitor("".join(log), "--time-unit", "ms", *more, code=10), (failures, summary)
            )

    def test_times_are_exact(self):
        self.monitor(line(0.1, "ask") + line(0.3, "answer"))
        self.monitor(line(0.1, "ask") + line(0.300000001, "answer"), code=10)
        failures, _ = self.monitor(
            line("2030-01-01T01:00:00+01:00", "ask") + '{"time":"2030-01-01T00:00:01Z"}', code=10
        )
        self.assertEqual(failures[0]["time"], "2030-01-01T00:00:00.2Z")

    def test_the_end_of_the_input(self):
        self.assertEqual(self.monitor(line(0, "ask"))[1]["pending"], 1)
        self.monitor(line(0, "ask"), "--require-finished", code=11)
        self.monitor(line(0, "ask"), "--at-end", "expire", code=10)
        self.monitor(line(0, "ask") + line(0, "ask", "j"), "--max-instances", "2")
        self.monitor(line(0, "ask") + line(0, "ask", "j"), "--max-instances", "1", code=11)

    def test_fields_and_several_assertions(self):
        self.write("reply.msc", REPLY + REPLY.replace("Reply", "Early").replace("200ms", "1ms"))
        log = '\ufeff{"t":0,"trace":{"id":7},"event":"ask","from":"C","args":{"n":1,"more":2}}\r\n\r\n{"t":1}'
        failures, _ = self.monitor(log, "--field", "time=t", "--field", "key=trace.id", code=10)
        self.assertEqual(
            [(one["assertion"], one["key"]) for one in failures], [("Early", "7"), ("Reply", "7")]
        )

    def test_bad_lines(self):
        for bad, message in (
            (line(0.9, "answer"), "time goes backwards"),
            (line(1, "answer", n="x"), "'n' of answer has the type int"),
            (line(1, "answer").replace("[1]", "{}"), "'n' of answer is missing"),
            (line(None, "answer"), "no time"),
            ("{oops}\n", "malformed JSON"),
        ):
            with self.subTest(message):
                log = line(1, "ask") + bad + line(1.1, "answer")
                self.assertRegex(
                    self.trawl("monitor", "reply.msc", self.write("log", log), code=2).err,
                    f"log:2: error: .*{message}",
                )
                self.assertEqual(
                    [self.monitor(log, "--skip-bad")[1][key] for key in ("bad", "passed")], [1, 1]
                )
        self.assertEqual(
            self.monitor(line(1.1, "answer") + line(1, "ask"), "--reorder", "100ms")[1]["passed"], 1
        )
        self.monitor(line(1.1, "answer") + line(1, "ask"), "--reorder", "99ms", code=2)

    def next_failure(self, process):
        self.assertTrue(select.select([process.stdout], [], [], 60)[0], "no failure was reported")
        return json.loads(process.stdout.readline())

    def test_a_deadline_passes_while_a_pipe_is_silent(self):
        process = self.start("monitor", "reply.msc", "--clock", "wall")
        assert process.stdin is not None
        process.stdin.write(line(None, "ask"))
        process.stdin.flush()
        self.assertEqual(self.next_failure(process)["message"], "no answer")
        self.finish(process, 10)

    def test_following_a_half_written_line_and_rotations(self):
        path = self.folder / self.write(
            "log", line(0, "ask", "a") + line(1, "noise") + line(1, "ask", "b")[:20]
        )
        process = self.start("monitor", "reply.msc", "log", "--follow", "--json", "result.json")
        self.assertEqual(self.next_failure(process)["key"], "a")
        with path.open("a") as file:
            file.write(line(1, "ask", "b")[20:])
        os.rename(path, self.folder / "log.1")
        path.write_text(line(2, "ask", "c"))
        self.assertEqual(self.next_failure(process)["key"], "b")
        path.write_text(line(30, "noise"))
        self.assertEqual(self.next_failure(process)["key"], "c")
        process.send_signal(signal.SIGINT)
        self.finish(process, 10)
        self.assertEqual(self.read_json("result.json")["summary"]["bad"], 0)


unittest.main()
