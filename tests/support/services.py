"""Executable BPEL processes with a WSDL file, written from WS-BPEL 2.0."""

from __future__ import annotations

import re

from harness import CommandTest, Run
from processes import EXECUTABLE, copy

XSD = "http://www.w3.org/2001/XMLSchema"
WSDL = "http://schemas.xmlsoap.org/wsdl/"
THROW = '<throw faultName="t:bad"/>'
START = '<receive partnerLink="client" operation="go" variable="in" createInstance="yes">{}</receive>'
REPLY = copy("$log", "$out.text") + '<reply partnerLink="client" operation="go" variable="out"/>'
IMPORT = f'<import namespace="urn:t" location="w.wsdl" importType="{WSDL}"/>'
FIELDS = '<xs:element name="a" type="xs:int"/><xs:element name="b" type="xs:int"/>'


def field(name: str, kind: str = "string", more: str = "") -> str:
    return f'<xs:element name="{name}" type="xs:{kind}" {more}/>'


def restricted(name: str, base: str, **facets: object) -> str:
    listed = "".join(f'<xs:{facet} value="{value}"/>' for facet, value in facets.items())
    return f'<xs:element name="{name}"><xs:simpleType><xs:restriction base="xs:{base}">{listed}</xs:restriction></xs:simpleType></xs:element>'


def definitions(fields: str = FIELDS, types: str = "", more: str = "") -> str:
    """The element `order` has the fields. `go` and `ask` take one, and answer with a text."""
    return f"""<definitions targetNamespace="urn:t" xmlns="{WSDL}" xmlns:t="urn:t" xmlns:xs="{XSD}"
 xmlns:pl="http://docs.oasis-open.org/wsbpel/2.0/plnktype" xmlns:vp="http://docs.oasis-open.org/wsbpel/2.0/varprop">
<types><xs:schema targetNamespace="urn:t">
<xs:element name="order"><xs:complexType><xs:sequence>{fields}</xs:sequence></xs:complexType></xs:element>
<xs:element name="why" type="xs:string"/><xs:element name="excuse" type="xs:string" substitutionGroup="t:why"/>{types}
</xs:schema></types>
<message name="Order"><part name="p" element="t:order"/></message>
<message name="Text"><part name="text" type="xs:string"/></message>
<message name="Why"><part name="p" element="t:why"/></message>
<message name="Pair"><part name="x" type="xs:int"/><part name="y" type="xs:int"/></message>
<message name="Nothing"/>
<portType name="Service">
<operation name="go"><input message="t:Order"/><output message="t:Text"/><fault name="no" message="t:Why"/></operation>
<operation name="ask"><input message="t:Order"/><output message="t:Text"/></operation>
<operation name="tell"><input message="t:Order"/></operation>
<operation name="swap"><input message="t:Pair"/><output message="t:Pair"/></operation>
<operation name="ping"><input message="t:Nothing"/></operation>
</portType>
<pl:partnerLinkType name="Link"><pl:role name="server" portType="t:Service"/></pl:partnerLinkType>
<vp:property name="id" type="xs:int"/>
<vp:propertyAlias propertyName="t:id" messageType="t:Order" part="p"><vp:query>a</vp:query></vp:propertyAlias>
{more}</definitions>"""


def executable(body: str, variables: str = "", head: str = "", attributes: str = "", name: str = "p") -> str:
    """The body is on line 6, and `variables` and `head` are on lines 4 and 5."""
    return f"""<process name="{name}" targetNamespace="urn:p" xmlns="{EXECUTABLE}" xmlns:b="{EXECUTABLE}" xmlns:t="urn:t" xmlns:xs="{XSD}" {attributes}>
{IMPORT}
<partnerLinks><partnerLink name="client" partnerLinkType="t:Link" myRole="server"/><partnerLink name="other" partnerLinkType="t:Link" partnerRole="server"/></partnerLinks>
<variables><variable name="in" messageType="t:Order"/><variable name="out" messageType="t:Text"/><variable name="log" type="xs:string"><from>''</from></variable>{variables}</variables>
<correlationSets><correlationSet name="c" properties="t:id"/><correlationSet name="d" properties="t:id"/></correlationSets>{head}
{body}
</process>"""


def answering(body: str, correlations: str = "") -> str:
    return f"<sequence>{START.format(correlations)}{body}{REPLY}</sequence>"


def correlated(*sets: str, initiate: str = "no") -> str:
    listed = "".join(f'<correlation set="{one}" initiate="{initiate}"/>' for one in sets)
    return f"<correlations>{listed}</correlations>"


def when(condition: str, then: str = THROW) -> str:
    return f"<if><condition>{condition.replace('<', '&lt;')}</condition>{then}</if>"


def order(operation: str = "go", a: object = 1, b: object = 2) -> str:
    return f'--send={operation}=<message><p><t:order xmlns:t="urn:t"><a>{a}</a><b>{b}</b></t:order></p></message>'


class ServiceTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("w.wsdl", definitions())

    def check(self, text: str, *words: str, code: int = 0) -> Run:
        return self.judge("check", self.write("p.bpel", text), *words, code=code)

    def outcomes(self, text: str, *words: str) -> set[str]:
        """The replies of each run, as their texts or faults with a space between."""
        run = self.judge("simulate", self.write("p.bpel", text), *(words or [order()]), "--all")
        return {
            " ".join(one.get("fault") or re.sub("<[^>]*>", "", one["message"]) for one in replies if one)
            for replies in run.json["outcomes"]
        }
