"""BPEL: "holds" covers every way of writing an open value, and the numbers at the ends of the doubles."""

import itertools
import math
import operator
import random
import re
import unittest

from processes import copy
from services import (
    ServiceTest,
    answering,
    correlated,
    definitions,
    executable,
    field,
    order,
    restricted,
    when,
)

HOLDS, VIOLATED, UNKNOWN = 0, 10, 11
A, B = "$in.p/a", "$in.p/b"
VARIABLES = (
    '<variable name="i" type="xs:int"/><variable name="f" type="xs:float"/><variable name="yes" type="xs:boolean"/>'
    '<variable name="s" type="xs:string"/>'
)
INT, TEXT, FLAG, DOUBLE = (field("a", kind) for kind in ("int", "string", "boolean", "double"))
FEW = restricted("a", "int", minInclusive=1, maxInclusive=9)
NIL = field("a", "int", 'nillable="true"')
XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'


def then(*steps):
    return f"<sequence>{''.join(steps)}</sequence>"


CASES = {
    "a plus sign in a text": (TEXT, copy(A, "$i") + when(f"$i = 5 and not({A} = 5)"), VIOLATED),
    "an exponent in a text": (TEXT, copy(A, "$f") + when(f"$f = -5 and not({A} < 0)"), VIOLATED),
    "a text that is read alike": (TEXT, when(f"{A} = 5", then(copy(A, "$i"), when("$i != 5"))), HOLDS),
    "a text that is a constant": (TEXT, when(f"{A} = '+5'", then(copy(A, "$i"), when("$i != 5"))), HOLDS),
    "space around a truth value": (
        TEXT,
        when(f"{A} != '' and {A} != 'false' and not({A} = 0)", then(copy(A, "$yes"), when("not($yes)"))),
        VIOLATED,
    ),
    "a zero in front": (INT, when(f"{A} = 5 and {A} != '5'"), VIOLATED),
    "a zero in front of one of a few": (FEW, when(f"{A} = 5 and {A} != '5'"), VIOLATED),
    "a zero in front of the only one": (restricted("a", "int", enumeration=5), when(f"{A} != '5'"), VIOLATED),
    "a constant with zeros": (field("a", "decimal"), when(f"{A} = '1.50'"), VIOLATED),
    "a point in an integer": (INT, when(f"{A} = '5.0'"), HOLDS),
    "zeros that a pattern asks for": (
        restricted("a", "byte", pattern=r"\d\d"),
        when(f"{A} * 2 = 6"),
        VIOLATED,
    ),
    "two spellings of one number": (INT + field("b", "int"), when(f"{A} - {B} = 0 and {A} != {B}"), VIOLATED),
    "one spelling of two numbers": (INT + field("b", "int"), when(f"{A} < {B} and {A} = {B}"), HOLDS),
    "the length of one of a few": (FEW, when(f"string-length({A}) = 7"), UNKNOWN),
    "one of a few, searched for": (FEW, when("string-length($in.p//a) = 7"), UNKNOWN),
    "a letter in one of a few": (FEW, when(f"contains({A}, 'x')"), HOLDS),
    "rounding beside a test of the text": (
        field("a", "decimal"),
        when(f"{A} != '1' and {A} div 2 > 10 and {A} <= 0"),
        HOLDS,
    ),
    "a truth value as a digit": (FLAG, when(f"{A} != 'true' and {A} != 'false'"), VIOLATED),
    "no fifth truth value": (FLAG, when(f"{A} != 'true' and {A} != 'false' and not({A} < 2)"), HOLDS),
    "a fixed truth value": (field("a", "boolean", 'fixed="true"'), when(f"{A} = 1"), VIOLATED),
    "nil as a digit": (NIL, when(f"{A} = '' and {A}/@xsi:nil != 'true'"), VIOLATED),
    "said not to be nil": (NIL, when(f"{A}/@xsi:nil and {A} = 3"), VIOLATED),
    "nil, and guarded": (NIL, when(f"not({A}/@xsi:nil = 'true' or {A}/@xsi:nil = 1)", copy(A, "$i")), HOLDS),
    "a type that is named": (INT, when(f"{A}/@xsi:type"), UNKNOWN),
    "another text of a duration": (
        restricted("a", "duration", enumeration="PT60S"),
        when(f"{A} != 'PT60S'"),
        UNKNOWN,
    ),
    "space around a token": (restricted("a", "token", enumeration="x"), when(f"{A} != 'x'"), HOLDS),
    "an infinity past a bound": (restricted("a", "double", minInclusive=0), when(f"not({A} >= 0)"), VIOLATED),
    "an infinity in a variable": (DOUBLE, copy(A, "$f") + when(f"$f > 0 and not({A} > 0)"), VIOLATED),
    "an infinity that is copied": (INT, copy(f"1 div {A}", "$f") + when("not($f < 9 or $f >= 9)"), VIOLATED),
    "a large product": (field("a", "integer"), when(f"{A} * 2 > 1{'0' * 40}"), VIOLATED),
    "an overflow": (DOUBLE, when(f"{A} > 0 and string({A} * 4) = 'Infinity'"), VIOLATED),
    "an underflow": (DOUBLE, when(f"{A} > 0 and {A} div 4 = 0"), VIOLATED),
    "the end of a long": (field("a", "long"), when(f"{A} >= 9223372036854775807"), VIOLATED),
    "between large constants": (field("a", "long"), when(f"{A} > {10**17} and {A} < {2 * 10**17}"), VIOLATED),
    "rounded to an exclusive bound": (restricted("a", "decimal", maxExclusive=5), when(f"{A} >= 5"), UNKNOWN),
    "too few digits for that": (
        restricted("a", "decimal", maxExclusive=5, fractionDigits=2),
        when(f"{A} >= 5"),
        HOLDS,
    ),
    "not rounded to zero": (restricted("a", "decimal", minExclusive=0), when(f"{A} <= 0"), HOLDS),
    "rounded to a float": (restricted("a", "float", maxInclusive=1), when(f"{A} > 1"), UNKNOWN),
}

