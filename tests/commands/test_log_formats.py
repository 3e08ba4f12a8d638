"""CSV, XES and OpenTelemetry logs give the verdicts of the same events in JSON Lines, for every monitor."""

import csv
import datetime
import gzip
import io
import json
import random
import re
import unittest
from collections.abc import Callable
from typing import Any
from xml.sax.saxutils import quoteattr

from harness import CommandTest

RULES = {
    "r.msc": """assertion Fine {
      event Create_Fine(decimal amount); event pay(); timer due;
      task Office { state Idle; state Open; final Paid; } task Driver;
      Office(Idle > Open) -> Driver(Init) : Create_Fine(amount) / { start due 30d; if (amount > 99.5) fail "high"; };
      Driver(Init) -> Office(Open > Paid) : pay();
      Office(Open) : timeout(due) / { fail "late"; };
    }""",
    "r.erop": """roleplayer office, driver; businessoperation CREATE_FINE, pay;
      when e is init then office.rights += CREATE_FINE(driver) end
      when e is CREATE_FINE_S then office.rights -= CREATE_FINE driver.obligs += pay(office, 30d) end
      when e is pay_S then driver.obligs -= pay success end""",
    "r.pml": r'init { printf("Create Fine\n"); printf("pay\n") }',
}
START = datetime.datetime(2030, 1, 1, tzinfo=datetime.timezone.utc)
GOOD = [
    ("b", "Create Fine", 5),
    ("b", "pay", 35),
    ("a", "Create Fine", 0),
    ("a", "pay", 6),
]


def date(day):
    return START + datetime.timedelta(days=day)


def as_csv(events, delimiter=",", header=("Case ID", "Activity", "Timestamp", "Amount")):
    text = io.StringIO()
    rows = [(case, name, f"{date(day):%Y-%m-%d %H:%M}", "12.5") for case, name, day in events]
    csv.writer(text, delimiter=delimiter).writerows([header, *rows])
    return text.getvalue()


def xes_event(name, day, more=""):
    return (
        f'<event><string key="concept:name" value={quoteattr(name)}/><float key="amount" value="12.5"/>'
        f'<date key="time:timestamp" value="{date(day).isoformat()}"/>{more}</event>\n'
    )


def xes_trace(case, events):
    return f'<trace><string key="concept:name" value={quoteattr(case)}/>\n{"".join(events)}</trace>\n'


def xes_log(traces):
    head = '<global scope="event"><string key="concept:name" value="?"/></global>'
    return (
        f'<?xml version="1.0"?>\n<log xmlns="http://www.xes-standard.org/">{head}\n{"".join(traces)}</log>\n'
    )


def as_xes(events):
    cases = dict.fromkeys(case for case, _, _ in events)
    return xes_log(xes_trace(one, [xes_event(n, d) for c, n, d in events if c == one]) for one in cases)


def otlp_item(case, day, time):
    attributes = [{"key": "amount", "value": {"doubleValue": 12.5}}]
    attributes += [{"key": "fine.id", "value": {"stringValue": case}}]
    return {
        "traceId": case,
        time: str(int(date(day).timestamp()) * 10**9),
        "attributes": attributes,
    }


def as_spans(events):
    spans = [{"name": name, **otlp_item(case, day, "startTimeUnixNano")} for case, name, day in events[::-1]]
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "fines"}}]}
    return json.dumps(
        {"resourceSpans": [{"scopeSpans": [{"spans": spans}], "resource": resource}]},
        indent=1,
    )


def as_log_records(events):
    records = [{"body": {"stringValue": n}, **otlp_item(c, d, "timeUnixNano")} for c, n, d in events]
    return "".join(
        json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [r]}]}]}) + "\n" for r in records
    )


FORMATS: dict[str, Callable[..., Any]] = {
    "log.csv": as_csv,
    "log.TSV": lambda events: as_csv(events, "\t"),
    "log.xes": as_xes,
    "log.xes.gz": lambda events: gzip.compress(as_xes(events).encode()),
    "spans.json": as_spans,
    "records.jsonl": as_log_records,
}


class LogTest(CommandTest):
    def monitor(self, rules, name, log, *words, code):
        self.write(rules, RULES[rules])
        return self.judge("monitor", rules, self.write(name, log), *words, code=code)

    def by_all(self, name, log, *words, code):
        return [self.monitor(rules, name, log, *words, code=code) for rules in RULES]


