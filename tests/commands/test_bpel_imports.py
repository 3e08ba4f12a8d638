"""BPEL: processes as editors write them, with notes of their own and schemas in several files."""

import unittest

from processes import EXECUTABLE, copy, note
from services import IMPORT, XSD, ServiceTest, answering, definitions, executable, when

NOTE = '<e:remark xmlns:e="urn:editor"><from>e:now()</from></e:remark>'
COMMON = (
    f'<xs:schema xmlns:xs="{XSD}" elementFormDefault="qualified">'
    '<xs:element name="item"><xs:complexType><xs:sequence><xs:element name="n" type="Small"/></xs:sequence></xs:complexType></xs:element>'
    '<xs:simpleType name="Small"><xs:restriction base="xs:int"><xs:maxInclusive value="9"/></xs:restriction></xs:simpleType>'
    "</xs:schema>"
)


class Editors(ServiceTest):
    def test_a_note_before_the_content_is_ignored(self):
        for kind in "sequence", "flow":
            body = f"<{kind}><documentation/>{NOTE}{note('a', NOTE)}</{kind}>"
            self.assertEqual(self.outcomes(executable(answering(body))), {"a"})

    def test_elsewhere_it_may_be_an_activity(self):
        draft = "http://schemas.xmlsoap.org/ws/2004/03/business-process/"
        for text in (
            executable(answering(NOTE)),
            executable(answering(f"<assign>{NOTE}</assign>")),
            executable(answering(f"<sequence>{NOTE}<empty/></sequence>")).replace(EXECUTABLE, draft),
        ):
            self.assertIn("p.bpel:6: error: <remark> is not supported", self.check(text, code=2).err)

    def test_a_schema_at_an_address_leaves_its_types_unknown(self):
        self.write(
            "w.wsdl", definitions().replace('element="t:order"', 'xmlns:f="urn:far" element="f:order"')
        )
        for location in 'location="http://schemas.invalid/far.xsd"', "":
            far = IMPORT + f'<import namespace="urn:far" {location} importType="{XSD}"/>'
            variable = '<variable xmlns:f="urn:far" name="v" element="f:order"/>'
            for body, code in (
                (copy("$in.p", "$v"), 0),
                (copy("$in.p/a", "$log"), 10),
                (when("$in.p/a", "<empty/>"), 11),
            ):
                with self.subTest(location=location, body=body):
                    self.check(executable(answering(body), variable).replace(IMPORT, far), code=code)

    def test_so_does_one_that_is_included(self):
        start = '<xs:schema targetNamespace="urn:t">'
        wsdl = definitions().replace(
            start, start + '<xs:include schemaLocation="http://schemas.invalid/far.xsd"/>'
        )
        self.write("w.wsdl", wsdl.replace('element="t:order"', 'element="t:far"'))
        self.check(executable(answering(copy("$in.p/a", "$log"))), code=10)

    def test_an_included_schema_takes_the_namespace_of_the_other(self):
        self.write("parts/common.xsd", COMMON)
        start = '<xs:schema targetNamespace="urn:t">'
        wsdl = definitions('<xs:element ref="t:item"/>')
        self.write("w.wsdl", wsdl.replace(start, start + '<xs:include schemaLocation="parts/common.xsd"/>'))
        validate = '<validate variables="in"/>'
        for body, code in (
            (copy("$in.p/t:item/t:n", "$log") + validate, 0),
            (when("$in.p/t:item/t:n > 8"), 10),
            (when("$in.p/t:item/t:n > 9"), 0),
            (copy("10", "$in.p/t:item/t:n") + validate, 10),
        ):
            with self.subTest(body):
                self.check(executable(answering(body), '<variable name="v" type="t:Small"/>'), code=code)


if __name__ == "__main__":
    unittest.main()
