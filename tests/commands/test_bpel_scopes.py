"""BPEL: handlers, parallel loops, isolation and exchanges, in every interleaving, from WS-BPEL 2.0."""

import random
import unittest

from processes import copy, note
from services import REPLY, START, THROW, ServiceTest, answering, correlated, executable, order, when


def scope(body, handlers="", attributes=""):
    return f"<scope {attributes}>{handlers}<sequence>{body}</sequence></scope>"


def catching(body, name=""):
    start, end = (f'catch faultName="{name}"', "catch") if name else ("catchAll", "catchAll")
    return f"<faultHandlers><{start}><sequence>{body}</sequence></{end}></faultHandlers>"


def handler(kind, body):
    return f"<{kind}Handler><sequence>{body}</sequence></{kind}Handler>"


def events(*handlers):
    return f"<eventHandlers>{''.join(handlers)}</eventHandlers>"


def alarm(times, body):
    return f"<onAlarm>{times}{scope(body)}</onAlarm>"


def event(body, operation="tell", declarations=""):
    return f'<onEvent partnerLink="client" operation="{operation}" variable="e" messageType="t:Order">{scope(body, declarations)}</onEvent>'


def after(seconds):
    return f"<for>'PT{seconds}S'</for>"


def wait(seconds):
    return f"<wait>{after(seconds)}</wait>"


def each(body, last=2, parallel="yes", branches="", handlers="", only=""):
    completion = (
        f"<completionCondition><branches {only}>{branches}</branches></completionCondition>"
        if branches
        else ""
    )
    return (
        f'<forEach counterName="i" parallel="{parallel}"><startCounterValue>1</startCounterValue>'
        f"<finalCounterValue>{last}</finalCounterValue>{completion}{scope(body, handlers)}</forEach>"
    )


def cut_short(victim):
    """A fault comes after one second."""
    return scope(f"<flow>{victim}<sequence>{wait(1)}{THROW}</sequence></flow>", catching(note("c")))


def link_end(kind):
    return f'<{kind}s><{kind} linkName="l"/></{kind}s>'


def linked(body):
    return f'<flow suppressJoinFailure="yes"><links><link name="l"/></links>{body}</flow>'