# The reference: XPath 1.0 and XML Schema, worked out in Python for a pool of texts.
NUMERAL = r"(\d+\.?\d*|\.\d+)"
WHOLE = [sign + zeros + str(n) for n in range(8) for sign in ("", "-") for zeros in ("", "0", "00")]
FRACTIONS = WHOLE + ["5.0", "5.", ".5", "0.5", "2.5", "2.50", "-0.5", "4.999"]
POOLS = {
    INT: WHOLE + ["50", "2147483647"],
    FEW: [text for text in WHOLE if int(text) > 0],
    field("a", "decimal"): FRACTIONS,
    DOUBLE: FRACTIONS + ["NaN", "INF", "-INF"],
    FLAG: ["true", "false", "0", "1"],
    field("a", "token"): FRACTIONS + ["+5", "5e0", "x", "true", "false", "INF"],
    TEXT: FRACTIONS
    + ["+5", "+2", "5e0", "-1e0", " 5", "5 ", " 0", " ", "x", " x", "true", "false", " false", "INF"],
}
RELATIONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


def number(text):
    return float(text) if re.fullmatch(f" *-?{NUMERAL} *", text) else math.nan


def typed(text):
    return float(text) if re.fullmatch(f" *[-+]?({NUMERAL}(e-?\\d+)?|INF) *", text) else math.nan


def random_test(draw, name):
    """An expression about a field or the variables that it was copied to, and its meaning."""
    path, k = f"$in.p/{name}", draw.choice([0, 1, 2, 5])
    word = draw.choice(["5", "05", "5.0", "+5", "0", "1", "true", "x", "INF", "-0"])
    sign = draw.choice(list(RELATIONS))
    relates = RELATIONS[sign]
    return draw.choice(
        [
            (f"{path} {sign} {k}", lambda v: relates(number(v[name]), k)),
            (f"{path} * 2 + 1 {sign} {k * 2 + 1}", lambda v: relates(number(v[name]) * 2 + 1, k * 2 + 1)),
            (f"{path} = '{word}'", lambda v: v[name] == word),
            (f"$s = '{word}'", lambda v: v["a"] == word),
            (f"$f {sign} {k}", lambda v: relates(typed(v["a"]), k)),
            (f"$f - 1 {sign} {k - 1}", lambda v: relates(typed(v["a"]) - 1, k - 1)),
            ("$yes", lambda v: v["a"].strip() not in ("false", "0")),
            (f"normalize-space({path}) = '{word}'", lambda v: v[name].strip() == word),
            (f"string-length({path}) {sign} {k}", lambda v: relates(len(v[name]), k)),
            (f"starts-with({path}, '{word[0]}')", lambda v: v[name].startswith(word[0])),
            (f"{A} = {B}", lambda v: v["a"] == v["b"]),
            (f"{A} < {B}", lambda v: number(v["a"]) < number(v["b"])),
        ]
    )


