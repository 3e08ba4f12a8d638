"""BPEL: what each construct does in every interleaving, compositions, and files as people save them."""

import re
import unittest

from harness import CommandTest
from processes import copy, note, process, serving

GO = "go=<message><text>in</text></message>"
THROW = '<throw faultName="t:bad"/>'


def scope(body, catch="", undo="", name="s"):
    handlers = f"<faultHandlers>{catch}</faultHandlers>" if catch else ""
    undo = f"<compensationHandler>{undo}</compensationHandler>" if undo else ""
    return f'<scope name="{name}">{handlers}{undo}<sequence>{body}</sequence></scope>'


def catch_all(body):
    return f"<catchAll><sequence>{body}</sequence></catchAll>"


def source(condition="true()"):
    return f'<sources><source linkName="l"><transitionCondition>{condition}</transitionCondition></source></sources>'


def linked(body, attributes=""):
    return f'<flow {attributes}><links><link name="l"/></links>{body}</flow>'


TARGET = '<targets><target linkName="l"/></targets>'
TWO_STEPS = scope(note("a"), undo=note("A"), name="one") + scope(note("b"), undo=note("B"), name="two")
COUNTED = (
    '<forEach counterName="i" parallel="no"><startCounterValue>1</startCounterValue>'
    "<finalCounterValue>3</finalCounterValue>{}</forEach>"
)
# Each body, and the logs or faults that it can reply with.
BEHAVIOURS = {
    "flow": (f"<flow>{note('a')}<sequence>{note('b')}{note('c')}</sequence></flow>", {"abc", "bac", "bca"}),
    "link": (linked(note("b", TARGET) + note("a", source())), {"ab"}),
    "join failure": (linked(note("b", TARGET) + note("a", source("false()"))), {"joinFailure"}),
    "dead path": (
        linked(note("b", TARGET) + note("a", source("false()")), 'suppressJoinFailure="yes"'),
        {"a"},
    ),
    "link cut by a fault": (
        linked(
            scope(THROW + note("a", source()), catch_all(note("c"))) + note("b", TARGET),
            'suppressJoinFailure="yes"',
        ),
        {"c"},
    ),
    "links start anew in a loop": (
        COUNTED.format(scope(linked(note("b", TARGET) + note("a", source())))),
        {"ababab"},
    ),
    "fault stops a flow": (scope(f"<flow>{note('a')}{THROW}</flow>", catch_all(note("c"))), {"ac", "c"}),
    "catch by type before catchAll": (
        scope(
            '<throw faultName="t:bad" faultVariable="m"/>',
            catch_all(note("x"))
            + f'<catch faultVariable="f" faultMessageType="t:M">{copy("$f.text", "$log")}</catch>',
        ),
        {"in"},
    ),
    "rethrow": (scope(scope(THROW, catch_all(note("a") + "<rethrow/>")), catch_all(note("b"))), {"ab"}),
    "compensation runs backwards, once": (
        scope(TWO_STEPS + THROW, catch_all("<compensate/><compensate/>")),
        {"abBA"},
    ),
    "one scope": (scope(TWO_STEPS + THROW, catch_all('<compensateScope target="one"/>')), {"abA"}),
    "default handler": (scope(scope(TWO_STEPS + THROW), catch_all(note("c"))), {"abBAc"}),
    "nested default compensation": (scope(scope(TWO_STEPS) + THROW, catch_all("<compensate/>")), {"abBA"}),
    "a scope that is cut short": (
        scope(
            linked(
                scope(note("x", source()) + "<wait><for>'PT1S'</for></wait>")
                + f"<sequence>{TARGET}{THROW}</sequence>"
            ).replace("<sequence>", "<sequence>" + TWO_STEPS, 1),
            catch_all(note("c")),
        ),
        {"abxBAc"},
    ),
    "snapshots": (
        scope(
            COUNTED.format(scope("<empty/>", undo=copy("concat($log, $i)", "$log"))) + THROW,
            catch_all("<compensate/>"),
        ),
        {"321"},
    ),
    "fault in a compensation handler": (
        scope(
            scope(scope("<empty/>", undo=THROW) + '<throw faultName="t:first"/>', catch_all("<compensate/>")),
            f'<catch faultName="t:bad">{note("c")}</catch>',
        ),
        {"c"},
    ),
    "assign is all or nothing": (
        scope(
            "<assign><copy><from>'x'</from><to>$log</to></copy><copy><from>$m.text/none</from><to>$log</to></copy></assign>",
            f'<catch faultName="b:selectionFailure">{note("c")}</catch>',
        ),
        {"c"},
    ),
    "unset part": (copy("$m.unset", "$log"), {"uninitializedVariable"}),
    "repeatUntil": (
        f"<repeatUntil>{note('a')}<condition>string-length($log) = 2</condition></repeatUntil>",
        {"aa"},
    ),
    "opaque condition": (
        f'<if><condition opaque="yes"/>{note("a")}<else>{note("b")}</else></if>',
        {"a", "b"},
    ),
    "exit": ("<exit/>", {"missingReply"}),
    "uncaught": (THROW, {"bad"}),
    "text stays text": (copy("'&lt;a&gt; &amp; b'", "$log"), {"&lt;a&gt; &amp; b"}),
}


