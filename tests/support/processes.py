"""Small BPEL processes for tests."""

from __future__ import annotations

EXECUTABLE = "http://docs.oasis-open.org/wsbpel/2.0/process/executable"


def process(body: str, name: str = "p", declarations: str = "", attributes: str = "") -> str:
    """It has the partner link `client`, the message variable `m` and the string `log`."""
    return f"""<process name="{name}" xmlns="{EXECUTABLE}" xmlns:b="{EXECUTABLE}" xmlns:t="urn:test"
 xmlns:xsd="http://www.w3.org/2001/XMLSchema" {attributes}>
<partnerLinks><partnerLink name="client"/><partnerLink name="other"/></partnerLinks>
<variables><variable name="m" messageType="t:M"/><variable name="log" type="xsd:string"><from>''</from></variable>
{declarations}</variables>
{body}
</process>"""


def copy(source: str, target: str) -> str:
    return f"<assign><copy><from>{source}</from><to>{target}</to></copy></assign>"


def note(letter: str, links: str = "") -> str:
    return f"<assign>{links}<copy><from>concat($log, '{letter}')</from><to>$log</to></copy></assign>"


def serving(body: str, operation: str = "go") -> str:
    """Takes a request, runs `body`, and replies with the log."""
    where = f'partnerLink="client" operation="{operation}" variable="m"'
    return f'<sequence><receive {where} createInstance="yes"/>{body}{copy("$log", "$m.text")}<reply {where}/></sequence>'
