"""Abstraction by ranges for an `int`, whose classes have too many values to try."""

import random
import unittest

from harness import CommandTest

CLASSES = "abstract x: below = -2147483648..-1, zero = 0, few = 1..1000000000, many = 1000000001..2147483647"


def loop(*options, kind="int"):
    return f"{kind} x; byte y; active proctype p() {{ do {''.join(f':: {o} ' for o in options)} od }}"


class WideClasses(CommandTest):
    def audit(self, model, *words, classes=CLASSES, code=None):
        files = self.write("m.pml", model), self.write("m.audit", classes)
        return self.judge("audit", *files, *words, "--backend=interpreter", "--threads=1", code=code)

    def test_a_counter_with_a_billion_values(self):
        model = loop("d_step { x < 1000000000 -> x++ }", "d_step { x > 0 -> x-- }")
        run = self.audit(model, "--ltl=[](x >= 0 && x <= 1000000000)")
        self.assertEqual([run.verdicts()[name] for name in ("deadlock", "formula_0")], ["holds"] * 2)
        run = self.audit(model.replace("x < ", "x <= "), "--ltl=[](x <= 1000000000)")
        self.assertEqual(run.verdicts()["formula_0"], "unknown")
        self.assertIn(
            "not constant on the class few",
            self.audit(model, "--ltl=[](x != 123456789)", code=2).err,
        )

    def test_one_value_in_a_class_is_not_missed(self):
        for check in (
            "assert(x != 500000000)",
            "assert(x - 70 != 500000000 + y)",
            "assert(x % 1000 != 777)",
            "assert(x * 3 != 1500000)",
            "assert(x / 1000 != 5000)",
            "assert((x & 1048575) != 77777)",
            "d_step { y = x >> 20; assert(y != 9) }",
            "d_step { y = 0; do :: y < 200 -> y++; x-- :: else -> break od; assert(x != 500000000); x = 0 }",
        ):
            run = self.audit(loop("d_step { x < 1000000000 -> x++ }", check), "--max-states=2000")
            self.assertEqual(run.verdicts()["assertions"], "unknown", check)

    def test_the_graph_is_that_of_trying_every_value(self):
        classes = "abstract x in -400..400: low = -400..-1, zero = 0, middle = 1..250, high = 251..400"
        for seed in range(12):
            draw = random.Random(seed)

            def option():
                number, step = draw.randint(-300, 300), draw.randint(1, 9)
                guard = draw.choice(
                    [
                        f"x == {number}",
                        f"x + {step} > {number}",
                        f"x % {step} == 2",
                        "!x",
                        "true",
                    ]
                )
                then = draw.choice(
                    [
                        f"y = x - {step} == {draw.randint(-300, 300)}",
                        f"y = (x % 7 == {step})",
                        "skip",
                    ]
                )
                return f"atomic {{ {guard} -> x = x {draw.choice('+-')} {step}; {then} }}"

            options = [option() for _ in range(4)] + ["x++", "x--"]
            # Every value of a `short` is tried.
            wide, narrow = (
                self.audit(loop(*options, kind=kind), classes=classes) for kind in ("int", "short")
            )
            self.assertEqual(
                (wide.counts()[0], wide.verdicts()),
                (narrow.counts()[0], narrow.verdicts()),
                options,
            )


unittest.main()
