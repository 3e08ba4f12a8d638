"""The editor's side of the Language Server Protocol, for a `trawl lsp` that runs as a child process."""

from __future__ import annotations

import json
import os
import select
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

PATIENCE = 120


class Refused(Exception):
    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(error["message"])
        self.code = error["code"]


def position_of(text: str, offset: int) -> dict[str, int]:
    start = text.rfind("\n", 0, offset) + 1
    return {
        "line": text.count("\n", 0, offset),
        "character": len(text[start:offset].encode("utf-16-le")) // 2,
    }


def offset_of(text: str, position: dict[str, int]) -> int:
    lines = text.split("\n")
    before = lines[position["line"]].encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: position["line"]]) + len(before)


def covered(text: str, span: dict[str, Any]) -> str:
    return text[offset_of(text, span["start"]) : offset_of(text, span["end"])]


def edited(text: str, edits: list[dict[str, Any]]) -> str:
    spans = [
        (offset_of(text, e["range"]["start"]), offset_of(text, e["range"]["end"]), e["newText"])
        for e in edits
    ]
    for start, end, new in sorted(spans, reverse=True):
        text = text[:start] + new + text[end:]
    return text


class LspClient:
    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        assert process.stdin and process.stdout
        self.input, self.output = process.stdin.fileno(), process.stdout.fileno()
        self.folder = folder
        self.unread = b""
        self.requests = 0
        self.texts: dict[str, str] = {}
        self.diagnostics: dict[str, list[Any]] = {}
        self.request("initialize", capabilities={})
        self.notify("initialized")

    def uri(self, name: str) -> str:
        return (self.folder / name).as_uri()

    def send(self, body: bytes) -> None:
        data = b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
        while data:
            data = data[os.write(self.input, data) :]

    def notify(self, method: str, /, **parameters: Any) -> None:
        self.send(json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters}).encode())

    def wait_for(self, is_wanted: Callable[[Any], object]) -> Any:
        while True:
            header, gap, rest = self.unread.partition(b"\r\n\r\n")
            length = int(header.split(b":")[1]) if gap else -1
            if not 0 <= length <= len(rest):
                assert select.select([self.output], [], [], PATIENCE)[0], "the server does not answer"
                more = os.read(self.output, 1 << 20)
                assert more, "the server has ended"
                self.unread += more
                continue
            message, self.unread = json.loads(rest[:length]), rest[length:]
            if message.get("method") == "textDocument/publishDiagnostics":
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
            if is_wanted(message):
                return message

    def ask(self, method: str, /, **parameters: Any) -> int:
        self.requests += 1
        self.send(
            json.dumps(
                {"jsonrpc": "2.0", "id": self.requests, "method": method, "params": parameters}
            ).encode()
        )
        return self.requests

    def answer(self, number: int | None) -> Any:
        message = self.wait_for(lambda message: message.get("id", "none") == number)
        if "error" in message:
            raise Refused(message["error"])
        return message["result"]

    def request(self, method: str, /, **parameters: Any) -> Any:
        return self.answer(self.ask(method, **parameters))

    def type(self, name: str, text: str) -> list[Any]:
        """Opens or changes a document without saving it. Returns its diagnostics."""
        document = {"uri": self.uri(name), "version": 1}
        if name in self.texts:
            self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])
        else:
            self.notify(
                "textDocument/didOpen", textDocument={**document, "languageId": "promela", "text": text}
            )
        self.texts[name] = text
        self.wait_for(lambda message: message.get("params", {}).get("uri") == document["uri"])
        return self.diagnostics[self.uri(name)]

    def settle(self) -> None:
        """Reads all that the server has sent so far."""
        self.request("textDocument/codeAction", textDocument={"uri": self.uri("any.pml")})

    def at(self, method: str, name: str, where: str | int, **more: Any) -> Any:
        """`where` is an offset, or a piece of the text with a `$` at the cursor."""
        text = self.texts[name]
        offset = where if isinstance(where, int) else text.index(where.replace("$", "")) + where.index("$")
        return self.request(
            "textDocument/" + method,
            textDocument={"uri": self.uri(name)},
            position=position_of(text, offset),
            **more,
        )
