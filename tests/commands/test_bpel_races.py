"""BPEL: what one branch can do while another evaluates an expression or waits for a message."""

import unittest

from processes import copy, note
from services import ServiceTest, answering, executable, order

VARIABLES = (
    '<variable name="n" type="xs:int"><from>0</from></variable>'
    '<variable name="time" type="xs:string"><from>"PT1S"</from></variable>'
)


def process(body):
    return executable(answering(body), VARIABLES)


def linked(source, others=""):
    """The target needs the link, which is true if `n` is 1."""
    ends = (
        '<sources><source linkName="l"><transitionCondition>$n = 1</transitionCondition></source></sources>'
    )
    target = note("t", '<targets><target linkName="l"/></targets>')
    return f'<flow><links><link name="l"/></links>{source.replace(">", ">" + ends, 1)}{target}{others}</flow>'


class Races(ServiceTest):
    def test_a_transition_condition_sees_a_write_that_follows_its_source(self):
        sets = copy("1", "$n")
        for source in (sets, f"<sequence>{sets}</sequence>", f"<scope>{sets}</scope>"):
            with self.subTest(source):
                self.assertEqual(self.outcomes(process(linked(source))), {"t"})
                self.check(process(linked(source)))
                raced = process(linked(source, copy("2", "$n")))
                self.assertEqual(self.outcomes(raced), {"t", "joinFailure"})
                self.check(raced, code=10)

    def test_a_scope_that_has_completed_is_not_terminated(self):
        source = f'<scope><terminationHandler>{note("x")}</terminationHandler>{note("s")}</scope>'
        failing = f'<sequence>{copy("1", "$n")}<throw faultName="t:bad"/></sequence>'
        flow = linked(source, failing).replace("<flow>", '<flow suppressJoinFailure="yes">')
        body = f"<scope><faultHandlers><catchAll><empty/></catchAll></faultHandlers>{flow}</scope>"
        self.assertEqual(self.outcomes(process(body)), {"x", "s", "st"})

    def test_an_initial_value_is_read_before_or_after_a_concurrent_write(self):
        own = '<variables><variable name="own" type="xs:int"><from>$n</from></variable></variables>'
        body = f'<flow><scope>{own}{copy("$own", "$log")}</scope>{copy("1", "$n")}</flow>'
        self.assertEqual(self.outcomes(process(body)), {"0", "1"})

    def test_a_timer_is_set_before_or_after_a_concurrent_write(self):
        alarm = "<onAlarm><for>$time</for><scope><empty/></scope></onAlarm>"
        ping = '<onMessage partnerLink="client" operation="ping"><empty/></onMessage>'
        for timer in (
            "<wait><for>$time</for></wait>",
            f"<pick>{ping}{alarm}</pick>",
            f"<scope><eventHandlers>{alarm}</eventHandlers><wait><for>'PT2S'</for></wait></scope>",
        ):
            with self.subTest(timer):
                text = process(f'<flow>{timer}{copy("5", "$time")}</flow>')
                self.assertEqual(self.outcomes(text), {"", "invalidExpressionValue"})
                self.check(text, code=10)

    def test_receives_conflict_only_on_one_partner_link(self):
        receive = '<receive partnerLink="client" operation="tell" variable="in"/>'
        own = '<partnerLinks><partnerLink name="client" partnerLinkType="t:Link" myRole="server"/></partnerLinks>'
        for links, expected in ((own, ""), ("", "conflictingReceive")):
            with self.subTest(links):
                text = process("<flow>" + f"<scope>{links}{receive}</scope>" * 2 + "</flow>")
                self.assertEqual(self.outcomes(text, order(), order("tell"), order("tell")), {expected})

    def test_a_second_request_conflicts_with_one_that_is_open_in_its_exchange(self):
        ask = '<receive partnerLink="client" operation="ask" variable="in" messageExchange="x"/>'
        answer = '<reply partnerLink="client" operation="ask" variable="out" messageExchange="x"/>'
        exchange = '<messageExchanges><messageExchange name="x"/></messageExchanges>'
        loop = '<forEach counterName="i" parallel="no"><startCounterValue>1</startCounterValue><finalCounterValue>2</finalCounterValue><scope>{}</scope></forEach>'
        for body, expected in (
            (loop.format(ask) + answer, " ".join(["conflictingRequest"] * 3)),
            (loop.format(f"<sequence>{ask}{answer}</sequence>"), "z a a"),
        ):
            with self.subTest(body):
                steps = (
                    copy("'a'", "$out.text")
                    + f"<scope>{exchange}<sequence>{body}</sequence></scope>"
                    + note("z")
                )
                self.assertEqual(
                    self.outcomes(process(steps), order(), order("ask"), order("ask")), {expected}
                )


if __name__ == "__main__":
    unittest.main()
