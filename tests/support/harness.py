"""What the tests in Python share: running trawl, alone or on several ranks, in a folder of their own."""

from __future__ import annotations

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
import unittest
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("TRAWL_PROGRAM", ROOT / "build" / "trawl")).resolve())

MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # Without this, starting MPI probes for X displays.
    "HWLOC_COMPONENTS": "-gl",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # Otherwise every exit code but 0 costs two seconds.
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def skip(reason: str) -> NoReturn:
    """Skips the running test case, or else the whole script. Fails instead where nothing may be skipped."""
    allowed = not os.environ.get("TRAWL_NO_SKIP")
    message = f"{'skipped' if allowed else 'cannot run, and may not be skipped'}: {reason}"
    print(message)
    # Inside unittest, SystemExit would count as an error.
    if any(frame.f_globals.get("__name__") == "unittest.suite" for frame, _ in traceback.walk_stack(None)):
        raise unittest.SkipTest(reason) if allowed else AssertionError(message)
    sys.exit(77 if allowed else 1)


def require_programs(*names: str) -> None:
    if missing := [name for name in names if shutil.which(name) is None]:
        skip(f"{', '.join(missing)} not installed; `scripts/setup oracles` does that")


def corpus_root() -> Path:
    """The folder with corpus/ and tools/, which is not part of this repository."""
    root = Path(os.environ.get("TRAWL_SHARED", ROOT.parent / "shared"))
    if not (root / "corpus").is_dir():
        skip(f"there is no corpus in {root}")
    return root


def environment(cache: Path, **more: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TRAWL_")}
    return {**inherited, **MPI_SETTINGS, "TRAWL_CACHE": str(cache), **more}


@functools.lru_cache(maxsize=None)
def loopback_only() -> list[str]:
    """mpirun listens on every interface, so it gets a network of its own where the system allows that."""
    prefix = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    prefix += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    works = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if works else []


def launcher(ranks: int) -> list[str]:
    if ranks == 1:
        return []
    # As variables, OpenMPI's options do not disturb the launcher of another MPI.
    settings = [
        "OMPI_MCA_btl=self,vader",
        "OMPI_MCA_orte_execute_quiet=1",
        "OMPI_MCA_rmaps_base_oversubscribe=1",
        "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
    ]
    return [*loopback_only(), "env", *settings, "mpirun", "--bind-to", "none", "-n", str(ranks)]


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain for {what}")
        time.sleep(0.02)


@dataclass
class Run:
    code: int
    out: str
    err: str
    json: Any = None

    def property(self, name: str) -> Any:
        return next(found for found in self.json["properties"] if found["name"] == name)

    def verdicts(self) -> dict[str, str]:
        return {found["name"]: found["verdict"] for found in self.json["properties"]}

    def counts(self) -> list[tuple[int, int]]:
        return [(search["states"], search["transitions"]) for search in self.json["searches"]]


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="trawl-test-"))
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        self.cache = self.folder / "cache"

    def write(self, name: str, text: str | bytes) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    def example(self, name: str) -> str:
        return self.write(name, (ROOT / "examples" / name).read_bytes())

    def start(self, *words: str, ranks: int = 1, env: dict[str, str] | None = None) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [*launcher(ranks), PROGRAM, *words],
            cwd=self.folder,
            env=environment(self.cache, **(env or {})),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process: subprocess.Popen[str]) -> None:
        if process.poll() is None:
            process.kill()
            process.communicate()

    def finish(self, process: subprocess.Popen[str], code: int | None, typed: str = "") -> Run:
        out, err = process.communicate(typed, timeout=240)
        if code is not None:
            self.assertEqual(process.returncode, code, f"{process.args!r}\n{out}{err}")
        return Run(process.returncode, out, err)

    def trawl(self, *words: str, code: int | None = 0, typed: str = "", **settings: Any) -> Run:
        return self.finish(self.start(*words, **settings), code, typed)

    def judge(self, *words: str, **settings: Any) -> Run:
        """Runs trawl with `--json result.json`, and reads that."""
        (self.folder / "result.json").unlink(missing_ok=True)
        end = words.index("--") if "--" in words else len(words)
        run = self.trawl(*words[:end], "--json", "result.json", *words[end:], **settings)
        run.json = self.read_json("result.json")
        return run

    def read_json(self, name: str) -> Any:
        return json.loads((self.folder / name).read_text(encoding="utf-8"))


def counters(count: int, modulus: int) -> str:
    """A model with modulus**count states, each with `count` edges, which no reduction shrinks."""
    options = "".join(
        f"  :: d_step {{ c[{i}] < {modulus} -> c[{i}] = (c[{i}] + 1) % {modulus} }}\n" for i in range(count)
    )
    return f"byte c[{count}];\nactive proctype count() {{\n  do\n{options}  od\n}}\n"
