"""The example contract, and seeded random ones."""

from __future__ import annotations

import json
import random
from typing import Any

from harness import ROOT
from suites import SuiteTest

SALE = (ROOT / "examples" / "contract" / "sale.erop").read_text(encoding="utf-8")
MARKS = {"Success": "S", "BizFail": "BF", "TecFail": "TF", "InitFail": "IF", "Timeout": "TO"}


def changed(old: str, new: str, text: str = SALE) -> str:
    assert old in text
    return text.replace(old, new, 1)


def events_of(test: dict[str, Any]) -> str:
    requests = [step["request"] for step in test["steps"]]
    return " ".join(
        f"{one['name']}_TO" if one["op"] == "expire" else f"{one['type']}_{MARKS[one['status']]}"
        for one in requests
    )


def held(line: dict[str, Any]) -> list[str]:
    return [
        f"{role}.{kind} {name}" for role, sets in line["rop"].items() for kind in sets for name in sets[kind]
    ]


def random_contract(seed: int) -> str:
    """Rules only grant later operations, so that every run ends."""
    draw = random.Random(seed)
    roles = ["a", "b", "c"][: draw.choice([2, 2, 3])]
    names = [f"O{i}" for i in range(draw.randint(2, 4))]

    def condition() -> str:
        name, role, days = draw.choice(names), draw.choice(roles), draw.randint(1, 4)
        return draw.choice(
            [
                f"e.ts {draw.choice(['<', '<=', '>', '>=', '==', '!='])} {days}d",
                f"{name} {draw.choice(['in', '!in'])} {role}.{draw.choice(['rights', 'obligs'])}",
                f"happened({name}, *, *, *, {draw.choice(['*', f'{days}d'])})",
                f"counthappened(*, {role}, *, Success, {days}d) {draw.choice(['<', '==', '>='])} {draw.randint(1, 2)}",
                f"e.originator == {role}",
            ]
        )

    def grants(first: int) -> str:
        text = ""
        for name in draw.sample(names[first:], min(len(names) - first, draw.randint(1, 2))):
            holder, other = draw.sample(roles, 2)
            terms = draw.choice(
                [f"({other})", f'({other}, "{draw.randint(1, 4)}d")', f"({other}, 2d)", "(3d)"]
            )
            text += f"{holder}.{draw.choice(['rights', 'obligs', 'obligs', 'prohibs'])} += {name}{terms} "
        return text or draw.choice(["success ", "terminate(BizFail) ", "pass "])

    text = f"roleplayer {', '.join(roles)};\nbusinessoperation {', '.join(names)};\n"
    text += f"when e is init then {grants(0)}end\n"
    for index, name in enumerate(names):
        spend = "".join(
            f"{role}.{kind} -= {name} " for role in roles for kind in ("rights", "obligs", "prohibs")
        )
        for mark in draw.sample(["S", "S", "BF", "TO"], draw.randint(2, 4)):
            guard = condition() if draw.random() < 0.3 else ""
            effect = grants(index + 1)
            if draw.random() < 0.3:
                effect = f"if ({condition()}) {effect}else {grants(index + 1)}endif "
            text += f"when e is {name}_{mark} {guard} then {spend}{effect}end\n"
    return text


class ContractTest(SuiteTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("sale.erop", SALE)

    def monitor(self, log: str | bytes, *words: str, contract: str = "sale.erop", code: int = 0) -> list[Any]:
        run = self.trawl("monitor", contract, self.write("log", log), *words, code=code)
        return [json.loads(line) for line in run.out.splitlines()]
