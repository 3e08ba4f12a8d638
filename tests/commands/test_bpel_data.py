"""BPEL: expressions, copies and the standard faults, as WS-BPEL 2.0 and XPath 1.0 define them."""

import unittest

from processes import copy, note
from services import THROW, ServiceTest, answering, correlated, executable, order, when

VARIABLES = (
    '<variable name="n" type="xs:int"><from>2</from></variable><variable name="zero" type="xs:int"><from>0</from></variable>'
    '<variable name="why" messageType="t:Why"/><variable name="reason" element="t:why"/>'
    '<variable name="excuse" element="t:excuse"><from>"e"</from></variable>'
    '<variable name="pair" messageType="t:Pair"/><variable name="twin" messageType="t:Pair"/>'
)
# XPath 1.0, sections 3.4, 4.2 and 4.4, and WS-BPEL 2.0, 8.2.2.
VALUES = {
    "4111111111": "4111111111",
    "concat(1000000 * 1000000, '')": "1000000000000",
    "string-length(0.0000001)": "9",
    "1 div 3": "0.3333333333333333",
    "0.1 + 0.2": "0.30000000000000004",
    "1.14": "1.14",
    "'1.14' = 1.14": "true",
    "0 * -1": "0",
    "-1 div 0": "-Infinity",
    "number('1e3')": "NaN",
    "sum($in.p/*) - -2": "5",
    "$in.p/* = 2 and $in.p/* != 2 and not($in.p/none != 2)": "true",
    "$in.p/none = false()": "true",
    "string($in.p/*[$n])": "2",
    "boolean($zero) or boolean($log)": "false",
    "count($in.p//b | $in.p/a/..)": "2",
}


def caught(handlers, body):
    return f"<scope><faultHandlers>{handlers}<catchAll>{note('?')}</catchAll></faultHandlers>{body}</scope>"


def catch(letter, attributes):
    return f"<catch {attributes}>{note(letter)}</catch>"


def keeping_name(source, target):
    return f'<assign><copy keepSrcElementName="yes"><from>{source}</from><to>{target}</to></copy></assign>'


THROW_WHY = f'<sequence>{copy("7", "$why.p")}<throw faultName="t:bad" faultVariable="why"/></sequence>'
BY_ELEMENT, BY_MESSAGE = (
    'faultVariable="f" faultElement="t:why"',
    'faultVariable="f" faultMessageType="t:Why"',
)
BEHAVIOURS = {
    "the only part of a message": (
        caught(f"<catch {BY_ELEMENT}>{copy('$f', '$log')}</catch>", THROW_WHY),
        "7",
    ),
    "its own type first": (caught(catch("e", BY_ELEMENT) + catch("m", BY_MESSAGE), THROW_WHY), "m"),
    "name and part before name": (
        caught(catch("n", 'faultName="t:bad"') + catch("e", f'faultName="t:bad" {BY_ELEMENT}'), THROW_WHY),
        "e",
    ),
    "name before type": (caught(catch("m", BY_MESSAGE) + catch("n", 'faultName="t:bad"'), THROW_WHY), "n"),
    "a substitute": (
        caught(catch("e", BY_ELEMENT), '<throw faultName="t:bad" faultVariable="excuse"/>'),
        "e",
    ),
    "no data, so no variable": (caught(catch("e", f'faultName="t:bad" {BY_ELEMENT}'), THROW), "?"),
    "no duration": ("<wait><for>5</for></wait>", "invalidExpressionValue"),
    "no deadline": ("<wait><until>'PT1S'</until></wait>", "invalidExpressionValue"),
    "a deadline": ("<wait><until>'2011-03-23T15:40:29Z'</until></wait>" + note("w"), "w"),
    "an expression that fails": (
        caught(catch("s", 'faultName="b:subLanguageExecutionFault"'), when("count(1)")),
        "s",
    ),
    "a name from outside the group": (keeping_name("$in.p", "$reason"), "mismatchedAssignmentFailure"),
    "a name from the group": (
        keeping_name("$excuse", "$reason") + copy("local-name($reason)", "$log"),
        "excuse",
    ),
    "half a message": (
        copy("3", "$pair.x")
        + '<assign><copy><from variable="pair"/><to variable="twin"/></copy></assign>'
        + copy("$twin.x", "$log"),
        "3",
    ),
    "an attribute of another namespace": (
        '<assign><copy><from>5</from><to xmlns:x="urn:x" x:variable="n" variable="log"/></copy></assign>',
        "5",
    ),
}


def taking(sets):
    return f'<receive partnerLink="client" operation="tell" variable="in">{correlated(*sets)}</receive>'


class Data(ServiceTest):
    def test_values_of_expressions(self):
        for expression, value in VALUES.items():
            with self.subTest(expression):
                self.assertEqual(
                    self.outcomes(executable(answering(copy(expression, "$log")), VARIABLES)), {value}
                )

    def test_behaviours(self):
        for name, (body, expected) in BEHAVIOURS.items():
            with self.subTest(name):
                self.assertEqual(self.outcomes(executable(answering(body), VARIABLES)), {expected})

    def test_two_receives_for_one_operation(self):
        start = correlated("c", "d", initiate="yes")
        for second, fault in (("c", "conflictingReceive"), ("d", "ambiguousReceive")):
            text = executable(answering(f"<flow>{taking('c')}{taking(second)}</flow>", start))
            self.assertEqual(self.outcomes(text, order(), order("tell")), {fault})
            self.assertIn(fault, self.check(text, code=10).property("faults")["message"])
        self.check(executable(answering(taking("c") + taking("c"), start)))


if __name__ == "__main__":
    unittest.main()
