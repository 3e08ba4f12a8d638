"""`monitor` passes only a log that it has understood and judged."""

import json
import random
import select
import signal
import unittest

from harness import CommandTest

LOAN = """roleplayer reader, library; businessoperation BORROW, RETURN, FINE;
when e is init then reader.rights += BORROW(library) end
when e is BORROW_S then reader.rights -= BORROW reader.obligs += RETURN(library, 10d) end
when e is RETURN_S then reader.obligs -= RETURN success end
when e is FINE_S then reader.obligs -= FINE success end
"""
LOST = "when e is RETURN_TO then terminate(BizFail) end"
FINED = "when e is RETURN_TO then reader.obligs += FINE(library) end"

CALL = """assertion Call {
  event ring(); event pick(); event drop(); event hum(); timer patience;
  task Caller { state Idle; state Ringing; final Through; }
  task Desk, Night;
  Caller(Idle > Ringing) -> Desk(Init) : ring() / { start patience 5s; };
  Desk(Init) -> Caller(Ringing > Through) : pick();
  Desk(Init) -> Caller(Ringing) : drop() / { fail "dropped"; };
  Night(Init) -> Caller(Ringing) : hum();
  Caller(Ringing) : timeout(patience) / { fail "nobody picks up"; };
}"""


def day(number):
    return f"2030-01-{number:02}T00:00:00Z"


def loan(ts, name, instance="x", **more):
    parties = {"originator": "reader", "responder": "library", "status": "Success"}
    return {**({} if ts is None else {"ts": ts}), "type": name, "instance": instance, **parties, **more}


def call(time, name, key="k", **more):
    first, second = ("Caller", "Desk") if name == "ring" else ("Desk", "Caller")
    return {"time": time, "event": name, "from": first, "to": second, **({"key": key} if key else {}), **more}


