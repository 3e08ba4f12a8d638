"""BPEL: what a copy replaces, for elements, attributes and text (WS-BPEL 2.0, 8.4.2)."""

import unittest

from processes import copy
from services import ServiceTest, answering, definitions, executable, order, when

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
