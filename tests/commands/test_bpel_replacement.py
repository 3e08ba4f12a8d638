"""BPEL: what a copy replaces, for elements, attributes and text (WS-BPEL 2.0, 8.4.2)."""

import unittest

from processes import copy
from services import IMPORT, ServiceTest, answering, definitions, executable, order, when

PRICE = (
    '<xs:element name="price"><xs:complexType><xs:simpleContent><xs:extension base="xs:int">'
    '<xs:attribute name="unit" type="xs:string" use="required"/>'
    "</xs:extension></xs:simpleContent></xs:complexType></xs:element>"
)
FIELDS = '<xs:element name="a" type="xs:int" nillable="true"/><xs:element name="b" type="xs:int"/><xs:element ref="t:price"/>'
VARIABLES = '<variable name="n" type="xs:int"><from>7</from></variable><variable name="price" element="t:price"/><variable name="pair" messageType="t:Pair"/>'
IN_EUROS = copy('<literal><t:price unit="EUR">1</t:price></literal>', "$price")
NIL = order().replace("<a>1</a>", '<a xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil="true"/>')


def process(body):
    return executable(answering(body), VARIABLES)


class Replacement(ServiceTest):
    def setUp(self):
        super().setUp()
        self.write("w.wsdl", definitions(FIELDS, PRICE))

    def test_only_an_element_replaces_the_attributes_of_an_element(self):
        show = copy("concat($price, $price/@unit)", "$log")
        for source, expected in (("$n", "7EUR"), ("$pair.x", "8EUR"), ("$n + 2", "9EUR"), ("$in.p/b", "2")):
            with self.subTest(source=source):
                body = IN_EUROS + copy("8", "$pair.x") + copy(source, "$price") + show
                self.assertEqual(self.outcomes(process(body)), {expected})

    def test_an_open_attribute_outlives_a_copy_of_text(self):
        for source, code in (("$n", 10), ("5", 10), ("$in.p/b/text()", 10), ("$in.p/b", 0)):
            with self.subTest(source=source):
                body = copy("$in.p/t:price", "$price") + copy(source, "$price") + when("$price/@unit = 'yen'")
                self.check(process(body), code=code)

    def test_a_simple_type_takes_only_the_text_of_an_element(self):
        run = self.judge("simulate", self.write("p.bpel", process(copy("$in.p", "$log"))), order())
        self.assertEqual(run.json["replies"], [{"message": "<message><text>12</text></message>"}])

    def test_a_path_into_a_simple_type_is_refused(self):
        run = self.check(process(copy("$in.p", "$log") + when("$log/a = 1")), code=2)
        self.assertIn("p.bpel:6: error: $log has a simple type", run.err)
        self.assertEqual(self.outcomes(process(copy("$n/text()", "$log"))), {"7"})

    def test_a_nil_element_has_no_text_to_copy(self):
        for target, fails in (("$n", True), ("$pair.x", True), ("$price/@unit", True), ("$in.p/b", False)):
            with self.subTest(target=target):
                text = process(IN_EUROS + copy("$in.p/a", target))
                self.assertEqual(self.outcomes(text, NIL), {"selectionFailure" if fails else ""})
                self.check(text, code=10 if fails else 0)
        self.check(process(copy("$in.p/b", "$n")))

    def test_nor_has_it_an_initial_value_or_a_part_to_give(self):
        own = '<variables><variable name="v" type="xs:int"><from>$in.p/a</from></variable></variables>'
        text = process(f"<scope>{own}<empty/></scope>")
        self.assertEqual(self.outcomes(text, NIL), {"scopeInitializationFailure"})
        self.check(text, code=10)
        parts = '<fromParts><fromPart part="p" toVariable="log"/></fromParts>'
        text = process(f'<receive partnerLink="client" operation="tell">{parts}</receive>')
        self.check(text)
        self.write(
            "w.wsdl", definitions(FIELDS, PRICE).replace('name="order"', 'name="order" nillable="true"')
        )
        self.check(text, code=10)

    def test_only_a_string_takes_an_empty_text(self):
        for target, fails in (
            ("$n", True),
            ("$pair.x", True),
            ("$in.p/b/text()", True),
            ("$log", False),
            ("$out.text", False),
            ("$in.p/b", False),
            ("$price/@unit", False),
        ):
            for source in ("''", "<literal/>", "<literal><t:why/></literal>"):
                with self.subTest(source=source, target=target):
                    expected = {"mismatchedAssignmentFailure" if fails else ""}
                    self.assertEqual(self.outcomes(process(IN_EUROS + copy(source, target))), expected)

    def test_an_open_text_may_be_empty(self):
        unit = "$in.p/t:price/@unit"
        for body, code in (
            (copy(unit, "$n"), 10),
            (copy(unit, "$log") + copy("$log", "$n"), 10),
            (copy(f"substring({unit}, 3)", "$n"), 10),
            (copy(f"concat({unit}, '0')", "$n"), 0),
            (when(f"{unit} != ''", copy(unit, "$n")), 0),
            (copy("$in.p/b", "$n"), 0),
        ):
            with self.subTest(body):
                self.check(process(body), code=code)

    def test_an_element_in_a_from_is_an_extension_and_no_literal(self):
        foreign = '<x:e xmlns:x="urn:x">5</x:e>'
        declared = '<extensions><extension namespace="urn:x" mustUnderstand="no"/></extensions>' + IMPORT
        alone = process(copy(foreign, "$log"))
        self.assertIn("p.bpel:6: error: SA00032: <e> in a <from>", self.check(alone, code=2).err)
        self.assertEqual(self.outcomes(alone.replace(IMPORT, declared)), {"selectionFailure"})
        self.assertEqual(self.outcomes(process(copy(foreign + "$n", "$log"))), {"7"})

    def test_an_empty_from_or_to_selects_nothing(self):
        lenient = copy("", "$n").replace("<copy>", '<copy ignoreMissingFromData="yes">')
        for body, expected in (
            (copy("", "$n"), "selectionFailure"),
            (copy("1", ""), "selectionFailure"),
            (lenient + copy("$n", "$log"), "7"),
            (lenient.replace("$n", "") + copy("$n", "$log"), "7"),
        ):
            with self.subTest(body=body):
                self.assertEqual(self.outcomes(process(body)), {expected})
                self.check(process(body), code=0 if expected == "7" else 10)


if __name__ == "__main__":
    unittest.main()