class Spellings(ServiceTest):
    def verdict(self, fields, body):
        self.write("w.wsdl", definitions(fields))
        text = executable(answering(body), VARIABLES, attributes=XSI)
        return self.trawl("check", self.write("p.bpel", text), code=None)

    def test_verdicts(self):
        for name, (fields, body, code) in CASES.items():
            with self.subTest(name):
                run = self.verdict(fields, body)
                self.assertEqual(run.code, code, run.out + run.err)
                self.assertTrue(code != UNKNOWN or "was only sampled" in run.out)

    def test_a_message_is_received_as_its_schema_says(self):
        for kind, sent, seen in (
            ("int", " +05\n", "05"),
            ("double", "-1.5E3", "-1500"),
            ("double", "1E999", "INF"),
            ("decimal", "1.50", "1.50"),
            ("boolean", " 1 ", "1"),
            ("token", " x \t y ", "x y"),
            ("normalizedString", " x\ty", " x y"),
            ("string", " +5 ", " +5 "),
        ):
            with self.subTest(kind=kind, sent=sent):
                self.write("w.wsdl", definitions(field("a", kind) + field("b")))
                self.assertEqual(self.outcomes(executable(answering(copy(A, "$log"))), order(a=sent)), {seen})

    def test_so_is_an_attribute(self):
        attribute = '<xs:attribute name="k" type="xs:int"/>'
        self.write(
            "w.wsdl",
            definitions(f'<xs:element name="a"><xs:complexType>{attribute}</xs:complexType></xs:element>'),
        )
        text = executable(answering(copy(f"{A}/@k + 1", "$log")))
        self.assertEqual(self.outcomes(text, order(a="").replace("<a>", '<a k=" +5">')), {"6"})

    def test_a_number_with_too_many_digits_is_refused(self):
        self.write("w.wsdl", definitions(field("a", "decimal") + field("b")))
        self.check(executable(answering("")), order(a="-" + "9" * 100 + "." + "9" * 100))
        for text in "1" * 101, "0." + "1" * 101:
            self.assertIn("100 digits", self.check(executable(answering("")), order(a=text), code=2).err)

    def test_space_counts_in_a_correlation_as_the_type_of_its_property_says(self):
        tell = f'<invoke partnerLink="other" operation="tell" inputVariable="in">{correlated("c")}</invoke>'
        text = executable(answering(copy(f"concat(' ', {A})", A) + tell, correlated("c", initiate="yes")))
        for kind, code in ("int", HOLDS), ("string", VIOLATED):
            wsdl = definitions(field("a", kind) + field("b"))
            self.write("w.wsdl", wsdl.replace('name="id" type="xs:int"', f'name="id" type="xs:{kind}"'))
            self.check(text, order(), code=code)

    def test_random_conditions_against_a_pool_of_texts(self):
        draw, codes = random.Random(8), []
        copies = "".join(copy(A, name) for name in ("$s", "$f", "$yes"))
        for _ in range(40):
            first, second = draw.choice(list(POOLS)), draw.choice(list(POOLS))
            tests = [random_test(draw, draw.choice("aaab")) for _ in range(3)]
            pairs = [{"a": a, "b": b} for a, b in itertools.product(POOLS[first], POOLS[second])]
            classes = [tuple(test(pair) for _, test in tests) for pair in pairs]
            # The class with the fewest texts is the likeliest to be missed.
            rarest = min(sorted(set(classes)), key=classes.count)
            condition = " and ".join(
                text if true else f"not({text})" for (text, _), true in zip(tests, rarest)
            )
            with self.subTest(first=first, second=second, condition=condition):
                fields = first + second.replace('name="a"', 'name="b"')
                codes.append(self.verdict(fields, when(f"{A} != ''", then(copies, when(condition)))).code)
                self.assertIn(codes[-1], (VIOLATED, UNKNOWN))
        self.assertGreater(codes.count(VIOLATED), len(codes) * 0.8)


if __name__ == "__main__":
    unittest.main()
