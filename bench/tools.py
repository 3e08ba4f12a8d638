"""The two checkers, each run as its users run it."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import environment, launcher
from measure import Failure, Measurement, measure


@dataclass(frozen=True)
class Model:
    path: Path
    defines: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return " ".join([self.path.name, *self.defines])


@dataclass
class Outcome:
    seconds: float
    peak_bytes: int
    verdict: str
    states: int
    transitions: int
    search: dict[str, Any] = field(default_factory=dict)

    def require(self, model: Model, **recorded: object) -> Outcome:
        for name, value in recorded.items():
            if getattr(self, name) != value:
                raise Failure(f"{model.name}: {name} is {getattr(self, name)}, and should be {value}")
        return self


def fastest(outcomes: Sequence[Outcome]) -> Outcome:
    if len({outcome.verdict for outcome in outcomes}) > 1:
        raise Failure("repeated runs gave different verdicts")
    return min(outcomes, key=lambda outcome: outcome.seconds)


@dataclass
class Trawl:
    program: str
    extra: list[str]
    scratch: Path
    repeats: int

    def run(self, words: Sequence[str], cache: Path, prefix: Sequence[str] = ()) -> tuple[Measurement, Any]:
        result = self.scratch / "result.json"
        command = [*prefix, self.program, *words, *self.extra, "--quiet", "--json", str(result)]
        measured = measure(command, self.scratch, (0, 10, 11), environment(cache))
        return measured, json.loads(result.read_text(encoding="utf-8"))

    def once(self, model: Model, options: Sequence[str], cache: Path, ranks: int = 1) -> Outcome:
        measured, result = self.run(
            ["check", str(model.path), *model.defines, *options], cache, launcher(ranks)
        )
        search = result["searches"][0]
        return Outcome(
            measured.seconds,
            measured.peak_bytes,
            result["verdict"],
            search["states"],
            search["transitions"],
            search,
        )

    def warm(self, model: Model, *options: str, ranks: int = 1, repeats: int = 0) -> Outcome:
        """With the model compiled beforehand."""
        cache = self.scratch / "warm"
        if "--backend" not in options:
            self.run(
                [
                    "check",
                    str(model.path),
                    *model.defines,
                    *options,
                    "--backend",
                    "native",
                    "--max-states",
                    "1",
                ],
                cache,
            )
        return fastest([self.once(model, options, cache, ranks) for _ in range(repeats or self.repeats)])

    def cold(self, model: Model, *options: str, repeats: int = 0) -> Outcome:
        return fastest(
            [self.once(model, options, self.fresh_folder()) for _ in range(repeats or self.repeats)]
        )

    def fresh_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))


@dataclass(frozen=True)
class PanBuild:
    spin_options: tuple[str, ...]
    compiler_options: tuple[str, ...]


@dataclass
class Spin:
    cache: Path
    scratch: Path
    repeats: int

    def generate(self, model: Model, build: PanBuild, folder: Path) -> float:
        seconds = measure(
            ["spin", *model.defines, *build.spin_options, "-a", str(model.path)], folder
        ).seconds
        return seconds + measure(["gcc", "-w", *build.compiler_options, "-o", "pan", "pan.c"], folder).seconds

    def built(self, model: Model, build: PanBuild) -> Path:
        key = hashlib.sha256(repr((model.name, build)).encode() + model.path.read_bytes()).hexdigest()[:24]
        if not (self.cache / key).exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.cache) as folder:
                self.generate(model, build, Path(folder))
                shutil.move(Path(folder) / "pan", self.cache / key)
        return self.cache / key

    def search(
        self, pan: Path, options: Sequence[str], seconds_before: float = 0, time_limit: int = 0
    ) -> Outcome:
        # On an interrupt, pan's workers give their shared memory back.
        limited = ["timeout", "--signal=INT", "--kill-after=10", str(time_limit)] if time_limit else []
        measured = measure([*limited, str(pan), *options], self.scratch, (0, 1))
        found = [
            re.findall(pattern, measured.output)
            for pattern in (r"errors: (\d+)", r"(\S+) states, stored", r"(\S+) transitions")
        ]
        if not all(found) or re.search(
            "depth too small|out of memory|MEMLIM bound|VECTORSZ", measured.output
        ):
            raise Failure(f"pan did not finish:\n{measured.output[-2000:]}")
        errors, states, transitions = (round(float(each[-1])) for each in found)
        return Outcome(
            seconds_before + measured.seconds,
            measured.peak_bytes,
            "violated" if errors else "holds",
            states,
            transitions - 1,
        )

    def warm(
        self, model: Model, build: PanBuild, *options: str, repeats: int = 0, time_limit: int = 0
    ) -> Outcome:
        """pan alone."""
        pan = self.built(model, build)
        return fastest(
            [self.search(pan, options, time_limit=time_limit) for _ in range(repeats or self.repeats)]
        )

    def cold(self, model: Model, build: PanBuild, *options: str) -> Outcome:
        """Generating, compiling and running."""
        pan = self.scratch / "pan"
        return fastest(
            [
                self.search(pan, options, self.generate(model, build, self.scratch))
                for _ in range(self.repeats)
            ]
        )