class ProcessTest(CommandTest):
    def outcomes(self, *words):
        return {
            replies[0].get("fault") or re.sub("</?(message|text)>", "", replies[0]["message"])
            for replies in self.judge("simulate", *words, "--send", GO, "--all").json["outcomes"]
        }


class Constructs(ProcessTest):
    def test_behaviours(self):
        for name, (body, expected) in BEHAVIOURS.items():
            with self.subTest(name):
                self.assertEqual(self.outcomes(self.write("p.bpel", process(serving(body)))), expected)

    def test_one_run_has_its_replies(self):
        run = self.judge(
            "simulate", self.write("p.bpel", process(serving(note("a")))), "--send", GO, "--send", GO
        )
        self.assertEqual(run.json["replies"], [{"message": "<message><text>a</text></message>"}] * 2)

    def test_correlation_sets_route_messages(self):
        self.write(
            "p.wsdl",
            '<definitions targetNamespace="urn:test" xmlns:t="urn:test">'
            '<propertyAlias propertyName="t:id" messageType="t:M" part="id"/></definitions>',
        )
        where = 'partnerLink="client" variable="m" operation='
        body = f"""<correlationSets><correlationSet name="c" properties="t:id"/></correlationSets><sequence>
          <receive {where}"go" createInstance="yes"><correlations><correlation set="c" initiate="yes"/></correlations></receive>
          <receive {where}"more"><correlations><correlation set="c"/></correlations></receive>
          <reply {where}"go"/></sequence>"""
        sends = [
            word
            for operation, key in (("go", 1), ("go", 2), ("more", 2), ("more", 1))
            for word in ("--send", f"{operation}=<message><id>{key}</id><text>{operation}</text></message>")
        ]
        run = self.judge("simulate", self.write("p.bpel", process(body)), "--bound", "2", "--all", *sends)
        answers = [{"message": f"<message><id>{key}</id><text>more</text></message>"} for key in (1, 2)]
        self.assertEqual(run.json["outcomes"], [answers + [None, None]])


