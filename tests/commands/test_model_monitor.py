"""`monitor MODEL LOG`: is the log a run of the model?"""

import importlib
import json
import os
import random
import re
import sys
import unittest

from harness import ROOT, CommandTest

sys.path.insert(0, str(ROOT / "tests" / "random"))
random_program = importlib.import_module("programs").random_program

SHOP = r"""
chan bank = [0] of { byte };
active proctype shop() {
  bool rich;
end:
  do
  :: printf("order\n");
     if :: rich = true :: rich = false fi;
     printf("quote\n");
     if :: rich -> bank!7; printf("ship\n") :: !rich -> printf("refuse\n") fi
  od
}
active proctype teller() { end: do :: bank?_ od }
"""


class Network:
    """Random automata that share a variable, with their meaning worked out here and not by trawl."""

    def __init__(self, draw):
        def edge():
            printed = draw.choice([[], [], ["a"], ["b"], ["c"], ["a", "c"]])
            return (
                draw.choice([None, None, 0, 1]),
                printed,
                draw.choice([None, 0, 1, 2]),
                draw.randrange(3),
            )

        self.processes = [
            [[edge() for _ in range(draw.randint(1, 3))] for _ in range(3)] for _ in range(draw.randint(1, 3))
        ]
        self.start = ((), 0, (0,) * len(self.processes))

    def promela(self):
        text = "byte v;\n"
        for number, states in enumerate(self.processes):
            text += f"active proctype p{number}() {{ byte t;\n"
            for state, edges in enumerate(states):
                text += f"s{state}: if\n"
                for needs, printed, stores, target in edges:
                    steps = ["true" if needs is None else f"v == {needs}"]
                    steps += [f'printf("{word}\\n")' for word in printed]
                    steps += [] if stores is None else [f"v = {stores}"]
                    text += f":: atomic {{ {'; '.join(steps)} }}; t = 1 - t; goto s{target}\n"
                text += "fi;\n"
            text += "}\n"
        return text

    def moves(self, configuration):
        unprinted, value, places = configuration
        if unprinted:
            yield unprinted[0], (unprinted[1:], value, places)
            return
        for number, place in enumerate(places):
            for needs, printed, stores, target in self.processes[number][place]:
                if needs in (None, value):
                    moved = (*places[:number], target, *places[number + 1 :])
                    yield None, (
                        tuple(printed),
                        value if stores is None else stores,
                        moved,
                    )

    def steps(self, configurations):
        seen, waiting = set(configurations), list(configurations)
        visible: dict[str, set[object]] = {}
        while waiting:
            for label, target in self.moves(waiting.pop()):
                if label:
                    visible.setdefault(label, set()).add(target)
                elif target not in seen:
                    seen.add(target)
                    waiting.append(target)
        return visible

    def first_fault(self, log):
        current = {self.start}
        for index, event in enumerate(log):
            visible = self.steps(current)
            if event not in visible:
                return index, sorted(visible)
            current = visible[event]
        return None


def mutated(log, draw):
    log, at = list(log), draw.randrange(len(log))
    log[at : at + 1] = draw.choice([[], [draw.choice("abc")], [log[at], draw.choice("abc")], [log[at]] * 2])
    return log


