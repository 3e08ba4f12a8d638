"""BPEL: each static rule of WS-BPEL 2.0 refuses a process that breaks it, by its number and line."""

import unittest

from processes import copy
from services import (
    IMPORT,
    REPLY,
    START,
    THROW,
    WSDL,
    XSD,
    ServiceTest,
    answering,
    correlated,
    definitions,
    executable,
    when,
)

EMPTY = "<empty/>"
VARIABLES = '<variable name="n" type="xs:int"/><variable name="pair" messageType="t:Pair"/>'


def scope(head, body=EMPTY, attributes=""):
    return f"<scope {attributes}>{head}{body}</scope>"


def group(kind, *members):
    return f"<{kind}s>" + "".join(f"<{kind} {one}/>" for one in members) + f"</{kind}s>"


def catches(*attributes, body=EMPTY):
    return (
        "<faultHandlers>" + "".join(f"<catch {one}>{body}</catch>" for one in attributes) + "</faultHandlers>"
    )


def catch_all(body):
    return f"<faultHandlers><catchAll>{body}</catchAll></faultHandlers>"


def assign(source, target, attributes=""):
    return f"<assign><copy {attributes}>{source}{target}</copy></assign>"


def messaging(kind, operation, attributes="", content=""):
    link = "other" if kind == "invoke" else "client"
    return f'<{kind} partnerLink="{link}" operation="{operation}" {attributes}>{content}</{kind}>'


def event(attributes='variable="e" messageType="t:Order"', content="", head="", operation="tell"):
    return scope(
        f"<eventHandlers>{messaging('onEvent', operation, attributes, content + scope(head))}</eventHandlers>"
    )


def ends(kind, *names):
    return group(kind, *(f'linkName="{name}"' for name in names))


def source(*names):
    return f"<empty>{ends('source', *names)}</empty>"


def target(*names, join=""):
    return f"<empty>{ends('target', *names)}</empty>".replace(
        "<targets>", "<targets>" + (join and f"<joinCondition>{join}</joinCondition>")
    )


def flow(body, *names):
    return f"<flow>{group('link', *(f'name={name!r}' for name in names or 'l'))}{body}</flow>"


def transform(arguments):
    return copy(f"b:doXslTransform({arguments})", "$log")


LINK = 'name="l" partnerLinkType="t:Link"'
TO_PARTS = group("toPart", 'part="x" fromVariable="n"', 'part="y" fromVariable="n"')
FROM_PARTS = group("fromPart", 'part="x" toVariable="n"')
UNDO = f"<compensationHandler>{EMPTY}</compensationHandler>"
ASK, ANSWER = messaging("receive", "ask", 'variable="in"'), messaging("reply", "ask", 'variable="out"')
NAMED = 'variable="in" messageExchange="x"'
EXCHANGE = group("messageExchange", 'name="x"')
PAIRS = (
    ASK + messaging("receive", "ask", NAMED) + messaging("reply", "ask", NAMED.replace("in", "out")) + ANSWER
)
COUNTED = '<forEach counterName="i" parallel="no"><startCounterValue>1</startCounterValue><finalCounterValue>2</finalCounterValue>{}</forEach>'

