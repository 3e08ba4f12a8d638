"""Public BPEL processes, against the replies that their publishers expect."""

import csv
import itertools
import re
import unittest
from xml.etree import ElementTree

from harness import CommandTest, corpus_root
from processes import copy, process

CORPUS = corpus_root() / "corpus" / "bpel"
PROBE = process(
    '<sequence><receive partnerLink="client" operation="probe" variable="m" createInstance="yes"/>'
    + copy("concat($m.probeData, ' -> ', $m.probeName)", "$m.probeData")
    + '<reply partnerLink="client" operation="probe" variable="m"/></sequence>',
    "probe",
)
REFUSAL = '<reply partnerLink="client" operation="throwFault" variable="error" faultName="f:{}"/>'
FAULT = process(
    '<sequence><receive partnerLink="client" operation="throwFault" variable="asked" createInstance="yes"/>'
    + copy("'FA-1'", "$error.errorID")
    + copy("$asked.faultData", "$error.errorText")
    + f"<if><condition>$asked.faultIndicator1 = 'yes'</condition>{REFUSAL.format('FaultMessage1')}"
    + f"<elseif><condition>$asked.faultIndicator2 = 'yes'</condition>{REFUSAL.format('FaultMessage2')}</elseif>"
    + f"<else>{REFUSAL.format('UnKnownFault')}</else></if></sequence>",
    "fault",
    '<variable name="asked" messageType="f:faultMessage"/><variable name="error" messageType="f:errorMessage"/>',
    'xmlns:f="http://ode/bpel/unit-test/FaultService.wsdl"',
)


class Corpus(CommandTest):
    def partners(self, text):
        for partner in re.split("[+;]", text) if text != "-" else []:
            if partner in ("probe", "fault"):
                yield self.write(f"{partner}.bpel", PROBE if partner == "probe" else FAULT)
            elif partner.endswith(".bpel"):
                yield str(CORPUS / partner)
            else:
                yield "--partner=" + re.sub(r"\.(\w+)=(.*)", r"=<message><\1>\2</\1></message>", partner)

    def assert_reply(self, row, reply):
        if row["kind"] == "fault":
            self.assertEqual(reply, {"fault": row["expected"]})
        elif row["kind"] == "regex":
            self.assertRegex(reply["message"], re.compile(f"^{row['expected']}$", re.DOTALL))
        elif row["kind"] == "xpath":
            path, value = re.findall(r"/message/(.*)/text\(\) ?= ?'(.*)'", row["expected"])[0]
            found = ElementTree.fromstring(reply["message"]).findtext(path, namespaces={"t": "uri:testing"})
            self.assertEqual(found, value.removesuffix(".0"))

    def test_every_row_holds_in_every_interleaving(self):
        with open(CORPUS / "expected.tsv", encoding="utf-8") as table:
            rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
        self.assertGreaterEqual(len(rows), 62)
        for (file, case), group in itertools.groupby(rows, lambda row: (row["file"], row["case"])):
            steps = list(group)
            words = [str(CORPUS / file), *self.partners(steps[0]["partners"])]
            words += [f"--send={row['operation']}={row['input']}" for row in steps]
            words += [f"--wsdl={CORPUS / steps[0]['wsdl']}"] if steps[0]["wsdl"] != "-" else []
            with self.subTest(file=file, case=case):
                outcomes = self.judge("simulate", "--all", *words).json["outcomes"]
                self.assertTrue(outcomes)
                for replies in outcomes:
                    for row, reply in zip(steps, replies):
                        self.assert_reply(row, reply)

    def test_every_process_loads(self):
        files = sorted(CORPUS.rglob("*.bpel"))
        self.assertGreaterEqual(len(files), 40)
        for file in files:
            with self.subTest(file.name):
                wsdl = [
                    found
                    for found in (file.with_name("test.wsdl"), CORPUS / "ode/1.1/test.wsdl")
                    if found.exists()
                ]
                named = (
                    "1.1" in file.parts
                    and not file.with_suffix(".wsdl").exists()
                    and "loan" not in file.parts
                )
                run = self.trawl(
                    "check", str(file), "--max-states", "20000", *[f"--wsdl={wsdl[0]}"] * named, code=None
                )
                self.assertIn(run.code, (0, 10, 11), run.err)

    def test_open_messages_without_a_schema_have_what_is_read_of_them(self):
        for name in ("oasis/OrderingServiceProcess", "ode/1.1/loan/loanApprovalProcess"):
            self.trawl("check", str(CORPUS / f"{name}.bpel"))
        shipping = [
            str(CORPUS / "oasis/shippingService.bpel"),
            "--domain=itemsCount=1,2",
            "--domain=shipOrderID=7",
        ]
        # Its loop runs up to any total, which no search can cover.
        self.assertIn("itemsTotal", self.trawl("check", *shipping, code=11).out)
        self.trawl("check", *shipping, "--domain=itemsTotal=0,1,5")

    def test_ping_with_pong_has_no_deadlock(self):
        self.trawl(
            "check",
            *(str(CORPUS / "ode/2.0/PingPong" / name) for name in ("ping/Ping.bpel", "pong/Pong.bpel")),
        )

    def test_the_purchase_order_always_replies_and_has_82_orders(self):
        words = [str(CORPUS / "oasis/purchaseOrderProcess.bpel"), "--no-faults"]
        self.trawl("check", *words, "--safety", "--ltl", "<> sent(sendPurchaseOrder)")
        edges: dict[str, list[tuple[tuple[str, ...], str]]] = {}
        graph = self.trawl("export", *words, "--to", "aut").out.split("\n", 1)[1]
        for source, label, target in re.findall(r'\((\d+), ?"?(.*?)"?, ?(\d+)\)', graph):
            # The request of a two-way exchange does not complete it.
            completes = re.search(r"[!?]", label) and not label.endswith(
                ("!requestShipping", "PurchaseOrder")
            )
            edges.setdefault(source, []).append(((label,) if completes else (), target))
        known = {}

        def orders(state):
            if state not in known:
                known[state] = {
                    seen + rest for seen, target in edges.get(state, []) for rest in orders(target)
                } or {()}
            return known[state]

        self.assertEqual({len(order) for order in orders("0")}, {7})
        self.assertEqual(len(orders("0")), 82)


if __name__ == "__main__":
    unittest.main()
