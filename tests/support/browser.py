"""Headless Chromium, driven through its DevTools protocol over a pipe, so that keys and clicks are real ones."""

from __future__ import annotations

import base64
import json
import os
import select
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from harness import loopback_only

PATIENCE = 120
KEY_CODES = {
    "PageUp": 33,
    "PageDown": 34,
    "End": 35,
    "Home": 36,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
}
# What every script that a test runs in the page may use.
PRELUDE = """
const nodes = (selector) => [...document.querySelectorAll(selector)];
const all = (selector) => nodes(selector).map((node) => node.textContent);
const inView = (node, pane = node.closest(".pane")) => {
  const [inner, outer] = [node.getBoundingClientRect(), pane.getBoundingClientRect()];
  return inner.top >= outer.top && inner.bottom <= outer.bottom && (!(node instanceof SVGElement) || (inner.left >= outer.left && inner.right <= outer.right));
};
"""


class Browser:
    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(prefix="trawl-test-")
        quiet = "gpu quic background-networking component-update sync extensions smooth-scrolling".split()
        command = [
            "chromium",
            "--headless",
            "--no-first-run",
            "--remote-debugging-pipe",
            f"--user-data-dir={self.profile.name}",
        ]
        command += [f"--disable-{name}" for name in quiet] + ["--no-sandbox"] * (os.geteuid() == 0)
        # Chromium takes its orders on descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            [
                *loopback_only(),
                "sh",
                "-c",
                'exec "$@" 3<&0 4>&1 </dev/null >/dev/null',
                "sh",
                *command,
                "about:blank",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.unread = b""
        self.calls = 0
        self.events: list[Any] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {
            "sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        }
        for domain in ("Page", "Runtime"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        # It ends when its pipe closes.
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()
            self.profile.cleanup()

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium does not answer"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        self.events.append(message.get("method"))
        return message

    def call(self, method: str, **parameters: Any) -> Any:
        assert self.process.stdin
        self.calls += 1
        self.process.stdin.write(
            json.dumps({"id": self.calls, "method": method, "params": parameters, **self.session}).encode()
            + b"\0"
        )
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, url: str, width: int = 1280, height: int = 800) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        # An address that differs only after the # would not load the page again.
        for step in ("about:blank", url):
            self.events.clear()
            self.call("Page.navigate", url=step)
            while "Page.loadEventFired" not in self.events:
                self.receive()

    def value(self, expression: str) -> Any:
        answer = self.call(
            "Runtime.evaluate",
            expression=f"(() => {{ {PRELUDE} return {expression}; }})()",
            returnByValue=True,
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        return list(self.value(f"all({json.dumps(selector)})"))

    def press(self, *keys: str) -> None:
        for key in keys:
            for kind in ("rawKeyDown", "keyUp"):
                self.call(
                    "Input.dispatchKeyEvent",
                    type=kind,
                    key=key,
                    code=key,
                    windowsVirtualKeyCode=KEY_CODES[key],
                )

    def click(self, selector: str) -> None:
        node = f"nodes({json.dumps(selector)})[0]"
        box = self.value(
            f"({node}.scrollIntoView({{block: 'nearest'}}), {node}.getBoundingClientRect().toJSON())"
        )
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **middle)

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