COUNT = copy("concat($log, $i)", "$log")
SUCCESSES = 'successfulBranchesOnly="yes"'
ISOLATED = 'isolated="yes"'
EVERY_SECOND = "<repeatEvery>'PT1S'</repeatEvery>"
EXCHANGE = '<messageExchanges><messageExchange name="x"/></messageExchanges>'
TAKE = '<receive partnerLink="client" operation="ask" variable="in" messageExchange="x"/>'
GIVE = copy("'r'", "$out.text") + '<reply partnerLink="client" operation="ask" variable="out" {}/>'
SHOW = copy("concat($log, $e.p/a)", "$log")
EARLY = "<until>'2011-03-23T15:40:29+01:00'</until>"
# Each body, and the logs or faults that it can reply with.
BEHAVIOURS = {
    "the shorter wait ends first": (
        f"<flow><sequence>{wait(61)}{note('b')}</sequence><sequence><wait><for>'PT1M'</for></wait>{note('a')}</sequence></flow>",
        {"ab"},
    ),
    "an alarm in time": (scope(wait(5) + note("b"), events(alarm(after(2), note("a")))), {"ab"}),
    "an alarm too late": (scope(wait(2) + note("b"), events(alarm(after(5), note("a")))), {"b"}),
    "a deadline that has passed": (scope(wait(1) + note("b"), events(alarm(EARLY, note("a")))), {"ab"}),
    "a deadline to come": (
        scope(
            wait(3599) + note("b") + wait(2) + note("c"),
            events(alarm("<until>'2026-01-01T02:00:00+01:00'</until>", note("a"))),
        ),
        {"bac"},
    ),
    "a repeated alarm": (scope(wait(3.5), events(alarm(EVERY_SECOND, note("a")))), {"aaa"}),
    "repeated after a delay": (scope(wait(3.5), events(alarm(after(2) + EVERY_SECOND, note("a")))), {"aa"}),
    "runs of an alarm overlap": (
        scope(wait(2.2), events(alarm(EVERY_SECOND, note("(") + wait(5) + note(")")))),
        {"(())"},
    ),
    "a scope waits for its handlers": (
        scope(wait(2), events(alarm(after(1), wait(9) + note("a")))) + note("b"),
        {"ab"},
    ),
    "a fault in an event handler": (
        scope(wait(2) + note("b"), catching(note("c")) + events(alarm(after(1), THROW))),
        {"c"},
    ),
    "parallel branches": (each(COUNT, 3), {"123", "132", "213", "231", "312", "321"}),
    "as many as a message says": (each(COUNT, "$in.p/b"), {"12", "21"}),
    "no branch": (each(COUNT, 0) + note("e"), {"e"}),
    "each branch has its own counter": (each(copy("$i * 2", "$i") + COUNT), {"24", "42"}),
    "enough branches, in turn": (each(COUNT, 5, "no", "2"), {"12"}),
    "enough branches, and the rest is ended": (
        each(
            "<wait><for>concat('PT', $i, 'S')</for></wait>" + COUNT,
            3,
            "yes",
            "2",
            handler("termination", note("t")),
        ),
        {"12t"},
    ),
    "a branch with a fault counts": (each(when("$i = 1") + COUNT, 5, "no", "2", catching("<empty/>")), {"2"}),
    "only successes count": (
        each(when("$i = 1") + COUNT, 5, "no", "2", catching("<empty/>"), SUCCESSES),
        {"23"},
    ),
    "too few successes": (
        each(THROW, 2, "yes", "1", catching("<empty/>"), SUCCESSES),
        {"completionConditionFailure"},
    ),
    "too few branches": (each(COUNT, 2, "no", "3"), {"invalidBranchCondition"}),
    "no count": (each(COUNT, "0 - $in.p/a"), {"invalidExpressionValue"}),
    "branches are compensated": (
        scope(each("<empty/>", handlers=handler("compensation", COUNT)) + THROW, catching("<compensate/>")),
        {"12", "21"},
    ),
    "termination before the catch": (cut_short(scope(wait(9), handler("termination", note("t")))), {"tc"}),
    "termination from the inside": (
        cut_short(
            scope(scope(wait(9), handler("termination", note("i"))), handler("termination", note("o")))
        ),
        {"ioc"},
    ),
    "termination instead of compensation": (
        cut_short(
            scope(
                scope("<empty/>", handler("compensation", note("u"))) + wait(9),
                handler("termination", note("t")),
            )
        ),
        {"tc"},
    ),
    "termination that compensates": (
        cut_short(
            scope(
                scope("<empty/>", handler("compensation", note("u"))) + wait(9),
                handler("termination", "<compensate/>"),
            )
        ),
        {"uc"},
    ),
    "a fault in termination goes nowhere": (
        cut_short(
            scope(wait(9), handler("termination", note("t") + '<throw faultName="t:other"/>' + note("x")))
        ),
        {"tc"},
    ),
    "a scope that completed is not terminated": (
        cut_short(scope("<empty/>", handler("termination", note("t")))),
        {"c"},
    ),
    "a fault handler may finish": (
        cut_short(scope(THROW, catching(wait(9) + note("h")) + handler("termination", note("t")))),
        {"hc"},
    ),
    "a link from a termination handler": (
        linked(
            cut_short(scope(wait(9), handler("termination", note("t", link_end("source")))))
            + note("z", link_end("target"))
        ),
        {"tcz", "tzc"},
    ),
    "a link from a handler that does not run": (
        linked(
            scope(note("a"), handler("termination", note("t", link_end("source"))))
            + note("z", link_end("target"))
        ),
        {"a"},
    ),
    "scopes interleave": (f"<flow>{scope(note('a') * 2)}{scope(note('b'))}</flow>", {"aab", "aba", "baa"}),
    "isolated scopes do not": (
        f"<flow>{scope(note('a') * 2, '', ISOLATED)}{scope(note('b'), '', ISOLATED)}</flow>",
        {"aab", "baa"},
    ),
    "isolated branches": (each(COUNT * 2).replace("<scope ", f"<scope {ISOLATED}"), {"1122", "2211"}),
    "a link waits for its isolated scope": (
        linked(
            scope(note("a", link_end("source")) + note("b"), "", ISOLATED) + note("z", link_end("target"))
        ),
        {"abz"},
    ),
    "a link orders isolated scopes": (
        linked(
            scope(note("y") + note("z", link_end("target")), "", ISOLATED)
            + scope(note("a", link_end("source")), "", ISOLATED)
        ),
        {"ayz"},
    ),
    "a first value that fails": (
        scope(
            scope(
                "<empty/>",
                '<variables><variable name="v" type="xs:int"><from>$out.text</from></variable></variables>'
                + catching(note("x")),
            ),
            catching(note("c"), "b:scopeInitializationFailure"),
        ),
        {"c"},
    ),
    "a name in another namespace is another fault": (scope(THROW, catching(note("c"), "bad")), {"bad"}),
    "exit on a standard fault": (
        scope(scope(copy("$out.text", "$log"), "", 'exitOnStandardFault="yes"'), catching(note("c"))),
        {"uninitializedVariable"},
    ),
}


