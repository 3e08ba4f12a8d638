"""Seeded random Promela programs, small enough to search in milliseconds and odd enough to find corners."""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

RARE_FEATURES = ["unless", "timeout", "provided", "priority", "last", "errors", "count", "remote", "order"]
COMMON_FEATURES = ["buffers", "rendezvous", "atomic", "d_step", "run", "goto", "arrays", "mobile"]
# What few processes do to each other only by way of the system: timeouts, and channels that end and begin.
CORNER_FEATURES = ["waiting", "owned", "labels"]
# SPIN cannot search the first, and gives the second another meaning.
BEYOND_SPIN = ["inner cycles", "hidden"]


@dataclass(frozen=True)
class Setting:
    """Where a statement stands."""

    depth: int = 0
    in_loop: bool = False
    in_atomic: bool = False


@dataclass
class Process:
    name: str
    channels: list[str]
    labels: list[str] = field(default_factory=list)


class Generator:
    def __init__(self, seed: int, beyond_spin: bool) -> None:
        self.random = random.Random(seed)
        self.features = {name for name in COMMON_FEATURES if self.chance(0.5)}
        self.features |= {name for name in RARE_FEATURES if self.chance(0.12)}
        self.features |= {name for name in CORNER_FEATURES if self.chance(0.25)}
        self.features |= {name for name in BEYOND_SPIN if beyond_spin and self.chance(0.25)}
        if "owned" in self.features:
            self.features |= {"run", "count"}
        if "inner cycles" in self.features:
            self.features.add("atomic")
        if "rendezvous" in self.features:
            self.features.discard("priority")
        # The more a program keeps to its locals, the more the reductions have to do.
        self.sharing = self.random.choice([0.05, 0.2, 0.5])
        self.buffers = ["b0", "b1"] if "buffers" in self.features else []
        self.channels = self.buffers + (["r0", "r1"] if "rendezvous" in self.features else [])
        self.process = Process("", [])
        self.watchable: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def has(self, feature: str, probability: float = 1) -> bool:
        return feature in self.features and self.chance(probability)

    def small(self) -> str:
        return self.pick("0", "1", "2")

    def variable(self) -> str:
        if self.has("arrays", 0.2):
            index = self.pick("0", "1", "_pid % 2", "x % 2", *(["y"] if self.has("errors") else []))
            return f"{'ga' if self.chance(self.sharing) else 'la'}[{index}]"
        return self.pick("g0", "g1", "g2") if self.chance(self.sharing) else self.pick("x", "y")

    def value(self) -> str:
        if self.has("errors", 0.05):
            return f"2 / {self.variable()}"
        return self.pick(
            self.small(), self.variable(), f"({self.variable()} + 1) % 3", f"({self.comparison()} -> 1 : 2)"
        )

    def comparison(self) -> str:
        return f"{self.variable()} {self.pick('==', '!=', '!=', '<', '<=', '>=')} {self.small()}"

    def condition(self) -> str:
        if self.has("timeout", 0.2) or self.has("waiting", 0.3):
            return "timeout"
        if self.has("last", 0.2):
            return f"_last != {self.small()}"
        if self.has("count", 0.2):
            return f"_nr_pr {self.pick('<=', '>=')} {self.pick('2', '3')}"
        if self.watchable and self.has("remote", 0.3):
            return self.pick("", "!") + f"({self.pick(*self.watchable)})"
        if self.buffers and self.chance(0.12):
            channel = self.pick(*self.buffers)
            return self.pick(
                f"len({channel}) < 2", f"nempty({channel})", f"nfull({channel})", f"{channel}?[1]"
            )
        if self.chance(0.2):
            return f"{self.comparison()} {self.pick('&&', '||')} {self.comparison()}"
        return self.comparison()

    def transfer(self) -> str:
        channel = self.pick(*self.process.channels)
        if channel in self.buffers and self.has("order", 0.4):
            return self.pick(f"{channel}!!{self.small()}", f"{channel}??{self.small()}", f"{channel}?<x>")
        # Each process keeps mostly to one end of a channel, as real ones do.
        sends = (sum(map(ord, channel + self.process.name)) % 2 == 0) != self.chance(0.15)
        if sends:
            return f"{channel}!{self.pick(self.small(), self.variable())}"
        return f"{channel}?{self.pick(self.variable(), self.variable(), '_', self.small(), 'eval(x)')}"

    def assignment(self) -> str:
        return f"{self.variable()} = {self.value()}"

    def use_of_owned_channel(self) -> str:
        """Processes post their own channels, which others may go on using after their end."""
        return self.pick(
            "post!box",
            "post?to",
            "post?to; to!1",
            "post?to; x = len(to)",
            "post?to; if :: to!1 :: y = 0 fi",
            "if :: box?x :: else fi",
        )

    def simple(self) -> str:
        if self.has("owned", 0.3):
            return self.use_of_owned_channel()
        if self.has("hidden", 0.1):
            return self.pick(f"atomic {{ h = {self.small()}; {self.simple()}; x = h }}", "h = 1")
        if self.process.channels and self.chance(0.35):
            return self.transfer()
        if self.has("priority", 0.1):
            return f"set_priority(_pid, {self.pick('1', '2', '3')})"
        kinds: list[Callable[[], str]] = [
            self.assignment,
            self.condition,
            lambda: f"assert({self.comparison()} || {self.comparison()})",
            lambda: self.pick("skip", f'printf("%d", {self.variable()})', "select (y : 0 .. 1)"),
        ]
        return self.random.choices(kinds, [6, 2, 1, 1])[0]()

    def d_step(self) -> str:
        steps = [
            self.pick(
                self.condition(), self.assignment(), f"if :: {self.comparison()} :: {self.comparison()} fi"
            )
        ]
        for _ in range(self.random.randint(1, 2)):
            choice = f"if :: {self.comparison()} -> {self.assignment()} :: else fi"
            loop = f"do :: x < 2 -> x++ :: else -> break od; {self.assignment()}"
            steps.append(self.pick(self.assignment(), self.assignment(), choice, loop))
        # SPIN refuses a jump to a d_step, so one never stands where a loop ends.
        return f"{self.pick(self.assignment(), self.comparison())}; d_step {{ {'; '.join(steps)} }}"

    def options(self, setting: Setting) -> str:
        options = [self.sequence(setting) for _ in range(self.random.randint(1, 3))]
        # A choice that opens an option lends it its `else`, and two are refused.
        lending = [option for option in options if re.match(r"(atomic { )*(if|do) .*else", option)]
        options = [option for option in options if option not in lending[1:]]
        if self.has("d_step", 0.3):
            options.append(self.d_step().split("; ", 1)[1])
        if self.chance(0.4) and not lending:
            options.insert(self.random.randint(0, len(options)), f"else -> {self.simple()}")
        return " ".join(f":: {option}" for option in options)

    def statement(self, setting: Setting) -> str:
        inner = replace(setting, depth=setting.depth + 1)
        if setting.depth >= 2 or self.chance(0.55):
            return self.simple()
        if self.has("inner cycles", 0.3):
            loop = f"do :: {self.simple()} :: {self.simple()}; {self.assignment()} :: break od"
            return f"atomic {{ {self.simple()}; {loop} }}"
        if self.has("atomic", 0.4):
            return f"atomic {{ {self.sequence(replace(inner, in_atomic=True, in_loop=inner.in_loop))} }}"
        if self.has("d_step", 0.25):
            return self.d_step()
        if self.has("unless", 0.5):
            return f"{{ {self.simple()}; {self.sequence(inner)} }} unless {{ {self.condition()}; {self.simple()} }}"
        if setting.in_atomic and self.chance(0.2):
            return "do :: y < 2 -> y++ :: break od"
        if not setting.in_atomic and self.chance(0.25):
            return f"do {self.options(replace(inner, in_loop=True))} :: {self.condition()} -> break od"
        return f"if {self.options(inner)} fi"

    def sequence(self, setting: Setting) -> str:
        steps = [self.statement(setting) for _ in range(self.random.randint(1, 3))]
        if setting.in_loop and self.chance(0.1):
            steps.append("break")
        elif self.process.labels and self.has("goto", 0.15):
            steps.append(f"goto {self.pick(*self.process.labels)}")
        return "; ".join(steps)

    def body(self) -> str:
        parts = []
        for index in range(self.random.randint(1, 3)):
            kinds = ["progress", "accept"] if self.has("labels", 0.3) else ["at", "at", "end"]
            label = self.pick(*kinds) + f"{self.process.name}{index}"
            self.process.labels.append(label)
            loops = self.chance(0.35)
            code = f"do {self.options(Setting(1, True))} od" if loops else self.statement(Setting())
            if self.has("waiting", 0.4):
                code = f"do :: timeout -> {self.assignment()} od"
            parts.append(f"{label}: {code}")
        return ";\n  ".join(parts)

    def proctype(self, name: str, started: bool) -> str:
        mobile = started and bool(self.channels) and self.has("mobile")
        self.process = Process(name, self.channels + (["link"] * 4 if mobile else []))
        head = (
            f"proctype {name}(chan link)"
            if started
            else f"active [{self.pick('1', '1', '1', '2')}] proctype {name}()"
        )
        if not started and self.has("priority", 0.5):
            head += " priority 2"
        if self.has("provided", 0.5):
            head += f" provided (g0 != {self.pick('1', '2')})"
        owned = " chan box = [1] of { byte }; chan to;" if self.has("owned") else ""
        body = self.body()
        if started and self.has("owned", 0.5):
            body = f"{self.process.labels[0]}: post!box"
        text = f"{head} {{\n  byte x, y = {self.small()}, la[2];{owned}\n  {body}\n}}"
        if not started:
            self.watchable += [f"{name}@{label}" for label in self.process.labels]
        return text

    def starter(self, names: list[str]) -> str:
        links = [*self.channels, "own"]
        runs = "; ".join(f"run {name}({self.pick(*links)})" for name in names)
        if self.has("owned"):
            runs += f"; {self.pick('skip', 'timeout', '_nr_pr <= 3')}; run {self.pick(*names)}({self.pick(*links)})"
        own = f"chan own = [{self.pick('1', '2')}] of {{ byte }};"
        rest = self.pick("skip", "own!1", "own?_", "g0 = 1")
        return f"init {{ {own} {self.pick(runs, f'atomic {{ {runs} }}')}; {rest} }}"

    def atom(self) -> str:
        if self.watchable and self.chance(0.25):
            return self.pick(*self.watchable)
        if self.buffers and self.chance(0.15):
            return f"len({self.pick(*self.buffers)}) == 0"
        return f"{self.pick('g0', 'g0', 'g1')} {self.pick('==', '!=')} {self.small()}"

    def formula(self) -> str:
        shapes = [
            "[] (P)",
            "<> (P)",
            "[] <> (P)",
            "<> [] (P)",
            "[] ((P) -> <> (Q))",
            "(P) U (Q)",
            "[] ((P) -> [] (Q))",
        ]
        shapes += ["([] <> (P)) -> ([] <> (Q))", "(<> (P)) -> ((Q) U (P))", "<> ((P) && <> (Q))"]
        return self.pick(*shapes).replace("(P)", f"({self.atom()})").replace("(Q)", f"({self.atom()})")

    def trace_block(self) -> str:
        first, second = (self.pick(*self.buffers) + self.pick("!_", "?_") for _ in range(2))
        if self.chance(0.5):
            return f"trace {{ end: do :: {first}; {second} od }}"
        return f"notrace {{ end0: {first}; end1: {second}; end2: {first} }}"

    def program(self) -> str:
        lines = ["byte g0, g1, g2 = 1, ga[2];"]
        if self.has("hidden"):
            lines.append("hidden byte h;")
        if self.has("owned"):
            lines.append("chan post = [1] of { chan };")
        lines += [
            f"chan {name} = [{self.pick('1', '2') if name in self.buffers else 0}] of {{ byte }};"
            for name in self.channels
        ]
        names = ["A", "B", "C"][: self.random.randint(2, 3)]
        started = [name for name in names if self.has("run", 0.6)]
        lines += [self.proctype(name, name in started) for name in names]
        if started:
            lines.append(self.starter(started))
        lines.append(f"ltl f {{ {self.formula()} }}")
        if self.buffers and self.chance(0.15):
            lines.append(self.trace_block())
        return "\n".join([*lines, ""])


def random_program(seed: int, beyond_spin: bool = False) -> str:
    return Generator(seed, beyond_spin).program()