# What stands between the first request and its reply, on line 6.
BODIES = [
    (3, scope(catches('faultName="b:selectionFailure"'), attributes='exitOnStandardFault="yes"')),
    (4, assign('<from expressionLanguage="urn:java">1</from>', '<to variable="n"/>')),
    (5, messaging("receive", "tell", 'variable="in" portType="t:Second"')),
    (6, "<rethrow/>"),
    (6, scope("<compensationHandler><rethrow/></compensationHandler>")),
    (7, '<compensateScope target="s"/>'),
    (8, "<compensate/>"),
    (10, scope(group("variable", 'name="v" messageType="t:Unknown"'))),
    (10, scope(group("variable", 'name="v" element="b:order"'))),
    (10, scope(group("variable", 'name="v" type="xs:text"'))),
    (10, scope(group("partnerLink", f'{LINK} myRole="nobody"'))),
    (16, scope(group("partnerLink", LINK))),
    (17, scope(group("partnerLink", f'{LINK} myRole="server" initializePartnerRole="no"'))),
    (18, scope(group("partnerLink", *[f'{LINK} myRole="server"'] * 2))),
    (21, copy("b:getVariableProperty('pair', 't:id')", "$n")),
    (
        21,
        scope(
            group("variable", 'name="v" element="t:order"'), copy("b:getVariableProperty('v', 't:id')", "$n")
        ),
    ),
    (23, scope(group("variable", *['name="v" type="xs:int"'] * 2))),
    (24, scope(group("variable", 'name="v.w" type="xs:int"'))),
    (25, scope(group("variable", 'name="v"'))),
    (25, scope(group("variable", 'name="v" type="xs:int" element="t:why"'))),
    (27, when("/order/a = 1")),
    (27, copy("count(a)", "$n")),
    (28, flow(source("l") + target("l", join="b:getVariableProperty('in', 't:id')"))),
    (30, copy("b:getVariableProperty($log, 't:id')", "$n")),
    (31, copy("b:getVariableProperty('in', 'no name')", "$n")),
    (32, assign('<from variable="n">1</from>', '<to variable="n"/>')),
    (32, assign('<from variable="in" part="p" property="t:id"/>', '<to variable="n"/>')),
    (32, assign('<from partnerLink="other"/>', '<to variable="n"/>')),
    (32, assign("<from>1</from>", '<to part="p"/>')),
    (32, assign('<from variable="n" colour="red"/>', '<to variable="n"/>')),
    (32, assign('<from variable="n"><empty/></from>', '<to variable="n"/>')),
    (33, copy("1", "concat($n, $n)")),
    (34, assign('<from variable="n" part="p"/>', '<to variable="n"/>')),
    (35, assign('<from partnerLink="other" endpointReference="myRole"/>', '<to partnerLink="other"/>')),
    (36, assign('<from partnerLink="client" endpointReference="partnerRole"/>', '<to partnerLink="other"/>')),
    (37, assign('<from partnerLink="other" endpointReference="partnerRole"/>', '<to partnerLink="client"/>')),
    (38, copy("<literal><a/><b/></literal>", "$n")),
    (39, transform("$log, $in.p")),
    (40, transform("'s.xsl', $in.p, 'k'")),
    (41, transform("'s.xsl', $in.p, $log, 1")),
    (42, assign("<from>1 + 1</from>", "<to>$in.p</to>", 'keepSrcElementName="yes"')),
    (43, assign('<from variable="in"/>', '<to variable="pair"/>')),
    (43, assign('<from variable="in"/>', '<to variable="n"/>')),
    (44, scope(group("correlationSet", *['name="s" properties="t:id"'] * 2))),
    (45, scope(group("correlationSet", 'name="s" properties="t:whole"'))),
    (46, messaging("invoke", "ask", 'inputVariable="in" outputVariable="out"', correlated("c"))),
    (
        46,
        messaging("invoke", "tell", 'inputVariable="in"', group("correlation", 'set="c" pattern="request"')),
    ),
    (47, messaging("invoke", "tell")),
    (47, messaging("invoke", "ask", 'inputVariable="in"')),
    (47, messaging("invoke", "tell", 'inputVariable="in" outputVariable="out"')),
    (47, messaging("invoke", "ping", "", TO_PARTS)),
    (47, messaging("receive", "tell")),
    (48, messaging("invoke", "tell", 'inputVariable="pair"')),
    (48, messaging("invoke", "ask", 'inputVariable="in" outputVariable="log"')),
    (50, messaging("reply", "swap", "", group("toPart", 'part="x" fromVariable="n"'))),
    (51, messaging("invoke", "swap", 'inputVariable="pair" outputVariable="pair"', TO_PARTS)),
    (52, messaging("invoke", "swap", 'inputVariable="pair" outputVariable="pair"', FROM_PARTS)),
    (53, messaging("receive", "tell", "", FROM_PARTS)),
    (54, messaging("invoke", "tell", "", TO_PARTS)),
    (55, messaging("receive", "swap", 'variable="pair"', FROM_PARTS)),
    (56, messaging("receive", "tell", 'variable="in" createInstance="yes"')),
    (58, messaging("receive", "tell", 'variable="pair"')),
    (58, messaging("reply", "tell", 'variable="in"')),
    (58, messaging("reply", "go", 'variable="out" faultName="t:no"')),
    (59, messaging("reply", "swap", 'variable="pair"', TO_PARTS)),
    (60, ASK * 2 + ANSWER * 2),
    (60, ASK + ANSWER + ASK * 2 + ANSWER * 2),
    (60, scope(group("messageExchange", 'name="x"'), f"<sequence>{PAIRS}</sequence>")),
    (61, messaging("reply", "go", 'variable="out" messageExchange="x"')),
    (
        61,
        scope(group("messageExchange", 'name="x"'), messaging("receive", "ask", NAMED))
        + scope(group("messageExchange", 'name="x"'), messaging("reply", "ask", NAMED.replace("in", "out"))),
    ),
    (61, scope(EXCHANGE, f"<sequence>{messaging('receive', 'ask', NAMED)}{ANSWER}</sequence>")),
    (
        61,
        scope(EXCHANGE, f"<sequence>{ASK}{messaging('reply', 'ask', NAMED.replace('in', 'out'))}</sequence>"),
    ),
    (
        61,
        event(
            'variable="e" messageType="t:Order" messageExchange="x"', head=EXCHANGE, operation="ask"
        ).replace(EMPTY, ANSWER, 1),
    ),
    (63, "<pick>" + messaging("onMessage", "swap", 'variable="pair"', FROM_PARTS + EMPTY) + "</pick>"),
    (64, flow(source("l") + target("l"), "l", "l")),
    (65, source("l")),
    (66, flow(source("l"))),
    (66, flow(source("l") * 2 + target("l"))),
    (67, flow(source("l", "m") + target("l", "m"), "l", "m")),
    (68, flow(source("l", "l") + target("l"))),
    (69, flow(source("l") + target("l", "l"))),
    (70, flow(source("l") + COUNTED.format(scope("", target("l"))))),
    (70, flow(target("l") + scope(f"<compensationHandler>{source('l')}</compensationHandler>"))),
    (71, flow(source("l") + scope(catch_all(target("l"))))),
    (71, flow(scope(f"<terminationHandler>{source('l')}</terminationHandler>", target("l")))),
    (72, flow(f"<sequence>{target('l')}{source('l')}</sequence>")),
    (72, flow(f"<sequence>{ends('source', 'l')}{target('l')}</sequence>")),
    (73, flow(source("l") + source("m") + target("m") + target("l", join="$l and $m"), "l", "m")),
    (76, COUNTED.format(scope(group("variable", 'name="i" type="xs:int"')))),
    (77, scope(catch_all('<compensateScope target="s"/>'), scope("", scope(UNDO, attributes='name="s"')))),
    (78, scope(catch_all('<compensateScope target="s"/>'), '<empty name="s"/>')),
    (79, scope(catch_all(scope(UNDO)))),
    (80, scope("<faultHandlers/>")),
    (81, scope(catches('faultVariable="n"'))),
    (81, scope(catches('faultElement="t:why"'))),
    (
        82,
        flow(
            scope("", f"<sequence>{source('l')}{target('m')}</sequence>")
            + scope("", f"<sequence>{target('l')}{source('m')}</sequence>"),
            "l",
            "m",
        ),
    ),
    (83, scope("<eventHandlers/>")),
    (84, event(head=group("partnerLink", 'name="client" partnerLinkType="t:Link" partnerRole="server"'))),
    (85, event(content=FROM_PARTS, operation="swap")),
    (86, event(head=group("variable", 'name="e" type="xs:int"'))),
    (87, event('variable="e" element="t:why"')),
    (88, event(content=correlated("none"))),
    (89, event('variable="e" messageType="t:Order" messageExchange="x"')),
    (90, event('variable="e"')),
    (91, scope("", scope("", attributes='isolated="yes"'), 'isolated="yes"')),
    (92, scope("", attributes='name="s"') * 2),
    (93, scope(catches(*['faultName="t:bad"'] * 2))),
    (95, event() + copy("$e.p/a", "$n")),
]
KNOWN = '<portType name="Second"/><vp:property name="whole" element="t:order"/>'
ALIAS = '<vp:propertyAlias propertyName="t:id" {}</vp:propertyAlias>'
# What the WSDL file has on line 21.
DEFINITIONS = [
    (1, '<portType name="P"><operation name="o"><output message="t:Text"/></operation></portType>'),
    (
        2,
        '<portType name="P">'
        + '<operation name="o"><input message="t:Text"/></operation>' * 2
        + "</portType>",
    ),
    (14, '<message name="Text"><part name="other" type="xs:int"/></message>'),
    (19, '<vp:property name="q"/>'),
    (20, ALIAS.format('messageType="t:Pair">')),
    (22, ALIAS.format('messageType="t:Order" part="p">')),
    (29, ALIAS.format('element="t:order"><vp:query>$in.p</vp:query>')),
]
VALID = executable(answering(EMPTY), VARIABLES)