class Scopes(ServiceTest):
    def test_behaviours(self):
        for name, (body, expected) in BEHAVIOURS.items():
            with self.subTest(name):
                self.assertEqual(self.outcomes(executable(answering(body))), expected)

    def test_each_event_has_its_own_variable_and_reply(self):
        body = (
            wait(1)
            + copy("$e.p/a", "$own.text")
            + '<reply partnerLink="client" operation="ask" variable="own"/>'
        )
        own = '<variables><variable name="own" messageType="t:Text"/></variables>'
        text = executable(answering(scope(wait(0.5), events(event(body, "ask", own))) + note("z")))
        self.assertEqual(self.outcomes(text, order(), order("ask", 7), order("ask", 8)), {"z 7 8"})

    def test_handlers_of_the_process_begin_after_its_first_message(self):
        handlers = events(
            event(SHOW, "go").replace("<scope", correlated("c") + "<scope"),
            alarm("<for>concat('PT', $in.p/b, 'S')</for>", note("t")),
        )
        handlers = handlers.replace(SHOW, SHOW + REPLY)
        text = executable(answering(wait(5), correlated("c", initiate="yes")), head=handlers)
        self.assertEqual(self.outcomes(text, order(a=4), order(a=4)), {"4t 4"})

    def test_the_parts_of_an_event(self):
        parts = '<fromParts><fromPart part="y" toVariable="v"/></fromParts>'
        reply = '<reply partnerLink="client" operation="swap"><toParts><toPart part="x" fromVariable="v"/><toPart part="y" fromVariable="v"/></toParts></reply>'
        handlers = events(f'<onEvent partnerLink="client" operation="swap">{parts}{scope(reply)}</onEvent>')
        text = executable(answering(scope(wait(1), handlers) + note("z")))
        self.assertEqual(
            self.outcomes(text, order(), "--send=swap=<message><x>1</x><y>2</y></message>"), {"z 22"}
        )

    def test_a_request_is_due_by_the_end_of_its_exchange(self):
        asked = [order(), order("ask")]
        forgets = scope(scope(TAKE, EXCHANGE), catching(note("c"), "b:missingReply"))
        self.assertEqual(self.outcomes(executable(answering(forgets)), *asked), {"c missingReply"})
        late = scope(TAKE, EXCHANGE + catching(GIVE.format('messageExchange="x"'), "b:missingReply")) + note(
            "z"
        )
        self.assertEqual(self.outcomes(executable(answering(late)), *asked), {"z r"})
        other = scope(TAKE + GIVE.format("") + GIVE.format('messageExchange="x"'), EXCHANGE)
        self.assertEqual(
            self.outcomes(executable(answering(other)), *asked), {"missingRequest missingRequest"}
        )


