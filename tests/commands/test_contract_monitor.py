"""The compliance checker on logs."""

import json
import unittest

from contracts import ContractTest, changed, held

LONGEST = (
    "OFFER_BF OFFER_S PO7DAY_TF PO7DAY_TO PO10DAY_BF PO10DAY_S PAY15DSC_BF PAY15DSC_TO PAY15DSCEX_BF "
    "POCNL_BF POCNL_S PAY15DSCEX_S RFND_BF RFND_S"
)


def event(ts, name, status="Success", by="", **more):
    first, second = ("seller", "buyer") if (by or name) in ("OFFER", "seller") else ("buyer", "seller")
    return (
        json.dumps(
            {"ts": ts, "type": name, "originator": first, "responder": second, "status": status, **more}
        )
        + "\n"
    )


def verdicts(lines):
    return [line["verdict"] for line in lines[1:]]


class Monitor(ContractTest):
    def test_the_papers_valid_traces(self):
        for text in ("OFFER_S PO7DAY_S PAY15DSC_S", LONGEST):
            lines = self.monitor(text)
            self.assertEqual(verdicts(lines), ["compliant"] * len(text.split()))
            self.assertEqual(lines[-1]["result"], "Success")

    def test_the_papers_invalid_trace(self):
        log = event("0d", "OFFER") + event("8d", "PO10DAY") + event("9d", "PAY15DSC")
        lines = self.monitor(log, "--json", "result.json", code=10)
        self.assertEqual(verdicts(lines), ["compliant"] * 3 + ["mismatched"])
        self.assertEqual([lines[2][key] for key in ("ts", "type", "status")], ["7d", "PO7DAY", "Timeout"])
        self.assertEqual(held(lines[-1]), ["buyer.obligs PAY0DSC"])
        self.assertEqual(
            [(one["name"], one["deadline"]) for one in self.read_json("result.json")["pending"]],
            [("PAY0DSC", "13d")],
        )
        self.assertEqual(
            verdicts(self.monitor("OFFER_S PO10DAY_S PAY15DSC_S", code=10)),
            ["compliant"] + ["mismatched"] * 2,
        )

    def test_the_sets_after_each_step(self):
        self.assertEqual(
            [held(line) for line in self.monitor("OFFER_TF OFFER_S PO7DAY_TO")],
            [["seller.rights OFFER"]] * 2 + [["buyer.rights PO7DAY"], ["buyer.rights PO10DAY"]],
        )

    def test_an_event_at_its_deadline_is_on_time(self):
        self.assertEqual(verdicts(self.monitor(event(0, "OFFER") + event("7d", "PO7DAY"))), ["compliant"] * 2)
        lines = self.monitor(event(0, "OFFER") + event("7d 1s", "PO7DAY"), code=10)
        self.assertEqual(
            [(line["status"], line["verdict"]) for line in lines[2:]],
            [("Timeout", "compliant"), ("Success", "mismatched")],
        )

    def test_rejected_events_change_nothing(self):
        self.write("c.erop", changed("e is PO7DAY_S", "e is PO7DAY_S e.ts < 5d"))
        log = event(0, "GIFT") + event(0, "PAY15DSC") + event(0, "OFFER") + event("6d", "PO7DAY")
        lines = self.monitor(log, contract="c.erop", code=10)
        self.assertEqual(verdicts(lines), ["unknown", "mismatched", "compliant", "out-of-context"])
        self.assertEqual(
            [held(line) for line in lines], [["seller.rights OFFER"]] * 3 + [["buyer.rights PO7DAY"]] * 2
        )

    def test_composites_prohibitions_and_windows(self):
        self.write(
            "c.erop",
            """roleplayer buyer, seller; businessoperation Yes, No, Ping; compoblig Decide(Yes, No)
            when e is init then buyer.obligs += Decide(seller, "1 day") buyer.prohibs += Ping end
            when e matches (botype == No) No in buyer.obligs then buyer.obligs -= No end
            when e is Ping_S then if (counthappened(Ping, buyer, *, 1h, S) >= 2) abort else pass endif end""",
        )
        self.assertEqual(held(self.monitor(event(0, "No"), contract="c.erop")[-1]), ["buyer.prohibs Ping"])
        lines = self.monitor(
            "".join(event(f"{m}m", "Ping") for m in (0, 30, 61, 90)), contract="c.erop", code=10
        )
        self.assertEqual(
            [(line["flags"], line["result"]) for line in lines[3:]],
            [(["violation"], None), (["violation"], "Aborted")],
        )
        self.assertEqual(lines[-1]["open"], ["buyer.obligs Decide"])
        self.assertEqual(
            self.monitor('{"ts":"2d","type":"tick"}', contract="c.erop", code=10)[-1]["flags"], ["unhandled"]
        )

    def test_instances_are_separate_and_stay_ended(self):
        log = "".join(
            event(0, name, instance=key) for name in ("OFFER", "PO7DAY", "PAY15DSC") for key in ("x", 7)
        )
        log += (
            event(0, "OFFER", instance="x") + event(0, "OFFER", instance='"y"') + '{"ts":"8d","type":"tick"}'
        )
        lines = self.monitor(log, code=10)
        self.assertEqual(
            [line["verdict"] for line in lines if line["instance"] == "x"], ["compliant"] * 4 + ["mismatched"]
        )
        self.assertEqual((lines[-1]["instance"], lines[-1]["status"]), ('"y"', "Timeout"))
        many = "".join(event(0, "OFFER", "BizFail", instance=key) * 2 for key in range(300))
        again = many + event(0, "OFFER", instance=200)
        self.assertEqual(self.monitor(again, "--remember", "100", code=10)[-1]["result"], "Aborted")
        self.assertIn(
            "being forgotten",
            self.trawl("monitor", "sale.erop", self.write("many", many), "--remember", "100").err,
        )

    def test_logs_as_people_save_them(self):
        clean = event("2030-01-01T12:00:00Z", "OFFER") + event("2030-01-08T12:00:00Z", "PO7DAY")
        for text in (
            "\ufeff" + clean.replace("\n", "\r\n\r\n"),
            clean.strip(),
            clean.replace("08T12:00:00Z", "08T14:00:00+02:00"),
        ):
            unplaced = [[line | {"line": 0} for line in self.monitor(log)] for log in (text, clean)]
            self.assertEqual(*unplaced)

    def test_mistakes_have_their_line(self):
        for bad, message in (
            (event("1d", "PO7DAY"), "time goes backwards"),
            (event("3d", "PO7DAY", "timeout"), "cannot state a timeout"),
            (event("2030-01-01", "PO7DAY"), "dates, durations or no times"),
            (event("soon", "PO7DAY"), "is no time"),
            ('{"ts":"3d","type":"PO7DAY"', "malformed JSON"),
            ('{"ts":"3d","type":"PO7DAY","originator":"buyer","responder":"seller"}', 'no "status"'),
        ):
            with self.subTest(message):
                log = self.write("log", event("2d", "OFFER") + "\n" + bad)
                self.assertRegex(
                    self.trawl("monitor", "sale.erop", log, code=2).err, f"log:3: error: .*{message}"
                )
                self.assertEqual(
                    self.judge("monitor", "sale.erop", log, "--skip-bad").json["summary"]["bad"], 1
                )
        broken = self.write("e.xml", "<event>\n\n<type>OFFER</typo></event>")
        self.assertIn("e.xml:3: error", self.trawl("monitor", "sale.erop", broken, code=2).err)

    def test_a_deadline_in_the_past(self):
        self.write("c.erop", changed('PO7DAY(seller, "7d")', 'PO7DAY(seller, "31/12/2029")'))
        self.monitor(event("2029-12-31T23:00:00Z", "OFFER"), contract="c.erop")
        log = self.write("log", event("2030-01-01T00:00:00Z", "OFFER"))
        self.assertIn("not in the future", self.trawl("monitor", "c.erop", log, code=2).err)


unittest.main()