def starts(first, second):
    return executable(
        f"<sequence><flow>{START.format(first)}{START.format(second).replace('go', 'tell')}</flow>{REPLY}</sequence>"
    )


# Whole processes, with the line.
PROCESSES = [
    (9, 2, VALID.replace(IMPORT, group("extension", 'namespace="urn:x" mustUnderstand="yes"') + IMPORT)),
    (11, 2, VALID.replace('namespace="urn:t"', 'namespace="urn:u"')),
    (12, 2, VALID.replace('<import namespace="urn:t"', "<import")),
    (13, 2, VALID.replace(f'importType="{WSDL}"', f'importType="{XSD}"')),
    (15, 1, VALID.replace('createInstance="yes"', "")),
    (
        26,
        4,
        executable(answering(EMPTY), '<variable name="v" type="xs:int"><from>t:random()</from></variable>'),
    ),
    (56, 6, executable(f"<sequence>{copy('1', '$log')}{answering(EMPTY)}</sequence>")),
    (56, 6, executable(f"<flow>{EMPTY}{answering(EMPTY)}</flow>")),
    (57, 6, starts(correlated("c", initiate="join"), correlated("d", initiate="join"))),
    (57, 6, starts(correlated("c", initiate="join"), correlated("c", initiate="yes"))),
    (
        62,
        6,
        executable(
            '<pick createInstance="yes">'
            + messaging("onMessage", "ping", "", EMPTY)
            + f"<onAlarm><for>'PT1S'</for>{EMPTY}</onAlarm></pick>"
        ),
    ),
]


