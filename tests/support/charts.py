"""The travel agent, and seeded random assertions with events for them."""

from __future__ import annotations

import random
import shutil

from harness import ROOT, CommandTest

TRAVEL = ROOT / "examples" / "travel"
# Strings that would end a literal, a comment or an element, if they were not escaped.
NASTY = ['"a"', '""', r'"\"); */ \\"', r'"\\u0022 ??/ \n $name$ {}"', '"</text><script>é😀"']


class RandomChart:
    """Its names are keywords, macros and parts of the generated interface."""

    def __init__(self, seed: int) -> None:
        self.draw = draw = random.Random(seed)
        self.name = f"Chart{seed}"
        # Each state, with the regions on the way to it.
        self.states: dict[str, dict[str, tuple[tuple[str, int], ...]]] = {"EOF": {}, "OTHER": {}}
        self.text = f"""assertion {self.name} {{
          record class {{ int long; string String; }}  record Task {{ class class; bool new; }}
          event reset(int this); event delete(Task Task, string std); event tr_in();
          var int errno = {self.value('int')}; var Task private; var string size; var bool _;
          timer t, u;
          fun int wait(int a, int b) = a > b ? a / b : a % (b - 1);
          {draw.choice(['', '', 'strict tr_in;'])}\n"""
        self.text += "".join(
            f"task {task} {{ {self.region(task, ())} {self.final(task)} }}\n" for task in self.states
        )
        self.text += "task Bare;\n" + "".join(self.rule() for _ in range(14)) + "}\n"

    def final(self, task: str) -> str:
        self.states[task]["Sz"] = ()
        return "final Sz;"

    def region(self, task: str, path: tuple[tuple[str, int], ...]) -> str:
        text = ""
        for _ in range(self.draw.randint(1, 2)):
            name = f"S{len(self.states[task])}"
            self.states[task][name] = path
            actions = "".join(
                f"{when} {self.block({})} " for when in ("entry", "exit") if self.draw.random() < 0.5
            )
            parts = self.draw.choice([0, 1, 2]) if len(path) < 2 else 0
            inner = "".join(f"region {{ {self.region(task, (*path, (name, i)))} }} " for i in range(parts))
            text += f"state {name} {{ {actions}{inner}}} "
        return text

    def value(self, kind: str) -> str:
        if kind == "class":
            return f"class({self.value('int')}, {self.value('string')})"
        if kind == "Task":
            return f"Task({self.value('class')}, {self.value('bool')})"
        numbers = ["0", "1", "2", "-1", "9223372036854775807", "-9223372036854775808"]
        return self.draw.choice({"int": numbers, "bool": ["true", "false"], "string": NASTY}[kind])

    PLACES = {
        "int": ["errno", "private.class.long"],
        "bool": ["_", "private.new"],
        "string": ["size", "private.class.String"],
        "class": ["private.class"],
        "Task": ["private"],
    }

    def expression(self, kind: str, given: dict[str, str], depth: int = 2) -> str:
        draw = self.draw

        def part(of: str) -> str:
            return self.expression(of, given, depth - 1)

        if depth == 0 or draw.random() < 0.3:
            return draw.choice(
                [self.value(kind), *self.PLACES[kind], *([given[kind]] if kind in given else [])]
            )
        if kind == "int":
            return draw.choice(
                [
                    f"({part(kind)} {draw.choice('++--**/%')} {part(kind)})",
                    f"-({part(kind)})",
                    f"wait({part(kind)}, 2)",
                ]
            )
        if kind == "bool":
            other, task = draw.choice(list(self.PLACES)), draw.choice(list(self.states))
            return draw.choice(
                [
                    f"({part(other)} {draw.choice(['==', '!='])} {part(other)})",
                    f"({part('int')} {draw.choice(['<', '<=', '>', '>='])} {part('int')})",
                    f"(!{part(kind)} {draw.choice(['&&', '||'])} {part(kind)})",
                    f"in({task}.{draw.choice(list(self.states[task]) or ['S0'])})",
                ]
            )
        return f"({part('bool')} ? {part(kind)} : {part(kind)})"

    def block(self, given: dict[str, str]) -> str:
        draw, kind = self.draw, self.draw.choice(list(self.PLACES))
        statements = [
            f"{draw.choice(self.PLACES[kind])} = {self.expression(kind, given)};",
            f"errno = errno * 3 + {draw.randint(1, 9)};",
            f"start {draw.choice('tu')} {draw.randint(1, 3)}s;",
            f"if ({self.expression('bool', given)}) stop t; else {{ errno -= 1; }}",
            f"if (errno % 23 == 0) fail {draw.choice(NASTY)};",
        ]
        return "{ " + " ".join(draw.sample(statements, 2)) + " }"

    def end(self, task: str, moves: bool) -> str:
        if task in ("*", "Bare"):
            return task
        states = self.states[task]
        source = self.draw.choice([name for name in states if name != "Sz"])
        sides = dict(states[source])
        targets = [
            name for name, path in states.items() if all(sides.get(outer, i) == i for outer, i in path)
        ]
        target = self.draw.choice([*targets[:-1] * 4, targets[-1]])
        return f"{task}({source} > {target})" if moves else f"{task}({source})"

    def rule(self) -> str:
        draw, kind = self.draw, self.draw.random()
        if kind < 0.25:
            trigger = f"timeout({draw.choice('tu')})" if kind > 0.04 else "[errno % 5 == 0]"
            return f"{self.end(draw.choice(list(self.states)), True)} : {trigger} / {self.block({})};\n"
        events: list[tuple[str, dict[str, str]]] = [
            ("reset(n)", {"int": "n"}),
            ("delete(x, y)", {"Task": "x", "string": "y"}),
            ("tr_in()", {}),
        ]
        event, given = draw.choice(events)
        ends = [self.end(task, draw.random() < 0.7) for task in draw.sample(["EOF", "OTHER", "Bare", "*"], 2)]
        guard = f"[{self.expression('bool', given)}]" if draw.random() < 0.4 else ""
        return f"{ends[0]} -> {ends[1]} : {event} {guard} / {self.block(given)};\n"

    def step(self) -> str:
        draw = self.draw
        if draw.random() < 0.2:
            return draw.choice([f"advance {draw.randint(1, 3)}s", "advance 1500ms", "expire"])
        event = draw.choice(
            [
                f"reset({self.value('int')})",
                f"delete({self.value('Task')}, {self.value('string')})",
                "tr_in()",
            ]
        )
        return "{} -> {} : {}".format(*draw.sample(["EOF", "OTHER", "Bare", "*"], 2), event)


class ChartTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(TRAVEL, self.folder, dirs_exist_ok=True)

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")
