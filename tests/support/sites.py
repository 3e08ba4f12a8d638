"""Tests that play a cluster's site: stand-ins for its programs, and tests/cluster/site_mock.c in trawl."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import PROGRAM, ROOT, CommandTest, Run, environment, skip


class SiteTest(CommandTest):
    library: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(tempfile.mkdtemp(prefix="trawl-mock-"))
        cls.addClassCleanup(shutil.rmtree, folder, ignore_errors=True)
        cls.library = folder / "site_mock.so"
        source = ROOT / "tests" / "cluster" / "site_mock.c"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", cls.library, source, "-ldl"], check=True)

    def mocked(self, **settings: str) -> dict[str, str]:
        return {
            "LD_PRELOAD": str(self.library),
            "MOCK_LOG": str(self.folder / "calls.log"),
            # The address sanitizer otherwise insists on being loaded first.
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            **settings,
        }

    def calls(self, *names: str) -> list[str]:
        """Takes the logged calls of these functions."""
        log = self.folder / "calls.log"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return [line for line in lines if line.split()[0] in names]

    def stand_in(self, name: str, body: str) -> dict[str, str]:
        (self.folder / self.write(f"bin/{name}", f"#!/bin/bash\n{body}\n")).chmod(0o755)
        return {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"}

    def shell(self, script: str, *before: str, code: int | None = 0, **variables: str) -> Run:
        """Runs a script in which $T is trawl, under the command `before`."""
        done = subprocess.run(
            [*before, "bash", "-c", script],
            cwd=self.folder,
            env=environment(self.cache, T=PROGRAM, **variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        if code is not None:
            self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return Run(done.returncode, done.stdout, done.stderr)

    def with_own_mounts(self, script: str, code: int = 0) -> Run:
        private = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        if self.shell("mount -t tmpfs none .", *private, code=None).code != 0:
            skip("this user cannot mount")
        return self.shell(script, *private, code=code)