def counting(first, last, branches=""):
    completion = branches and f"<completionCondition><branches>{branches}</branches></completionCondition>"
    values = f"<startCounterValue>{first}</startCounterValue><finalCounterValue>{last}</finalCounterValue>"
    return f'<forEach counterName="i" parallel="no">{values}{completion}{scope("")}</forEach>'


def renaming(element, variable):
    return assign(
        f"<from><literal><t:{element}/></literal></from>",
        f'<to variable="{variable}"/>',
        'keepSrcElementName="yes"',
    )


REASONS = '<variable name="why" element="t:why"/><variable name="excuse" element="t:excuse"/>'
# The rules that the standard lets wait until the process runs, with the fault, and their borders without one.
FAULTS = [
    (74, counting("-1", "1"), "invalidExpressionValue"),
    (74, counting("1", "1.5"), "invalidExpressionValue"),
    (74, counting("''", "1"), "invalidExpressionValue"),
    (74, counting("1", "4294967296"), "invalidExpressionValue"),
    (74, counting("4294967295", "4294967295"), ""),
    (75, counting("0", "2", "4"), "invalidBranchCondition"),
    (75, counting("0", "2", "-1"), "invalidExpressionValue"),
    (75, counting("0", "2", "3"), ""),
    (94, renaming("order", "why"), "mismatchedAssignmentFailure"),
    (94, renaming("why", "excuse"), "mismatchedAssignmentFailure"),
    (94, renaming("excuse", "why"), ""),
]


def conditional(content):
    return f'<empty><sources><source linkName="l">{content}</source></sources></empty>'