class Formats(LogTest):
    def test_random_cases_get_the_verdicts_that_their_times_give(self):
        draw = random.Random(1)
        for name, written in FORMATS.items():
            fines = [(str(case), draw.randrange(50), draw.choice([1, 30, 31])) for case in range(12)]
            events = [e for c, d, wait in fines for e in ((c, "Create Fine", d), (c, "pay", d + wait))]
            late = sorted(case for case, _, wait in fines if wait > 30)
            out = self.monitor("r.msc", name, written(events), "--threads=2", code=10).out
            self.assertEqual(sorted(json.loads(line)["key"] for line in out.splitlines()), late)
            summary = self.monitor("r.erop", name, written(events), code=10).json["summary"]
            self.assertEqual(summary["missed"], len(late))
            self.assertEqual(
                self.monitor("r.pml", name, written(events), code=0).json["summary"]["passed"],
                12,
            )
            self.by_all(name, written(GOOD), code=0)

    def test_a_verdict_names_the_line_of_the_file(self):
        events = [*GOOD, ("c", "Create Fine", 1), ("d", "pay", 90)]
        for name in ("log.csv", "log.xes", "records.jsonl"):
            lines = FORMATS[name](events).splitlines()
            fine, pay = (max(i for i, s in enumerate(lines, 1) if word in s) for word in ("Create", "pay"))
            chart, contract, model = self.by_all(name, "\n".join(lines), code=10)
            self.assertEqual(json.loads(chart.out)["last_event"], f"{name}:{fine}")
            rulings = [json.loads(line) for line in contract.out.splitlines()]
            self.assertEqual(
                [(r["file"], r["line"]) for r in rulings if r["status"] == "Timeout"],
                [(name, fine)],
            )
            self.assertEqual(model.json["violations"][0]["line"], pay)

    def test_fields_may_be_anywhere(self):
        log = as_csv(GOOD, header=("Nr.", "Was", "Wann", "amount"))
        fields = ["--field=key=Nr.", "--field=type=Was", "--field=time=Wann"]
        self.by_all("log.csv", log, *fields, code=0)
        for run in self.by_all("log.csv", log, code=2):
            self.assertIn("Nr., Was, Wann", run.err)
        self.by_all("log.csv", log, *fields, "--field=key=Number", code=2)
        self.by_all(
            "spans.json",
            as_spans(GOOD).replace("traceId", "x"),
            "--field=key=attributes.fine.id",
            code=0,
        )
        lines = [
            {"c": {"id": c}, "e.name": n, "t": d, "args": {"amount": 1}}
            for c, n, d in sorted(GOOD, key=lambda e: e[2])
        ]
        fields = [
            "--field=key=c.id",
            "--field=event=e.name",
            "--field=time=t",
            "--field=status=",
            "--time-unit=d",
        ]
        self.by_all("log", "\n".join(map(json.dumps, lines)), *fields, code=0)

    def test_a_log_without_events_is_unknown(self):
        for name, written in FORMATS.items():
            self.by_all(name, written([]), code=11)
        self.by_all("log.json", '{"resourceMetrics": []}', code=11)

    def test_a_file_that_is_cut_short_is_refused(self):
        for name in ("log.xes", "log.xes.gz", "spans.json", "records.jsonl"):
            self.monitor("r.msc", name, FORMATS[name](GOOD)[:-9], code=2)
        log = as_csv(GOOD) + "c,Create F"
        for run in self.by_all("log.csv", log, code=2):
            self.assertIn("log.csv:6: error: the file ends within this row", run.err)
        self.by_all(
            "log.csv", as_csv(GOOD).replace(":00,12.5\r\na", ":00\r\na", 1)[: -len(",12.5\r\n")], code=0
        )

    def test_no_part_of_a_gzipped_file_is_passed_over(self):
        first, second = as_csv(GOOD).encode(), as_csv([("c", "Create Fine", 0), ("c", "pay", 99)]).encode()
        self.monitor("r.msc", "log.csv.gz", first + second, code=10)
        self.monitor("r.msc", "log.csv.gz", gzip.compress(first) + gzip.compress(second), code=10)
        for rest in second, gzip.compress(second)[1:], gzip.compress(second)[:1]:
            run = self.monitor("r.msc", "log.csv.gz", gzip.compress(first) + rest, code=2)
            self.assertIn("damaged", run.err)

    def test_events_do_not_each_hold_what_they_inherit(self):
        note, count = "x" * 200_000, 1000
        span = {"name": "pay", "traceId": "a"}
        attributes = [{"key": "note", "value": {"stringValue": note}}]
        groups = (
            {"scopeSpans": [{"spans": [span] * count}], "resource": {"attributes": attributes}},
            {"scopeSpans": [{"spans": [span | {"attributes": attributes, "events": [span] * (count - 1)}]}]},
        )
        trace = xes_trace("a", [f'<string key="note" value="{note}"/>', *[xes_event("pay", 0)] * count])
        for log in xes_log([trace]), *(json.dumps({"resourceSpans": [group]}) for group in groups):
            run = self.monitor("r.pml", "log", log, "--field=time=", "--memory=100M", code=10)
            self.assertEqual(run.json["summary"]["events"], count)

    def test_standard_input_and_several_files(self):
        self.write("r.msc", RULES["r.msc"])
        self.trawl("monitor", "r.msc", "--format=csv", typed=as_csv(GOOD))
        self.trawl("monitor", "r.msc", typed=as_xes(GOOD))
        run = self.monitor(
            "r.msc",
            "1.csv",
            as_csv(GOOD[:2]),
            self.write("2.xes", as_xes(GOOD[2:])),
            code=0,
        )
        self.assertEqual(run.json["summary"]["passed"], 2)

    def test_a_folder_is_read_run_by_run(self):
        self.write("runs/1.csv", as_csv(GOOD))
        self.write("runs/2/9.csv", as_csv(GOOD[:1]))
        self.write("runs/2/10.csv", as_csv(GOOD[1:]))
        for rules, text in RULES.items():
            self.assertEqual(
                self.judge("monitor", self.write(rules, text), "runs").json["verdict"],
                "holds",
            )
        self.write("runs/3.csv", as_csv([]))
        for rules in RULES:
            self.assertIn("runs/3.csv", self.trawl("monitor", rules, "runs", code=11).err)

    def test_a_log_larger_than_the_sorter_keeps_equal_times_in_order(self):
        draw = random.Random(2)
        days = [draw.randrange(9) for _ in range(900)]
        events = [(str(case), name, day) for name in ("Create Fine", "pay") for case, day in enumerate(days)]
        log = as_csv(events).replace("12.5", "1," + "x" * 20_000).replace("Amount", "Amount,Note")
        self.assertEqual(self.monitor("r.msc", "log.csv", log, code=0).json["summary"]["passed"], 900)

    def test_limits(self):
        deep = xes_log([xes_trace("a", ["<list key='a'>" * 300])])
        self.assertIn("limit of 200", self.monitor("r.msc", "log.xes", deep, code=2).err)
        self.assertIn(
            "limit of 200",
            self.monitor("r.msc", "l", '{"resourceSpans":' + "[" * 300, code=2).err,
        )
        for name, start in (
            ("log.csv", 'event\n"'),
            ("l", '{"resourceSpans":[{"spans":[{"a":"'),
        ):
            self.assertIn(
                "limit of 16 MiB",
                self.monitor("r.msc", name, start + "x" * (17 << 20), code=2).err,
            )