def text_of(lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


class LogTest(CommandTest):
    def monitor(self, rules, lines, *words, code):
        name = self.write("r.msc" if "assertion" in rules else "r.erop", rules)
        log = self.write("log", lines if isinstance(lines, str) else text_of(lines))
        return self.judge("monitor", name, log, *words, code=code)


class Contracts(LogTest):
    def test_a_log_without_events_is_unknown(self):
        for log, words in (
            ("", ""),
            ("# nothing\n", ""),
            ("<events/>", ""),
            ([{"ts": day(1), "type": "init"}, {"ts": day(2), "type": "tick"}], ""),
            ("ts;type\n1;BORROW\n", "--skip-bad"),
        ):
            self.assertIn("nothing was judged", self.monitor(LOAN, log, *words.split(), code=11).err)

    def test_a_time_under_another_name_is_refused(self):
        for stamp in ({"time": 5}, {"TS": day(1)}, {"meta": {"ts": day(1)}}, {"ts": None}):
            run = self.monitor(
                LOAN,
                [loan(None, "BORROW", **stamp) if "ts" not in stamp else loan(0, "BORROW") | stamp],
                code=2,
            )
            self.assertIn('log:1: error: this event has no time in "ts"', run.err)
        parties = "<originator>reader</originator><responder>library</responder><status>S</status>"
        for child, code in ((f"<at>{day(1)}</at>", 2), ("<Time>5</Time>", 2), ("<number>5</number>", 0)):
            self.monitor(LOAN, f"<event><type>BORROW</type>{parties}{child}</event>", code=code)

    def test_no_time_is_needed_where_there_is_none_or_nothing_asks(self):
        self.monitor(LOAN, [loan(None, "BORROW")], code=0)
        self.monitor(LOAN.replace(", 10d", ""), [loan(None, "BORROW", time=5)], code=0)

    def test_a_comment_does_not_swallow_lines_that_end_in_a_carriage_return(self):
        self.assertIn("carriage return", self.monitor(LOAN, "BORROW_S # fine\rFINE_S\r", code=2).err)
        self.monitor(LOAN, "BORROW_S\r", code=0)

    def test_a_respelled_instance_is_refused(self):
        run = self.monitor(LOAN, [loan(0, "BORROW", None, Instance="x")], code=2)
        self.assertIn('"Instance" in place of "instance"', run.err)

    def test_runs_are_not_merged_for_want_of_an_instance(self):
        again = LOAN.replace("reader.rights -= BORROW ", "")
        steps = [(1, "BORROW", "a"), (9, "BORROW", "b"), (15, "RETURN", "b")]
        self.monitor(again, [loan(day(number), name, key) for number, name, key in steps], code=10)
        log = [loan(day(number), name, None, card=key) for number, name, key in steps]
        self.monitor(again, log, code=0)
        for line in log:
            del line["instance"]
        self.assertIn("log:2 replaces an open obligation", self.monitor(again, log, code=11).err)
        self.monitor(again, log[1:], code=0)

    def test_only_success_makes_up_for_an_expired_obligation(self):
        late = [loan(day(1), "BORROW"), {"ts": day(20), "type": "tick"}]
        for rule, more, code in (
            ("", [], 10),
            (LOST, [], 10),
            (FINED, [], 10),
            (FINED, [loan(day(21), "FINE")], 0),
        ):
            run = self.monitor(LOAN + rule, late + more, code=code)
            self.assertEqual(run.json["summary"]["missed"], code // 10)
        self.assertIn(
            f"reader missed the obligation RETURN, due at {day(11)}, in the instance x",
            self.monitor(LOAN + LOST, late, code=10).property("compliance")["message"],
        )
        self.monitor(LOAN + LOST, "BORROW_S RETURN_TO", code=10)

    def test_a_reset_does_not_forgive_or_reach_into_the_next_run(self):
        for reset, code in ((5, 0), (20, 10)):
            self.monitor(LOAN, [loan(day(1), "BORROW"), loan(day(reset), "reset")], code=code)
        runs = [loan("50d", "BORROW"), loan("51d", "RETURN"), {"type": "reset", "instance": "x"}]
        self.monitor(LOAN, runs + [loan("0d", "BORROW")], code=0)

    def test_an_early_tick_starts_no_run_beside_the_named_ones(self):
        at_once = LOAN.replace("reader.rights += BORROW(library)", "reader.obligs += RETURN(library, 1d)")
        log = [{"ts": 0, "type": "tick"}, loan("1h", "RETURN"), {"ts": "9d", "type": "tick"}]
        self.assertEqual(self.monitor(at_once, log, code=0).json["summary"]["instances"], 1)
        self.monitor(at_once, [log[0], log[2]], code=10)
        self.monitor(LOAN, [loan(day(1), "BORROW"), log[2]], code=2)

    def test_the_logs_time_passes_for_every_instance_in_any_order(self):
        draw = random.Random(1)
        for stamp in (day, lambda number: f"{number}d") * 4:
            loans = [(draw.randint(1, 20), draw.choice([None, 0, 3, 10])) for _ in range(6)]
            lines = [
                (start + after, key, name)
                for key, (start, length) in enumerate(loans)
                for after, name in ((0, "BORROW"), (length, "RETURN"))
                if after is not None
            ]
            end = max(lines)[0]
            missed = sum(length is None and start + 10 < end for start, length in loans)
            for order in (lines, sorted(lines)):
                log = [loan(stamp(number), name, key) for number, key, name in order]
                run = self.monitor(LOAN + LOST, log, code=10 if missed else 0)
                self.assertEqual(run.json["summary"]["missed"], missed)

    def test_a_followed_log_reports_a_timeout_at_once(self):
        log = self.write("log", text_of([loan(day(1), "BORROW"), loan(day(20), "BORROW", "y")]))
        process = self.start("monitor", self.write("r.erop", LOAN), log, "--follow")
        assert process.stdout is not None
        self.assertTrue(select.select([process.stdout], [], [], 60)[0])
        self.assertIn("Timeout", "".join(process.stdout.readline() for _ in range(5)))
        process.send_signal(signal.SIGINT)
        self.finish(process, 10)


class Charts(LogTest):
    GOOD = [call(0, "ring"), call(1, "pick")]

    def test_an_assertion_that_saw_nothing_is_unknown(self):
        for log, words in (
            ("", ""),
            ([{"time": 1, "type": "ring"}], ""),
            ([call(0, "knock")], ""),
            ([call(0, "pick")], ""),
            ("time,event\n", "--skip-bad"),
        ):
            self.assertIn("nothing was judged", self.monitor(CALL, log, *words.split(), code=11).err)
        both = CALL + CALL.replace("Call ", "Other ").replace("ring(", "knock(")
        self.assertEqual(
            self.monitor(both, self.GOOD, code=11).verdicts(), {"Call": "holds", "Other": "unknown"}
        )

    def test_a_scenario_that_expects_nothing_is_unknown(self):
        self.write("r.msc", CALL)
        for ending, code in (("", 11), ("expect pending;", 0)):
            scenario = f'use "r.msc"; scenario one {{ Caller -> Desk : ring(); {ending} }}'
            self.trawl("validate", self.write("r.scn", scenario), code=code)

    def test_a_line_that_a_rotation_cuts_off_gives_unknown(self):
        # The second assertion's failures tell how far the log has been read.
        rules = self.write("r.msc", CALL + "assertion Mark { event mark(); task T; strict mark; }")
        mark = text_of([{"time": 2, "event": "mark"}])
        log = self.write("log", text_of(self.GOOD) + mark + '{"time":2,"ev')
        process = self.start("monitor", rules, log, "--follow", "--json", "result.json")
        assert process.stdout is not None
        process.stdout.readline()
        (self.folder / log).rename(self.folder / "log.1")
        self.write(log, mark)
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        self.finish(process, 10)
        self.assertIn("a line was lost", self.read_json("result.json")["properties"][0]["reason"])

    def test_a_prohibition_is_judged_without_firing(self):
        ban = 'assertion Ban { event pay(int n); task A; * -> A(Init) : pay(n) [n > 9] / { fail "much"; }; }'
        for name, amount, code in (("pay", 1, 0), ("pay", 10, 10), ("paid", 1, 11)):
            self.monitor(ban, [{"time": 0, "event": name, "to": "A", "args": [amount]}], code=code)

    def test_a_respelled_name_is_refused(self):
        for change in (
            {"from": "caller"},
            {"to": "Desk "},
            {"event": "RING"},
            {"key": None, "Key": "a"},
            {"event": None},
        ):
            run = self.monitor(CALL, [call(0, "ring", "a") | change, *self.GOOD], code=2)
            self.assertIn("log:1: error", run.err)

    def test_a_stranger_that_may_be_a_task_gives_unknown(self):
        def with_stranger(name, key, **parties):
            return [self.GOOD[0], call(0, name, key) | parties, self.GOOD[1]]

        for log in (
            with_stranger("ring", "other", **{"from": "phone-7"}),
            with_stranger("drop", "k", **{"from": "phone-7"}),
            with_stranger("hum", "k", **{"from": "phone-7"}),
        ):
            reasons = {
                self.monitor(CALL, log, "--threads", threads, code=11).property("Call")["reason"]
                for threads in "13"
            }
            self.assertEqual(len(reasons), 1)
            self.assertIn('log:2 is ignored, as it has "phone-7"', reasons.pop())
        self.monitor(CALL, with_stranger("pick", "k", **{"from": "phone-7"}), code=0)
        self.monitor(CALL, with_stranger("ring", "other", **{"from": "Night"}), code=0)

    def test_conversations_are_not_merged_for_want_of_a_key(self):
        log = [
            call(0, "ring", "", span="a"),
            call(1, "ring", "", span="b"),
            call(2, "pick", "", span="b"),
            {"time": 9},
        ]
        self.monitor(CALL, log, "--field", "key=span", code=10)
        self.assertIn(
            'no event has the key "spam"', self.monitor(CALL, log, "--field", "key=spam", code=2).err
        )
        self.assertIn("log:2 starts a second conversation", self.monitor(CALL, log, code=11).err)
        self.monitor(CALL, log, "--field", "key=", code=0)
        self.monitor(CALL, [log[0], *log[2:]], code=0)

    def test_a_dot_may_be_part_of_a_name(self):
        for holder in ({"a.b.c": 7}, {"a": {"b.c": 7}}, {"a": 1, "a.b": {"c": 7}}):
            run = self.monitor(
                CALL, [call(0, "ring", "") | holder, {"time": 9}], "--field", "key=a.b.c", code=10
            )
            self.assertEqual(json.loads(run.out)["key"], "7")

    def test_half_a_surrogate_pair_is_read_and_keeps_keys_apart(self):
        keys = ["\ud83d", "\ud83e", "\ude00", "\ud83dA", "\ud83d\ud83d\ude00", "\\\ud83d"]
        log = [call(0, "ring", key, **{"note\udc00": "cut \ud83d"}) for key in keys]
        run = self.monitor(CALL, [*log, call(1, "pick", keys[0]), {"time": 9}], code=10)
        self.assertEqual([run.json["summary"][count] for count in ("passed", "failed")], [1, 5])
        self.assertIn("\U0001f600", "".join(json.loads(line)["key"] for line in run.out.splitlines()))
        self.monitor(CALL, r'{"time":0,"note":"\q \ud83d"}', code=2)


unittest.main()
