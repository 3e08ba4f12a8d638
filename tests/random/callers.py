"""Seeded random programs for the reductions that a plain program seldom meets: calls by `run`, never claims, embedded C
and processes that compete for messages. Now and then one has a statement that makes such a reduction wrong."""

from __future__ import annotations

import re

from programs import Generator, Process

# Each accepts the runs that violate a common formula, as `spin -f` or a person would write it.
CLAIMS = [
    "accept: do :: !P od",
    "do :: !P -> break :: else od",
    "do :: atomic { !P -> assert(P) } :: true od",
    "do :: assert(P) od",
    "do :: true :: !P -> break od; accept: do :: !P od",
    "do :: true :: P && !Q -> break od; accept: do :: !Q od",
    "wait: do :: true :: !P -> goto accept od; accept: if :: true -> goto wait fi",
    "accept: do :: !Q :: !P && !Q -> break od; skip",
    "do :: P -> break :: else od; do :: P :: !P && Q -> break od; accept: do :: true od",
]
# These count steps.
COUNTING_CLAIMS = [
    "skip; skip; skip; skip; P",
    "do :: true :: P -> break od; P; P; !P",
    "accept: do :: P; true od",
    "do :: true :: P -> break od; accept: do :: Q; Q; !Q od",
]
# What can tell when a process was removed.
WITNESSES = ["g2 = _pid % 3", "assert(_pid < 4)", "x = _nr_pr % 3; g2 = x", "post!own", "g2 = own % 3"]


class Callers(Generator):
    def __init__(self, seed: int, with_c: bool) -> None:
        super().__init__(seed, beyond_spin=False)
        self.features -= {"priority", "last", "provided", "owned", "waiting", "count", "goto"}
        self.features -= {name for name in ("arrays", "timeout") if self.chance(0.6)}
        self.with_c = with_c
        self.sharing = self.random.choice([0.05, 0.15, 0.3])

    def c_statement(self) -> str:
        own = f"P{self.process.name}->"
        return self.pick(
            "c_code { ; }",
            "c_code { now.g1 = (now.g1 + 1) % 3; }",
            f"c_code {{ {own}x = now.{self.pick('g0', 'g1')}; }}",
            f"c_code {{ {own}y = ({own}y + 1) % 3; }}",
            f"c_expr {{ now.g1 != {self.small()} }}",
            "c_code { bump(); }",
            "c_code { now.kept = 1 - now.kept; }",
            "assert(c_expr { now.kept == 0 || now.g0 != 2 })",
        )

    def simple(self) -> str:
        return self.c_statement() if self.with_c and self.chance(0.3) else super().simple()

    def work(self) -> str:
        steps = [self.simple() for _ in range(self.random.randint(0, 2))]
        steps += self.random.choices(
            ["gb[i] = (gb[i] + 1) % 3", "x = gb[i]", "g0 = (g0 + 1) % 3"], k=self.chance(0.5)
        )
        if self.chance(0.06):
            steps.append(self.pick(*WITNESSES))
        self.random.shuffle(steps)
        return "; ".join(steps or ["skip"])

    def declarations(self) -> str:
        capacity = self.pick("0", "1") if "rendezvous" in self.features else "1"
        return f"byte x, y = {self.small()}, la[2]; chan own = [{capacity}] of {{ byte }}, to;"

    def callee(self, name: str, callees: list[str]) -> str:
        self.process = Process(name, self.channels)
        steps = [self.work()]
        if callees and self.chance(0.5):
            steps.append(
                self.pick(
                    f"run {self.pick(*callees)}(own, i); own?x", f"run {self.pick(*callees)}(back, 1 - i)"
                )
            )
        steps.append(self.pick("back!i", "back!i", "back!1; " + self.work(), "end: back?y", "skip"))
        body = "; ".join(steps)
        return f"proctype {name}(chan back; byte i) {{\n  {self.declarations()}\n  at{name}: {body}\n}}"

    def call(self, callees: list[str]) -> str:
        name = self.pick(*callees)
        return self.pick(
            f"run {name}(own, {self.pick('0', '1')}); own?x",
            f"run {name}(q[{self.pick('0', '1')}], {self.pick('0', '1')})",
            f"for (k : 0 .. 1) {{ run {name}(q[k], {self.pick('k', '1 - k', '0')}) }}",
            f"atomic {{ run {name}(q[0], 0); run {self.pick(*callees)}(q[1], 1) }}",
            f"if :: q[0]?x :: q[1]?x :: q[0]!1 fi; {self.simple()}",
            *([f"y = run {name}(own, 0); g2 = y % 3; own?_"] if self.chance(0.2) else []),
            *(["if :: post?to -> to!1 :: skip fi"] if self.chance(0.2) else []),
        )

    def caller(self, name: str, callees: list[str]) -> str:
        self.process = Process(name, self.channels)
        calls = "; ".join(self.call(callees) for _ in range(self.random.randint(1, 2)))
        if self.chance(0.3):
            wait = self.pick(
                "n == _nr_pr",
                "n == _nr_pr",
                "_nr_pr == 1",
                "_nr_pr <= 2",
                "if :: _nr_pr == 1 :: else -> g2 = 0 fi",
            )
            calls = self.pick(
                f"n = _nr_pr; {calls}; {wait}", f"n = _nr_pr; {calls}; {wait}", f"{calls}; n = _nr_pr; {wait}"
            )
        return f"active proctype {name}() {{\n  {self.declarations()} byte i, k, n;\n  {calls}; {self.work()}\n}}"

    def looper(self, name: str) -> str:
        """It goes on for ever, so that fairness has something to decide."""
        self.process = Process(name, self.channels)
        transfer = f"q[{self.pick('0', '0', '1')}]" + self.pick("!1", "?x")
        rest = self.pick("", "; g0 = (g0 + 1) % 3", "; g1 = 1 - g1 % 2", f"; {self.simple()}")
        body = self.pick(
            f"end: do :: {transfer}{rest} od", f"end: do :: {transfer}{rest} od", f"{transfer}; g0 = 2"
        )
        return f"active proctype {name}() {{\n  byte x, y, la[2];\n  {body}\n}}"

    def claim(self) -> str:
        shape = self.pick(*(COUNTING_CLAIMS if self.chance(0.2) else CLAIMS))
        atoms = {"P": self.atom(), "Q": self.atom()}
        words = re.split(r"\b([PQ])\b", shape)
        return "never { " + "".join(f"({atoms[word]})" if word in atoms else word for word in words) + " }"

    def program(self) -> str:
        lines = ["byte g0, g1, g2 = 1, ga[2], gb[2];", f"chan q[2] = [{self.pick('1', '2')}] of {{ byte }};"]
        lines.append("chan post = [1] of { chan };")
        lines += [f"chan {name} = [{int(name in self.buffers)}] of {{ byte }};" for name in self.channels]
        if self.with_c:
            lines += [
                'c_state "char kept" "Global"',
                "c_code { static void bump(void) { now.g0 = (now.g0 + 1) % 3; } }",
            ]
        loopers = self.random.choice([0, 0, 1, 3])
        lines += [self.looper(name) for name in "KLM"[:loopers]]
        if loopers < 3:
            lines += [self.callee("B", []), self.callee("A", ["B"])]
            lines += [self.caller(name, ["A", "B"]) for name in "CD"[: 1 + self.chance(0.2)]]
            self.watchable = ["A@atA", "B[2]@atB"] if self.chance(0.2) else []
        return "\n".join([*lines, f"ltl f {{ {self.formula()} }}", self.claim(), ""])


def random_callers(seed: int, with_c: bool = False) -> str:
    return Callers(seed, with_c).program()