def random_activity(draw, depth, may_undo=True):
    """It takes no message, so it always ends. A handler's outermost scope may not have a compensation handler."""
    if depth == 0:
        return draw.choice(["<empty/>", copy("'x'", "$log"), wait(1), THROW])

    def inner(undoes=may_undo):
        return random_activity(draw, draw.randrange(depth), undoes)

    def recovery():
        return inner(False) + draw.choice(["", "<compensate/>"])

    handlers = "".join(
        make()
        for make in (
            lambda: catching(recovery()),
            lambda: handler("termination", recovery()),
            lambda: handler("compensation", recovery()) if may_undo else "",
            lambda: events(alarm(after(1), inner(True))),
        )
        if draw.random() < 0.4
    )
    kind = draw.randrange(5)
    if kind == 0:
        return f"<flow>{inner()}{inner()}</flow>"
    if kind == 1:
        return each(inner(True), 2, draw.choice(["yes", "no"]), draw.choice(["", "1", "2"]), handlers)
    body = inner(True) + inner(True)
    return scope(body, handlers, ISOLATED if kind == 2 and ISOLATED not in body + handlers else "")


class Verdicts(ServiceTest):
    NUMBER = '<variable name="n" type="xs:int"><from>0</from></variable>'

    def test_three_runs_at_once_are_not_ruled_out_by_two(self):
        body = copy("$n + 1", "$n") + when("$n = 3") + copy("$n - 1", "$n")
        text = executable(answering(scope(wait(1), events(event(body)))), self.NUMBER)
        self.assertIn("<onEvent> at p.bpel:6", self.check(text, code=11).property("faults")["reason"])
        self.assertIn("--copies 2", self.check(text, "--copies=2").out)
        self.check(text, "--copies=3", code=10)

    def test_handlers_that_only_set_a_flag_are_decided(self):
        loop = f"<while><condition>$n = 0</condition>{wait(1)}</while>"
        text = executable(answering(scope(loop, events(event(copy("1", "$n"))))), self.NUMBER)
        self.assertEqual(self.check(text).json["unreached"], [])
        # Nothing makes the environment send the event.
        self.check(text, "--ltl", "<> done(p)", code=10)

    def test_events_do_not_starve_the_scope(self):
        self.check(executable(answering(scope(wait(1), events(event("<empty/>"))))), "--ltl", "<> done(p)")

    def test_the_values_of_an_event_are_split(self):
        self.check(executable(answering(scope(wait(1), events(event(when("$e.p/a * 3 = 123")))))), code=10)

    def test_more_branches_than_there_is_room_for(self):
        text = executable(answering(each("<empty/>", "$in.p/b")))
        self.assertIn("<forEach>", self.check(text, "--domain=b=17", code=11).property("faults")["reason"])
        self.check(text, "--domain=b=3")

    def test_random_nests_of_handlers_always_come_to_an_end(self):
        for seed in range(20):
            draw = random.Random(seed)
            body = f"<flow>{random_activity(draw, 3)}{random_activity(draw, 2)}</flow>"
            with self.subTest(seed):
                self.check(executable(answering(scope(scope(body), catching("<empty/>")))))

    def test_a_race_between_branches(self):
        own = '<variables><variable name="v" type="xs:int"/></variables>'
        racing = each(copy("$n", "$v") + copy("$v + 1", "$n"), handlers=own) + when("$n != 2")
        self.check(executable(answering(racing), self.NUMBER), code=10)
        self.check(executable(answering(racing.replace("<scope ", f"<scope {ISOLATED}")), self.NUMBER))

    def test_either_of_two_start_activities_creates_the_instance(self):
        join = correlated("c", initiate="join")
        both = f"<flow>{START.format(join)}{START.format(join).replace('go', 'tell')}</flow>"
        text = executable(f"<sequence>{both}{note('a')}{REPLY}</sequence>")
        self.assertEqual(self.outcomes(text, order("tell"), order()), {"a"})
        self.check(text)


if __name__ == "__main__":
    unittest.main()