class Spans(LogTest):
    def test_a_trace_id_has_no_letter_case(self):
        trace = "5b8efff798038103d269b633813fc60c"
        events = [(trace, "Create Fine", 0), (trace.upper(), "pay", 1)]
        for written in as_spans, as_log_records:
            self.by_all("log.json", written(events), code=0)
        self.monitor("r.pml", "log.json", as_spans([("a", "Create Fine", 0), ("A", "pay", 1)]), code=10)

    def test_a_trace_id_of_zeros_is_no_key(self):
        events = [("0" * 32, name, day) for day, name in enumerate(("Create Fine", "Create Fine", "pay"))]
        self.assertIn("has no key", self.monitor("r.msc", "log.json", as_log_records(events), code=11).err)

    def test_other_json_between_the_documents_is_refused(self):
        log = as_log_records(GOOD)
        self.by_all("log.json", log + '{}\n{"resourceMetrics": [{"resource": {}}]}\n', code=0)
        for run in self.by_all("log.json", log + '{"event": "pay", "args": [1]}\n', code=2):
            self.assertIn("log.json:5: error: this is not OTLP", run.err)

    def test_no_attribute_hides_that_a_span_failed(self):
        log = json.loads(
            as_spans([("a", "Create Fine", 0), ("a", "pay", 1), ("b", "Create Fine", 40), ("b", "pay", 41)])
        )
        payment = log["resourceSpans"][0]["scopeSpans"][0]["spans"][2]
        payment["attributes"].append({"key": "status", "value": {"stringValue": "Success"}})
        self.monitor("r.erop", "log.json", json.dumps(log), code=0)
        payment["status"] = {"code": 2}
        self.assertEqual(
            self.monitor("r.erop", "log.json", json.dumps(log), code=10).json["summary"]["missed"], 1
        )