class Checks(ProcessTest):
    def check(self, body, *words, code=10, **more):
        return self.judge("check", self.write("p.bpel", process(serving(body), **more)), *words, code=code)

    def test_open_inputs_reach_each_side_of_a_constant(self):
        body = (
            copy("$m.amount", "$log")
            + f"<if><condition>$log &gt; 41 and $log &lt; 43</condition>{THROW}</if>"
        )
        run = self.check(body)
        self.assertIn("the fault bad leaves p at p.bpel:6", run.property("faults")["message"])
        self.trawl("replay", "p.bpel", "result.json", code=10)
        run = self.check(body, "--domain", "amount=1,2", code=0)
        self.assertIn("amount of M takes the values 1, 2", run.out)
        self.assertEqual([found["text"] for found in run.json["unreached"]], ["throw"])

    def test_open_inputs_take_the_texts_of_a_literal(self):
        body = copy("<literal><a><b>key</b></a></literal>", "$log")
        self.check(body + f"<if><condition>$m.word = $log/b:b</condition>{THROW}</if>")

    def test_an_instance_that_fails_as_it_begins(self):
        run = self.check(
            "", declarations='<variable name="v" type="xsd:int"><from>$m.unset</from></variable>'
        )
        self.assertIn("uninitializedVariable", run.property("faults")["message"])

    def test_a_value_that_keeps_growing_leaves_the_verdict_open(self):
        body = copy("0", "$log") + f'<while><condition opaque="yes"/>{copy("$log + 1", "$log")}</while>'
        self.assertIn("--growth", self.check(body, code=11).out)

    def test_a_wrong_expression_is_a_fault_with_its_cause(self):
        message = self.check(copy("count('a')", "$log")).property("faults")["message"]
        self.assertRegex(message, "subLanguageExecutionFault .*wrong arguments")

    def test_each_branch_of_a_flow_is_treated_fairly(self):
        body = f"<flow><while><condition>true()</condition><empty name='Spin'/></while>{note('a')}</flow>"
        self.check(body, "--ltl", '<> p.log == "a" && [] <> at(p.Spin)', code=0)
        self.check(body, "--ltl", "<> done(p)")

    def test_a_message_that_nobody_reads(self):
        tell = '<invoke partnerLink="other" operation="go" inputVariable="m"/>'
        take = '<receive partnerLink="client" operation="go" variable="m"/>'
        self.write("q.bpel", process(take, "q"))
        self.write("p.bpel", process(serving(tell * 2, "start")))
        run = self.judge("check", "p.bpel", "q.bpel", code=10)
        self.assertEqual(
            run.verdicts(), {"faults": "holds", "deadlock": "holds", "errors": "holds", "unread": "violated"}
        )
        self.assertIn("a full queue blocked a sender", run.out)
        self.write("r.bpel", process(take, "r"))
        self.assertIn(
            "--wire p.other=q.client", self.trawl("check", "p.bpel", "q.bpel", "r.bpel", code=2).err
        )
        self.trawl("check", "p.bpel", "q.bpel", "r.bpel", "--wire", "p.other=r.client", code=10)

    def test_a_short_queue_hides_no_fault(self):
        tell = '<invoke partnerLink="other" operation="{}" inputVariable="m"/>'
        take = '<receive partnerLink="client" operation="{}" variable="m"/>'
        branch = (
            '<onMessage partnerLink="client" operation="{}" variable="m"><sequence>{}</sequence></onMessage>'
        )
        self.write("p.bpel", process(serving("".join(tell.format(one) for one in "aab"))))
        usual = branch.format("a", take.format("a") + take.format("b"))
        self.write("q.bpel", process(f"<pick>{usual}{branch.format('b', THROW)}</pick>", "q"))
        self.assertIn("--queue N", self.trawl("check", "p.bpel", "q.bpel", code=11).out)
        self.trawl("check", "p.bpel", "q.bpel", "--queue=1")
        self.trawl("check", "p.bpel", "q.bpel", "--queue=2", code=10)

    def test_the_citizen_and_an_agency(self):
        agency = self.example("sanitary/agency.bpel")
        formula = "[] (sent(oRequest) -> <> (received(oResponse) && <> done(citizen)))"
        citizen = self.example("sanitary/do_request.bpel")
        alone = self.judge("check", citizen, agency, "--safety", "--ltl", formula, "--threads", "1")
        spread = self.judge("check", citizen, agency, "--safety", "--ltl", formula, "--threads", "2", ranks=3)
        self.assertEqual(alone.counts(), spread.counts())
        self.trawl("check", citizen, agency, "--ltl", "<> sent(oInfo)", code=10)
        self.trawl("check", citizen, agency, "--invariant", "!citizen.result", code=10)
        for mutant in ("no_info_request", "no_response"):
            run = self.judge("check", self.example(f"sanitary/{mutant}.bpel"), agency, code=10)
            self.assertEqual(run.verdicts()["deadlock"], "violated")
        self.assertRegex(
            self.trawl("testgen", citizen, agency, "--criterion", "traces", "--count").out, r"\b2\b"
        )


class Files(ProcessTest):
    def test_encodings_and_prefixes_change_nothing(self):
        text = process(serving(note("é")))
        prefixed = re.sub(r"<(/?)", r"<\1b:", text).replace(' xmlns="', ' xmlns:unused="')
        for name, content in {
            "utf-16": ('<?xml version="1.0" encoding="UTF-16"?>' + text).encode("utf-16"),
            "latin-1": ('<?xml version="1.0" encoding="ISO-8859-1"?>' + text).encode("latin-1"),
            "windows": b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
            "prefixed": prefixed.encode(),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.outcomes(self.write("été 1/p.BPEL", content)), {"é"})

    def test_what_is_refused_is_named_with_its_line(self):
        entity = '<!DOCTYPE process [\n\n\n\n\n<!ENTITY e SYSTEM "secret.txt">]>' + process(note("&e;"))
        for text, words in [
            (process(body), words)
            for body, words in (
                ('<import location="gone.wsdl"/><empty/>', "gone.wsdl is missing"),
                ("<sequence></flow>", "mismatch"),
                ("<sequence><sleep/></sequence>", "<sleep> is not supported"),
                (copy("t:split($log)", "$log"), "t:split() is not supported"),
                (copy("1 +", "$log"), "XPath"),
                (copy("$lag", "$log"), "no variable 'lag'"),
                (linked(note("a", TARGET)), "has no source"),
                (linked(COUNTED.format(scope(note("a", TARGET)))), "no link 'l'"),
                ("<rethrow/>", "belongs in a handler"),
                ("<sequence>" * 300, "depth"),
            )
        ] + [(entity, "entity")]:
            with self.subTest(words):
                error = self.trawl("check", self.write("p.bpel", text), code=2).err
                self.assertRegex(error, f"^p.bpel:6: error: .*{re.escape(words)}")


if __name__ == "__main__":
    unittest.main()