class Models(CommandTest):
    def monitor(self, log, *words, code, model=SHOP, name="run.log"):
        return self.judge(
            "monitor",
            self.write("m.pml", model),
            self.write(name, log),
            *words,
            code=code,
        )

    def test_a_later_line_settles_a_hidden_choice(self):
        run = self.monitor("order\nquote\nship\n\norder\r\n  quote\nrefuse", code=0)
        self.assertEqual([run.json["summary"][count] for count in ("events", "passed")], [6, 1])

    def test_the_first_unexplained_line_is_named(self):
        run = self.monitor("order\n\nquote\norder\nnonsense\n", code=10)
        self.assertEqual(
            run.json["violations"],
            [
                {
                    "file": "run.log",
                    "line": 4,
                    "key": "",
                    "event": "order",
                    "allowed": ["refuse", "ship"],
                }
            ],
        )
        self.assertRegex(run.out, r'run.log:4: .*"order".*"refuse" or "ship"')
        self.assertIn("run.log:4", run.property("run")["message"])

    def test_what_is_observed(self):
        log = "order\nquote\nbank!7\nship\n"
        self.monitor(log, code=10)
        self.monitor(log, "--observe=print", "--observe=chan=bank", code=0)
        self.monitor(
            log.replace("7", "8"),
            "--observe=print=^order",
            "--observe=chan=bank",
            code=10,
        )
        self.monitor("DEBUG x\norder\nship\n", "--hide=^DEBUG", "--hide=quote", code=0)
        self.monitor("noise\norder\nnoise\norder\n", "--observe=print=^order", code=0)
        self.monitor("Neuer Auftrag\n", "--rename=Neuer Auftrag=order", code=0)

    def test_nothing_judged_is_never_green(self):
        for log, words in (
            ("", ["--format=text"]),
            ("\n \n", ["--format=auto"]),
            ("x\n", ["--hide=x"]),
            ("x\n", ["--observe=print=order"]),
        ):
            self.assertIn("nothing was judged", self.monitor(log, *words, code=11).err)
        self.monitor('{"name": "order"}\n', name="run.jsonl", code=2)
        self.monitor('{"name": "order"}\n', "--skip-bad", name="run.jsonl", code=11)
        self.monitor('{"event": "order", "case_id": 1}\n', code=2)
        self.monitor('{"event": "order", "orderId": 1}\n', code=2)
        self.monitor('{"event": "order", "orderId": 1}\n', "--field=key=", code=0)
        self.monitor('{"event": "order"}\n', "--field=key=id", code=2)
        self.monitor("order\n", "--field=key=id", code=2)

    def test_a_line_may_be_printed_in_parts(self):
        model = r'active proctype p() { printf("x = "); printf("1\ny"); printf("=2\n"); printf("a\n"); printf("b\n") }'
        for log, code in (
            ("x = 1\ny=2\na\nb", 0),
            ("x =\n1\ny\n=2", 0),
            ("x = 1\ny=2\nab", 10),
            ("x = 1y", 10),
        ):
            self.monitor(log, model=model, code=code)

    def test_arguments_follow_the_name(self):
        model = r'active proctype p() { printf("pay 5 cash\n"); printf("ship\n") }'
        for amount, code in ((5, 0), (6, 10)):
            lines = [
                {"event": "pay", "args": {"n": amount, "how": "cash"}},
                {"event": "ship", "args": [1]},
            ]
            self.monitor("\n".join(map(json.dumps, lines)), model=model, code=code)

    def test_an_unfinished_run(self):
        self.monitor("order\nquote\n", code=0)
        self.assertIn(
            "run.log:2",
            self.monitor("order\nquote\n", "--require-finished", code=11).err,
        )
        self.monitor("order\nquote\nship\n", "--require-finished", code=0)

    def test_too_many_hidden_states_give_unknown(self):
        model = r'int n; active proctype p() { do :: n++ :: n < 0 -> printf("x\n") od }'
        self.assertIn(
            "--max-closure",
            self.monitor("x\n", "--max-closure=1000", model=model, code=11).err,
        )

    def test_other_languages_and_options(self):
        self.write("m.aut", "des (0, 3, 3)\n(0, ?coin, 1)\n(1, tau, 2)\n(2, !tea, 0)\n")
        self.trawl("monitor", "m.aut", typed="coin\n!tea\n?coin\n")
        self.trawl("monitor", "m.aut", typed="!coin\n", code=10)
        self.assertIn("--history", self.monitor("order", "--history=3", code=2).err)
        self.monitor("3", "-DN=3", model=r'init { printf("%d\n", N) }', code=0)

    def test_a_followed_log_ends_at_its_violation(self):
        process = self.start(
            "monitor",
            self.write("m.pml", SHOP),
            self.write("run.log", "order\n"),
            "--follow",
        )
        with open(self.folder / "run.log", "a", encoding="utf-8") as log:
            log.write("ship\n")
        self.assertIn("run.log:2", self.finish(process, 10).out)

    def test_memory_does_not_grow_with_the_log(self):
        self.write(
            "m.pml",
            r'int n; active proctype p() { do :: d_step { printf("%d\n", n); n++ } od }',
        )

        def peak(lines):
            process = self.start("monitor", "m.pml")
            assert process.stdin is not None
            process.stdin.write("".join(f"{n}\n" for n in range(lines)) + "\n" * (1 << 20))
            process.stdin.flush()
            with open(f"/proc/{process.pid}/status", encoding="utf-8") as status:
                size = int(re.findall(r"VmHWM:\s*(\d+)", status.read())[0])
            self.finish(process, 0)
            return size

        self.assertLess(peak(300_000) - peak(100_000), 4096)

    def test_a_reference_agrees_on_mutated_logs(self):
        verdicts = set()
        for seed in range(25):
            draw = random.Random(seed)
            network = Network(draw)
            self.write("m.pml", network.promela())
            words = (
                "simulate",
                "m.pml",
                f"--seed={seed}",
                "--steps=40",
                "--show=output",
            )
            simulated = self.trawl(*words, code=None).out.split()
            if not simulated:
                continue
            self.assertIsNone(network.first_fault(simulated))
            logs = [simulated] + [mutated(simulated, draw) for _ in range(20)]
            for number, log in enumerate(logs):
                self.write(f"runs{seed}/{number}", "\n".join(log))
            run = self.judge("monitor", "m.pml", f"runs{seed}", code=None)
            found = {one["file"]: (one["line"] - 1, one["allowed"]) for one in run.json["violations"]}
            for number, log in enumerate(logs):
                self.assertEqual(
                    found.get(f"runs{seed}/{number}"),
                    network.first_fault(log),
                    (seed, log),
                )
                verdicts.add(network.first_fault(log) is None)
        self.assertEqual(verdicts, {True, False})

    def test_simulated_logs_of_random_programs_are_accepted(self):
        accepted = 0
        for seed in range(int(os.environ.get("RANDOM_PROGRAMS", 30))):
            ends = random.Random(seed)
            text = re.sub(
                r"\b(g\d|x|y) = (\d)\b(?!,)",
                lambda store: store[0] + f'; printf("{store[1]}%d{ends.choice([" ", chr(92) + "n"])}", g1)',
                random_program(seed).replace("g2 = 1,", "g2,"),
            )
            self.write("m.pml", text)
            run = self.trawl(
                "simulate",
                "m.pml",
                f"--seed={seed}",
                "--steps=60",
                "--show=output",
                code=None,
            )
            if run.code == 0 and run.out.strip():
                self.monitor(run.out, model=text, code=0)
                accepted += 1
        self.assertGreater(accepted, 5)


unittest.main()