class Tables(LogTest):
    def test_as_people_save_them(self):
        plain = as_csv(GOOD).replace("\r", "")
        header = plain.splitlines()[0]
        for log in (
            "\ufeff" + plain.replace("\n", "\r\n"),
            plain.replace("\n", "\r"),
            plain.replace("Create ", "Create\u00a0").replace("pay", "pay\u00a0"),
            "sep=;\n" + plain.replace(",", ";").replace("12.5", "12,5"),
            'Fines, "2030\n,,,\n' + plain + ",,,\n\n" + header,
            plain.replace(",", " , ").replace("\n", ",\n"),
            plain.replace("Amount", "Amount,Note").replace("12.5", '12.5,"two\nlines, ""quoted"""'),
            plain.replace("Timestamp", "Date,Time").replace(" 00:00", ",9:30 PM"),
            plain.replace("2030-", "2030/").replace("/01-", "/1/").replace("/02-", "/2/"),
        ):
            self.assertEqual(
                self.monitor("r.msc", "log.csv", log, code=0).json["summary"]["passed"],
                2,
                log,
            )

    def test_what_is_ambiguous_is_refused_with_its_line(self):
        head = "case,event,time,amount\n1,Create Fine,2030-01-01,1\n"
        for row, cause in (
            ("2,Create Fine,02/01/2030,1", "--time-format"),
            ('2,Create Fine,2030-01-02,"1,234"', "thousands"),
            ("2,Create Fine,2030-01-02,1,5", "5 cells"),
            ('2,Create "Fine,2030-01-02,1', "stray quote"),
            ('2,"Create Fine,2030-01-02,1\n', "not closed"),
            ("2,,2030-01-02,1", "names no event"),
            ("2,Create Fine,,1", "no time"),
            ("\xe9,Create Fine,2030-01-02,1", "UTF-8"),
        ):
            run = self.monitor("r.msc", "log.csv", (head + row).encode("latin-1"), code=2)
            self.assertRegex(run.err, f"(?s)log.csv:3: error: .*{cause}")
        run = self.monitor(
            "r.msc",
            "log.csv",
            head + '2,a"b,1,1\n1,pay,2030-01-02,',
            "--skip-bad",
            code=0,
        )
        self.assertEqual([run.json["summary"][count] for count in ("bad", "passed")], [1, 1])

    def test_the_order_of_day_and_month(self):
        log = "event,time,amount\nCreate Fine,01/01/2030,1\npay,01/02/2030,\n"
        self.monitor("r.msc", "log.csv", log, "--time-format=%m/%d/%Y", code=0)
        self.monitor("r.msc", "log.csv", log, "--time-format=%d/%m/%Y", code=10)
        self.monitor("r.pml", "log.csv", log, code=2)
        self.monitor("r.pml", "log.csv", log, "--field=time=", code=0)

    def test_a_spreadsheets_days_are_not_taken_for_seconds(self):
        log = "event,time,amount\nCreate Fine,47490.5,1\npay,47590,\n"
        for rules in ("r.msc", "r.erop"):
            for words, code in (("", 2), ("--time-unit=s", 0), ("--time-unit=d", 10)):
                self.monitor(rules, "log.csv", log, *words.split(), code=code)
        self.monitor("r.pml", "log.csv", log, code=0)

    def test_a_date_without_separators_is_not_taken_for_seconds(self):
        log = "event,date,amount\nCreate Fine,20300101,1\npay,20300501,\n"
        for rules in ("r.msc", "r.erop"):
            for words, code in (("", 2), ("--time-unit=s", 0), ("--time-format=%Y%m%d", 10)):
                self.monitor(rules, "log.csv", log, *words.split(), code=code)

    def test_a_time_of_day_is_not_left_out(self):
        log = "event,Date,Start,amount\nCreate Fine,2030-01-01,1:00,1\npay,2030-01-31,23:00,\n"
        for rules in ("r.msc", "r.erop"):
            self.assertIn('"Start" may be the time of day', self.monitor(rules, "log.csv", log, code=2).err)
            self.monitor(rules, "log.csv", log, "--field=time=Start", code=10)
            self.monitor(rules, "log.csv", log, "--field=time=Date", code=0)

    def test_an_empty_cell_is_no_key(self):
        log = "case,event,time,amount\na,Create Fine,0,1\n,noise,1,\n,Create Fine,2,1\n"
        for run in self.by_all("log.csv", log, "--hide=noise", code=2):
            self.assertIn("log.csv:4: error: this row's cell for the key is empty", run.err)
        self.by_all(
            "log.csv", log.replace("\n,Create Fine", "\n,pay"), "--hide=noise", "--field=key=", code=0
        )

    def test_a_column_may_be_repeated(self):
        log = "Case ID,Activity,Complete Timestamp,amount,Activity\n1,Create Fine,0,1,Create Fine\n1,pay,1,,"
        self.by_all("log.csv", log + "pay", code=0)
        for run in self.by_all("log.csv", log + "appeal", code=2):
            self.assertIn('log.csv:3: error: two columns are named "Activity"', run.err)

    def test_a_row_that_only_starts_an_activity_does_not_do_it(self):
        rows = "\n0,a,Create Fine,COMPLETE,2030-01-01,1\n1,a,pay,START,2030-01-02,\n2,a,pay,COMPLETE,{},\n"
        for header, *words in (
            [",case:concept:name,concept:name,lifecycle:transition,time:timestamp,amount"],
            [
                "id,case concept:name,event concept:name,event lifecycle:transition,event time:timestamp,amount"
            ],
            [",case,Task,lifecycle:transition,time,amount", "--field=event=Task"],
        ):
            timely, late = (header + rows.format(day) for day in ("2030-01-03", "2030-03-01"))
            for rules in ("r.msc", "r.erop"):
                self.monitor(rules, "log.csv", timely, *words, code=0)
                self.monitor(rules, "log.csv", late, *words, code=10)
            self.assertIn('"pay START"', self.monitor("r.pml", "log.csv", timely, *words, code=10).out)

    def test_times_are_needed_only_for_timers(self):
        log = self.write("log.csv", "event,amount\nCreate Fine,1\npay,\n")
        self.assertIn("no time", self.trawl("monitor", self.write("r.msc", RULES["r.msc"]), log, code=2).err)
        untimed = re.sub(r"timer due;|start due 30d;|Office.Open. : timeout.*", "", RULES["r.msc"])
        self.trawl("monitor", self.write("r.msc", untimed), log)

    def test_the_newest_row_first(self):
        self.monitor("r.msc", "log.csv", as_csv(GOOD[1::-1]), code=0)
        tied = [("b", "pay", 9), ("b", "pay", 5), ("b", "Create Fine", 5)]
        self.assertIn(
            "oldest row first",
            self.monitor("r.msc", "log.csv", as_csv(tied), code=2).err,
        )

    def test_parties_under_another_name_are_not_taken_for_any(self):
        for rules, (first, second) in (
            ("r.msc", ("Driver", "Office")),
            ("r.erop", ("driver", "office")),
        ):
            log = f"event,time,amount,who,whom\nCreate Fine,0,1,{first},{second}\n"
            self.assertIn('"who', self.monitor(rules, "log.csv", log, code=2).err)
            self.monitor(rules, "log.csv", log, "--field=from=whom", "--field=to=who", code=0)
            self.monitor(rules, "log.csv", log, "--field=from=", "--field=to=", code=0)
            self.monitor(
                rules,
                "log.csv",
                log.replace("who,whom", "Sender,Receiver"),
                code=11 if "msc" in rules else 10,
            )

    def test_a_status_under_another_name_is_not_taken_for_success(self):
        log = "event,time,how\nCreate Fine,0,TecFail\n"
        self.monitor("r.erop", "log.csv", log, code=2)
        self.assertIn(
            '"TecFail"',
            self.monitor("r.erop", "log.csv", log, "--field=status=how", code=10).out,
        )


