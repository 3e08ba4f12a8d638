"""Finds the commands in a page of the manual, and what the page says of each. CONTRIBUTING has the notation."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CALL = re.compile(r"(?:^|\s)(?:build/trawl|scripts/run|trawl|jugs/jugs) ([a-z]+)(.*?)(?= -- | && | \| |$)")
CLAIM = re.compile(r"\s+# exits with (\d+)(?::(.*))?")
VERDICT = re.compile(r"([\w.-]+) (?:is )?(holds|violated|unknown)\b")
PLACEHOLDER = re.compile(r"\b(?:model|mutant|M)\.[a-z]+\b|\./adapter\b")


@dataclass
class Command:
    line: str
    # What the page states: an exit code with some verdicts, or else the start of the output.
    code: int | None = None
    verdicts: dict[str, str] = field(default_factory=dict)
    output: str | None = None
    # The Promela that the page has shown last.
    model: str = ""

    def calls(self) -> list[tuple[str, str]]:
        """Each subcommand of trawl in the line, with its arguments."""
        return CALL.findall(self.line)

    def is_stated(self) -> bool:
        return self.code is not None or self.output is not None

    def is_sketch(self) -> bool:
        """It stands for a command on the reader's own files."""
        return not self.is_stated() and bool(PLACEHOLDER.search(self.line))


def stated_in_comment(line: str) -> Command:
    claim = CLAIM.search(line)
    if claim is None:
        return Command(re.sub(r"\s+# .*", "", line))
    return Command(line[: claim.start()], int(claim[1]), dict(VERDICT.findall(claim[2] or "")))


def blocks_of(page: str) -> list[list[Command]]:
    """The blocks that call trawl, each with all of its commands."""
    blocks = []
    model = ""
    for kind, text in BLOCK.findall(page):
        commands = []
        if kind == "promela":
            model = text
        elif text.startswith("$ "):
            for session in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                line, _, output = session.partition("\n")
                commands.append(stated_in_comment(line))
                commands[-1].output = re.split(r"^\.\.\.$", output, flags=re.MULTILINE)[0] or None
                commands[-1].model = model
        elif kind in ("sh", ""):
            lines = re.sub(r"\\\n\s*", "", text).splitlines()
            commands = [stated_in_comment(line) for line in lines if line.strip() and line[0] != "#"]
            if kind == "" and not any(CALL.match(command.line) for command in commands):
                continue
        if any(command.calls() for command in commands):
            blocks.append(commands)
    return blocks


def verdicts_in(output: str) -> dict[str, str]:
    found = re.findall(r"^(holds|violated|unknown) +([\w.-]+)", output, re.MULTILINE)
    return {name: verdict for verdict, name in found}
