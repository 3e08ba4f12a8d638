"""Reading `.aut` and `.uio` files, their arithmetic, and the other commands on them."""

import json
import random
import unittest
from fractions import Fraction

from suites import SHOP, SuiteTest

HEAD = "resources r = 1\ninputs a\noutputs x\ninitial s\ns -> s : ?a\n"


def random_expression(rng, depth):
    """Its text, and its value where r is 1."""
    if depth == 0:
        return rng.choice(
            [("r", Fraction(1)), ("1.25", Fraction(5, 4)), ("(2/3)", Fraction(2, 3)), ("7", Fraction(7))]
        )
    (a, x), (b, y) = random_expression(rng, depth - 1), random_expression(rng, depth - 1)
    forms = [
        (f"({a} - {b} - 1)", x - y - 1),
        (f"({a} + {b} * 2)", x + y * 2),
        (f"({a} / ({b}^2 + 1))", x / (y**2 + 1)),
        (f"(-{a}^2)", -(x**2)),
        (f"min({a}, max({b}, 0))", min(x, max(y, Fraction(0)))),
        (f"({a} < {b} && !(r == 0) || false ? {a} : {b})", min(x, y)),
    ]
    return rng.choice(forms)


class Reading(SuiteTest):
    def assert_refused(self, name, text, *expected):
        error = self.trawl("check", self.write(name, text), "--syntax-only", code=2).err
        for part in expected:
            self.assertIn(part, error)

    def test_aut_as_people_save_it(self):
        text = (
            '\ufeff\r\n des(1,4 , 3)\r\n\r\n( 1, "?a (b, \\c)", 2 )\r\n(2,!x,0)\t\r\n(0, i, 0)\r\n(0,"tau",0)'
        )
        self.assertEqual(self.traces(self.write("M.AUT", text)), ["?a (b, \\c) !x"])

    def test_bad_aut(self):
        for text, *expected in [
            ("", "m.aut:1", "expected 'des"),
            ("des (0, 2, 2)\n(0, !x, 1)\n", "m.aut:1:9", "declares 2 transitions, but the file has 1"),
            ("des (0, 1, 2)\n\n(0, !x, 2)\n", "m.aut:3:9", "out of range"),
            ("des (2, 0, 2)\n", "m.aut:1:6", "out of range"),
            ("des (0, 1, 99999999999)\n", "m.aut:1:12"),
            ('des (0, 1, 2)\n(0, "!x, 1)\n', "m.aut:2:5", "closing quote"),
            ("des (0, 1, 2)\n(0, delta, 0)\n", "m.aut:2:5", "'delta' must not be written"),
            ("des (0, 1, 2)\n(0, !x)\n", "m.aut:2:1", "(FROM, LABEL, TO)"),
        ]:
            self.assert_refused("m.aut", text, *expected)

    def test_the_relations_need_every_label_classified(self):
        model = self.write("m.aut", "des (0, 3, 3)\n(0, coin, 1)\n(1, grind, 2)\n(2, tea, 0)\n")
        self.assertIn(
            "m.aut:3: error: 'grind'",
            self.trawl("conform", model, model, "--input", "coin", "--output", "tea", code=2).err,
        )
        self.trawl("conform", model, model, "--input", "coin", "--output", "tea", "--hide", "grind")
        other = self.write("other.aut", "des (0, 1, 2)\n(0, !a, 1)\n")
        self.assertIn(
            "an output of other.aut",
            self.trawl("conform", self.write("a.aut", "des (0,1,1)\n(0,?a,0)"), other, code=2).err,
        )

    def test_the_order_of_lines_does_not_matter(self):
        words = ["--criterion", "ioco", "--depth", "4", "--relation", "ioco_u"]
        backwards = "\r\n".join(reversed(SHOP.splitlines()))
        self.assertEqual(
            self.generate(self.write("a.uio", backwards), *words),
            self.generate(self.write("b.uio", SHOP), *words),
        )

    def test_bad_uio(self):
        for line, *expected in [
            ("s -> s : !a", "m.uio:6:11", "not among the outputs"),
            ("s -> s : ?a cost r 1", "m.uio:6:13", "only an output"),
            ("s -> s : !x cost r -1", "m.uio:6:20", "must not be negative"),
            ("s -> s : !x cost r r", "m.uio:6:20", "expected a constant"),
            ("s -> s : !x cost r 1,5", "m.uio:6:21", "no comma"),
            ("s -> s : !x cost r 1/0", "division by zero"),
            ("s -> s : !x when 0 < r < 2", "expected an amount"),
            ("s -> s : !x when r", "expected a condition"),
            ("s -> s : !x when", "m.uio:6:17"),
            ("utility r ^ (1/2)", "natural number"),
            ("utility 99999999999999999999", "too many digits"),
            ("utility in t: r", "'t' is in no transition"),
            ("utility " + "(" * 5000 + "r" + ")" * 5000, "m.uio:6"),
            ("utility r" + " + r" * 100_000, "operators deep"),
            ("outputs a", "both an input and an output"),
            ("resource q = 1", "did you mean 'resources'"),
        ]:
            self.assert_refused("m.uio", HEAD + line + "\n", *expected)


class Meaning(SuiteTest):
    def utility(self, expression):
        run = self.trawl(
            "mock", self.write("m.uio", f"{HEAD}utility {expression}\n"), typed='{"op":"observe"}\n'
        )
        reply = json.loads(run.out)
        return reply.get("utility", reply.get("error"))

    def test_arithmetic_is_exact(self):
        rng = random.Random(1)
        for _ in range(40):
            text, value = random_expression(rng, 2)
            self.assertEqual(Fraction(self.utility(text)), value, text)
        for text, shown in [
            ("0.1 + 0.2", "0.3"),
            ("-2/6", "-1/3"),
            ("-1/8", "-0.125"),
            ("2^62", str(2**62)),
            ("2^3^2", "512"),
        ]:
            self.assertEqual(self.utility(text), shown)
        self.assertIn("overflow", self.utility("(r + 1)^63"))

    def test_check_simulate_and_export(self):
        shop = self.write("shop.uio", SHOP)
        self.trawl("check", shop, "--ltl", "[] (paid -> <> idle)", "--invariant", "money <= 18.5")
        [found] = self.judge("check", shop, "--invariant", "money < 17", code=10).json["properties"]
        self.assertEqual(found["trace"]["steps"][-1]["changes"]["money"], "18.5")
        self.trawl("replay", shop, "result.json", code=10)
        self.assertTrue(
            self.trawl("simulate", shop, "--steps", "2", "--show", "output", code=None).out.startswith(
                "?order\n!quote\n"
            )
        )
        self.trawl("export", shop, "--to", "aut", "-o", "shop.aut")
        self.assertRegex((self.folder / "shop.aut").read_text(), r"^des \(0, \d+, 10\)")
        self.trawl("conform", "shop.aut", "shop.aut", "--depth", "99")


if __name__ == "__main__":
    unittest.main()