class Xes(LogTest):
    def test_traces_of_one_name_or_none_stay_apart(self):
        for name in ("a", ""):
            fine, pay = xes_event("Create Fine", 0), xes_event("pay", 1)
            late = xes_log(
                [
                    xes_trace(name, [fine, xes_event("Create Fine", 99)]),
                    xes_trace(name, [pay]),
                ]
            )
            self.assertIn('"late"', self.monitor("r.msc", "log.xes", late, code=10).out)
            self.by_all("log.xes", xes_log([xes_trace(name, [fine, pay])] * 2), code=0)

    def test_a_trace_without_events_is_unfinished(self):
        log = as_xes(GOOD).replace("</log>", xes_trace("c", []) + "</log>")
        self.monitor("r.pml", "log.xes", as_xes(GOOD), "--require-finished", code=0)
        self.monitor("r.pml", "log.xes", log, code=0)
        self.assertIn("key c", self.monitor("r.pml", "log.xes", log, "--require-finished", code=11).err)

    def test_an_activity_that_is_only_started_is_not_done(self):
        started = xes_event("pay", 1, '<string key="lifecycle:transition" value="start"/>')
        for day, code in ((2, 0), (40, 10)):
            log = xes_log(
                [
                    xes_trace(
                        "a",
                        [xes_event("Create Fine", 0), started, xes_event("pay", day)],
                    )
                ]
            )
            for rules in ("r.msc", "r.erop"):
                self.monitor(rules, "log.xes", log, code=code)
        self.monitor("r.pml", "log.xes", log, "--hide= start$", code=0)
        run = self.monitor("r.pml", "log.xes", log, "--field=event=concept:name", code=10)
        self.assertIn('"pay" after 2 events', run.out)

    def test_escapes_and_encodings(self):
        log = as_xes([("é<&>", "Create Fine", 0), ("x", "Create Fine", 40)])
        for encoding in ("utf-8", "iso-8859-1", "utf-16"):
            saved = log.replace("?>", f' encoding="{encoding}"?>', 1).encode(encoding)
            self.assertEqual(
                json.loads(self.monitor("r.msc", "log.xes", saved, code=10).out)["key"],
                "é<&>",
            )

    def test_no_entity_is_expanded(self):
        self.write("private.txt", "pay")
        log = as_xes(GOOD).replace("<log", '<!DOCTYPE log [<!ENTITY e SYSTEM "private.txt">]><log')
        self.assertIn("entity", self.monitor("r.msc", "log.xes", log, code=2).err)


