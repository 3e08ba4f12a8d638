"""BPEL: parts, validation, style sheets, endpoints and extensions, from WS-BPEL 2.0."""

import unittest

from processes import EXECUTABLE, copy, note
from services import IMPORT, THROW, ServiceTest, answering, definitions, executable, order, when

MONTH = '<xs:simpleType name="month"><xs:restriction base="xs:int"><xs:minInclusive value="1"/><xs:maxInclusive value="12"/></xs:restriction></xs:simpleType>'
VARIABLES = '<variable name="n" type="xs:int"/><variable name="k" type="xs:int"/><variable name="month" type="t:month"/><variable name="copy" element="t:order"/>'
VALIDATE = '<validate variables="{}"/>'


def sheet(template, head=""):
    return f'<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">{head}<xsl:template match="/*">{template}</xsl:template></xsl:stylesheet>'


def transformed(arguments="'s.xsl', $in.p", target="$log"):
    return copy(f"b:doXslTransform({arguments})", target)


def endpoint(source, target='<to partnerLink="other"/>'):
    return f"<assign><copy>{source}{target}</copy></assign>"


class Copies(ServiceTest):
    def setUp(self):
        super().setUp()
        self.write("w.wsdl", definitions(types=MONTH))

    def replies(self, body, *words):
        return self.outcomes(executable(answering(body), VARIABLES), *words)

    def test_parts_of_an_invoke(self):
        invoke = (
            '<invoke partnerLink="other" operation="swap"><toParts><toPart part="x" fromVariable="n"/><toPart part="y" fromVariable="n"/></toParts>'
            '<fromParts><fromPart part="y" toVariable="k"/></fromParts></invoke>'
        )
        answer = "--partner=swap=<message><x>8</x><y>9</y></message>"
        self.assertEqual(self.replies(copy("1", "$n") + invoke + copy("$k", "$log"), order(), answer), {"9"})
        self.assertEqual(self.replies(invoke, order(), answer), {"uninitializedVariable"})
        self.check(executable(answering(copy("1", "$n") + invoke + when("$k * 2 = 86")), VARIABLES), code=10)

    def test_a_partners_fault_brings_its_data(self):
        catch = f'<catch faultName="t:no" faultVariable="f" faultElement="t:why">{copy("$f", "$log")}</catch>'
        invoke = f'<invoke partnerLink="other" operation="go" inputVariable="in" outputVariable="out">{catch}</invoke>'
        answer = '--partner=go!no=<message><p><why xmlns="urn:t">closed</why></p></message>'
        self.assertEqual(self.replies(invoke, order(), answer), {"closed"})
        self.check(executable(answering(invoke)))
        self.check(executable(answering(invoke + when("$log = 'closed'"))), code=10)

    def test_a_fault_that_is_answered_from_an_element_is_caught_as_its_message(self):
        refusal = (
            '<sequence><receive partnerLink="client" operation="go" variable="in" createInstance="yes"/>'
            + copy("$in.p/a", "$why")
            + '<reply partnerLink="client" operation="go" variable="why" faultName="t:no"/></sequence>'
        )
        self.write("q.bpel", executable(refusal, '<variable name="why" element="t:why"/>', name="q"))
        for declared, value in ('faultMessageType="t:Why"', "$f.p"), ('faultElement="t:why"', "$f"):
            with self.subTest(declared=declared):
                catch = (
                    f'<catch faultName="t:no" faultVariable="f" {declared}>{when(value + " = 77")}</catch>'
                )
                invoke = f'<invoke partnerLink="other" operation="go" inputVariable="in" outputVariable="out">{catch}<catchAll><empty/></catchAll></invoke>'
                text = executable(
                    answering("").replace('"go"', '"ask"').replace("<assign>", invoke + "<assign>")
                )
                self.assertEqual(self.outcomes(text, "q.bpel", order("p.ask", a=77)), {"bad"})
                self.assertIn(
                    "the fault bad", self.check(text, "q.bpel", code=10).property("faults")["message"]
                )

    def test_a_number_in_any_spelling_of_its_type(self):
        self.assertEqual(self.replies(copy("$in.p/a", "$n") + copy("$n + 1", "$log"), order(a="+05")), {"6"})

    def test_validation(self):
        into_month = copy("$in.p/a", "$month")
        validating = into_month.replace("<assign>", '<assign validate="yes">')
        for body, value, expected in (
            (into_month + VALIDATE.format("in month") + note("v"), 12, "v"),
            (into_month + VALIDATE.format("in month"), 13, "invalidVariables"),
            (validating + note("v"), 12, "v"),
            (validating, 13, "invalidVariables"),
            (into_month + VALIDATE.format("in month") + note("v"), "\n 3\n ", "v"),
            (VALIDATE.format("in"), "one", "invalidVariables"),
            (
                copy("<literal><x><b>1</b></x></literal>", "$copy") + VALIDATE.format("copy"),
                1,
                "invalidVariables",
            ),
            (VALIDATE.format("month"), 1, "uninitializedVariable"),
        ):
            with self.subTest(body=body, value=value):
                self.assertEqual(self.replies(body, order(a=value)), {expected})

    def test_validation_of_open_values(self):
        checked = copy("$in.p/a", "$month") + VALIDATE.format("month")
        self.check(executable(answering(copy("$in.p", "$copy") + VALIDATE.format("in copy")), VARIABLES))
        for limit, code in ((12, 0), (13, 10)):
            guarded = when(f"$in.p/a > 0 and $in.p/a <= {limit}", f"<sequence>{checked}</sequence>")
            self.check(executable(answering(guarded), VARIABLES), code=code)

    def test_style_sheets(self):
        self.write("sheets/part.xsl", sheet('<r><xsl:value-of select="a + b"/></r>'))
        parameters = (
            '<xsl:param name="s"/><xsl:param name="n"/><xsl:param name="e"/><xsl:output method="text"/>'
        )
        for text, arguments, expected in (
            (sheet('<r><xsl:value-of select="a * 7"/></r>'), "$in.p", "7"),
            (
                sheet("").replace(
                    '<xsl:template match="/*"></xsl:template>', '<xsl:include href="sheets/part.xsl"/>'
                ),
                "$in.p",
                "3",
            ),
            (
                sheet('<xsl:value-of select="concat($s, $n + 1, $e/b)"/>', parameters),
                "$in.p, 's', \"it's\", 'n', 4, 'e', $in.p",
                "it's52",
            ),
            (sheet("<r/>"), "$in.p/*", "xsltInvalidSource"),
            (sheet("<r/>"), "$log", "xsltInvalidSource"),
            (sheet("<xsl:nonsense/>"), "$in.p", "subLanguageExecutionFault"),
            (sheet('<xsl:message terminate="yes"/>'), "$in.p", "subLanguageExecutionFault"),
            (sheet('<r><xsl:call-template name="gone"/></r>'), "$in.p", "subLanguageExecutionFault"),
            ("no XML", "$in.p", "subLanguageExecutionFault"),
        ):
            with self.subTest(text):
                self.write("s.xsl", text)
                self.assertEqual(self.replies(transformed(f"'s.xsl', {arguments}")), {expected})
        self.assertEqual(self.replies(transformed("'urn:gone.xsl', $in.p")), {"xsltStylesheetNotFound"})

    def test_a_style_sheet_touches_no_other_file(self):
        self.write("private.xml", "<a>private words</a>")
        self.write("s.xsl", sheet("<r><xsl:value-of select=\"document('private.xml')\"/></r>"))
        run = self.check(executable(answering(transformed())), order(), code=11)
        self.assertIn("reads another file", run.property("faults")["reason"])
        self.assertNotIn("private words", run.out)
        self.write(
            "s.xsl",
            sheet('<r/><xsl:document href="written.txt"><r/></xsl:document>').replace('"1.0"', '"1.1"'),
        )
        self.check(executable(answering(transformed())), order(), code=10)
        self.assertFalse((self.folder / "written.txt").exists())

    def test_a_style_sheet_may_tell_any_values_apart(self):
        self.write("s.xsl", sheet('<r><xsl:if test="a = 4711"><xsl:message terminate="yes"/></xsl:if></r>'))
        self.check(executable(answering(transformed())), code=11)

    def test_endpoints(self):
        own, partner = (
            f'<from partnerLink="{link}" endpointReference="{role}"/>'
            for link, role in (("client", "myRole"), ("other", "partnerRole"))
        )
        shown = endpoint(partner, '<to variable="log"/>')
        literal = '<from><literal><r:service-ref xmlns:r="http://docs.oasis-open.org/wsbpel/2.0/serviceref">{}</r:service-ref></literal></from>'
        addressed = '<EndpointReference xmlns="http://www.w3.org/2005/08/addressing"><Address>urn:there</Address></EndpointReference>'
        self.assertEqual(self.replies(endpoint(own) + shown), {"urn:trawl:p.client"})
        self.assertEqual(self.replies(endpoint(literal.format(addressed)) + shown), {"urn:there"})
        self.assertEqual(self.replies(endpoint(literal.format("<t:odd/>"))), {"unsupportedReference"})
        unset = executable(answering(shown)).replace(
            'partnerRole="server"', 'partnerRole="server" initializePartnerRole="no"'
        )
        self.assertEqual(self.outcomes(unset), {"uninitializedPartnerRole"})

    def test_an_endpoint_chooses_among_partners(self):
        for name in "qr":
            self.write(f"{name}.bpel", executable(answering(note(name)).replace('"go"', '"ask"'), name=name))
        ask = '<invoke partnerLink="other" operation="ask" inputVariable="in" outputVariable="out"/>'
        for name in "qr":
            body = endpoint(f"<from>'urn:trawl:{name}.client'</from>") + ask + copy("$out.text", "$log")
            self.assertEqual(self.replies(body, "q.bpel", "r.bpel", order()), {name})

    def test_an_endpoint_that_names_no_partner_is_an_error(self):
        for name in "qr":
            self.write(f"{name}.bpel", executable(answering("").replace('"go"', '"ask"'), name=name))
        ask = '<invoke partnerLink="other" operation="ask" inputVariable="in" outputVariable="out"/>'
        run = self.check(
            executable(answering(endpoint("<from>'urn:far'</from>") + ask)), "q.bpel", "r.bpel", code=10
        )
        self.assertIn("--wire", run.property("errors")["message"])

    def test_a_partner_that_the_process_must_name_first(self):
        name = endpoint("<from>'urn:far'</from>")
        tell = '<invoke partnerLink="other" operation="tell" inputVariable="in"/>'
        for body, roles, expected in (
            (name + tell, "", ""),
            (tell + name, "", "uninitializedPartnerRole"),
            # A message on the link may bring the address of its sender.
            (tell + name, 'myRole="server"', ""),
        ):
            with self.subTest(body=body, roles=roles):
                link = f'{roles} initializePartnerRole="no" partnerRole='
                self.assertEqual(
                    self.outcomes(executable(answering(body)).replace("partnerRole=", link)), {expected}
                )

    def test_the_content_of_an_extension_is_not_read_as_bpel(self):
        leave = '<extensions><extension namespace="urn:t" mustUnderstand="no"/></extensions>'
        task = '<t:task type="review" element="form"><t:from><t:group/></t:from><t:to part="x"/></t:task>'
        text = executable(answering(f"<extensionActivity>{task}</extensionActivity>" + note("a")))
        self.assertEqual(self.outcomes(text.replace(IMPORT, leave + IMPORT)), {"a"})

    def test_a_location_is_a_uri(self):
        self.write("shared files/w.wsdl", definitions())
        for location in "shared%20files/w.wsdl", "shared files/w.wsdl", "shared files\\w.wsdl":
            with self.subTest(location=location):
                self.check(executable(answering("")).replace("w.wsdl", location))

    def test_a_path_begins_at_a_part_and_not_at_its_message(self):
        for body in when("$in/p/a = 1"), copy("1", "$in/p/a"):
            with self.subTest(body=body):
                self.assertIn("$in.p", self.check(executable(answering(body)), code=2).err)

    def test_the_drafts_reach_a_part_by_a_path(self):
        draft = "http://schemas.xmlsoap.org/ws/2004/03/business-process/"
        body = copy("'x'", "$out/text") + copy("concat($out/text, 'y')", "$log")
        self.assertEqual(self.outcomes(executable(answering(body)).replace(EXECUTABLE, draft)), {"xy"})

    def test_extensions_are_ignored_only_with_leave(self):
        activity = '<extensionActivity><t:beep><sources><source linkName="l"/></sources></t:beep></extensionActivity>'
        after = note("a", '<t:colour/><targets><target linkName="l"/></targets>')
        text = executable(answering(f'<flow><links><link name="l"/></links>{after}{activity}</flow>'))
        self.assertIn("<beep> is not supported", self.trawl("check", self.write("p.bpel", text), code=2).err)
        leave = '<extensions><extension namespace="urn:t" mustUnderstand="no"/></extensions>'
        self.assertEqual(self.outcomes(text.replace(IMPORT, leave + IMPORT)), {"a"})
        self.assertEqual(
            self.replies(
                when("<documentation>never</documentation>false()", THROW).replace("&lt;", "<") + note("d")
            ),
            {"d"},
        )


if __name__ == "__main__":
    unittest.main()