SLIPS = [
    (scope(catches('faultname="t:bad"')), "<catch> has no attribute 'faultname'"),
    (scope("", attributes='isolate="yes"'), "<scope> has no attribute 'isolate'"),
    (when("true()", "<condition>false()</condition>" + EMPTY), "<if> takes only one <condition>"),
    (scope(UNDO * 2), "<scope> takes only one <compensationHandler>"),
    (
        flow(conditional("<condition>false()</condition>") + target("l")),
        "<condition> is not supported in <source>",
    ),
    (
        flow(source("l") + target("l", join="false()").replace("joinCondition", "joincondition")),
        "<joincondition> is not supported in <targets>",
    ),
    (
        messaging(
            "invoke",
            "ask",
            'inputVariable="in" outputVariable="out"',
            group("correlation", 'set="c" pattern="reply"'),
        ),
        '"reply" is no pattern',
    ),
]
# Near a rule, and allowed.
ALLOWED = [
    assign('<from variable="n"><query/></from>', '<to variable="n"/>', 'insertMissingToData="yes"'),
    scope(catches('faultName="b:joinFailure"'), attributes='exitOnStandardFault="yes"'),
    scope(group("variable", 'name="n" type="xs:string"')),
    when("$in.p[a = 1]"),
    messaging("invoke", "ping"),
    scope(group("variable", 'name="v" element="t:order"'), messaging("receive", "tell", 'variable="v"')),
    (ASK + ANSWER) * 2,
    scope(catch_all(ANSWER), f"<sequence>{ASK}{THROW}</sequence>") + ASK + ANSWER,
    ASK + flow(f"<sequence>{target('l')}{ASK}{ANSWER}</sequence><sequence>{ANSWER}{source('l')}</sequence>"),
    flow(scope(catch_all(source("l"))) + target("l")),
    flow(
        scope("", f"<sequence>{source('l')}{target('m')}</sequence>")
        + f"<sequence>{target('l')}{source('m')}</sequence>",
        "l",
        "m",
    ),
    scope("", scope("", attributes='name="s"'), 'name="s"'),
    scope(catch_all(scope(catch_all("<compensate/>"), scope(UNDO)))),
    scope(catches('faultName="t:bad"', 'faultName="t:bad" faultVariable="f" faultElement="t:why"')),
    event(content=correlated("own"), head=group("correlationSet", 'name="own" properties="t:id"')),
]


class Rules(ServiceTest):
    def refuses(self, text, rule, place):
        error = self.trawl("check", self.write("p.bpel", text), "--syntax-only", code=2).err
        self.assertRegex(error, f"^{place}: error: SA{rule:05}: ")

    def test_activities(self):
        self.write("w.wsdl", definitions(more=KNOWN))
        for rule, body in BODIES:
            with self.subTest(rule=rule, body=body):
                self.refuses(executable(answering(body), VARIABLES), rule, "p.bpel:6")

    def test_processes(self):
        for rule, line, text in PROCESSES:
            with self.subTest(rule):
                self.refuses(text, rule, f"p.bpel:{line}")

    def test_definitions(self):
        for rule, more in DEFINITIONS:
            with self.subTest(rule):
                self.write("w.wsdl", definitions(more=more))
                self.refuses(VALID, rule, "w.wsdl:22")
        self.write(
            "w.wsdl", definitions().replace('<input message="t:Nothing"/>', '<output message="t:Nothing"/>')
        )
        self.refuses(VALID, 1, "w.wsdl:17")

    def test_slips_of_typing_are_not_passed_over(self):
        for body, message in SLIPS:
            with self.subTest(body):
                self.assertIn(
                    f"p.bpel:6: error: {message}", self.check(executable(answering(body)), code=2).err
                )

    def test_an_empty_expression_is_a_fault_if_it_is_evaluated(self):
        for body in (
            when(" ", EMPTY),
            f"<while><condition/>{EMPTY}</while>",
            flow(conditional("<transitionCondition/>") + target("l")),
            flow(source("l") + target("l", join=" ")),
            counting("1", ""),
            "<wait><for/></wait>",
        ):
            with self.subTest(body):
                self.assertEqual(self.outcomes(executable(answering(body))), {"subLanguageExecutionFault"})
                self.assertIn("the expression is empty", self.check(executable(answering(body)), code=10).out)
                self.check(executable(answering(when("false()", body))))

    def test_what_is_allowed_loads(self):
        for body in ALLOWED:
            with self.subTest(body):
                self.trawl(
                    "check", self.write("p.bpel", executable(answering(body), VARIABLES)), "--syntax-only"
                )

    def test_a_link_from_a_handler_comes_after_the_start(self):
        starting = scope(catch_all(source("l")), f"<sequence>{START.format('')}{THROW}</sequence>")
        text = executable(flow(f"{starting}<sequence>{target('l')}{copy('5', '$log')}{REPLY}</sequence>"))
        self.assertEqual(self.outcomes(text), {"5"})

    def test_rules_that_wait_for_the_run(self):
        for rule, body, fault in FAULTS:
            with self.subTest(rule=rule, body=body):
                text = executable(answering(body), REASONS)
                self.assertEqual(self.outcomes(text), {fault})
                self.check(text, code=10 if fault else 0)

    def test_each_rule_has_a_case(self):
        tested = {case[0] for case in BODIES + DEFINITIONS + PROCESSES + FAULTS}
        self.assertEqual(tested, set(range(1, 96)) - {49})  # the standard skips that number


if __name__ == "__main__":
    unittest.main()