class Decimals(CommandTest):
    def test_arithmetic_is_exact(self):
        self.write(
            "r.msc",
            "assertion A { event e(decimal d); var decimal sum = 1; task T; * -> T(Init) : e(d) / { sum += d; }; }",
        )
        facts = [
            "sum == 1.3",
            "sum * 2 == 2.6",
            "sum / 2 == 0.65",
            "-sum < -1",
            "sum % 1 == 0.3",
            "2 > sum",
        ]
        facts += [
            "9000000.5 * -1000.25 == -9002250500.125",
            "(true ? 1 : 0.5) == 1.0",
            "7 / 2 == 3",
        ]
        expectations = "".join(f"expect ({fact});" for fact in facts)
        scenario = (
            f'use "r.msc"; scenario s {{ T -> T : e(0.1); T -> T : e(0.2); advance 2d; {expectations} }}'
        )
        self.trawl("validate", self.write("r.scn", scenario))
        for wrong in ("1 / sum > 0", "sum > 0.1234567", "sum == true"):
            self.trawl(
                "validate",
                self.write("r.scn", scenario.replace("2 > sum", wrong)),
                code=2,
            )

    def test_a_logged_failure_is_a_scenario_again(self):
        self.write("r.msc", RULES["r.msc"])
        self.write(
            "log",
            '{"time": "2030-01-01T10:00", "event": "Create Fine", "args": {"amount": 99.51}}',
        )
        run = self.trawl("monitor", "r.msc", "log", "--scenarios=f.scn", code=10)
        self.assertEqual(
            [json.loads(run.out)["history"][0][field] for field in ("from", "args")],
            ["Office", {"amount": 99.51}],
        )
        self.trawl(
            "validate",
            "f.scn",
            self.write("u.scn", 'use "r.msc"; scenario s { expect success; }'),
        )


unittest.main()
