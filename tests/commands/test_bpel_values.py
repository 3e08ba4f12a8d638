"""BPEL: "holds" covers every value that the schema allows, and a mere sample gives "unknown"."""

import itertools
import math
import random
import unittest

from processes import copy
from services import (
    THROW,
    ServiceTest,
    answering,
    correlated,
    definitions,
    executable,
    field,
    restricted,
    when,
)

HOLDS, VIOLATED, UNKNOWN = 0, 10, 11


INT, TEXT, DECIMAL = field("a", "int"), field("a"), field("a", "decimal")
INTS = INT + field("b", "int")
MANY = field("a", "int", 'maxOccurs="unbounded"')
CHOICE = f"<xs:choice>{INT}{field('b')}</xs:choice>"
UNORDERED = f'<xs:element name="a"><xs:complexType><xs:all>{field("x", "int")}{field("y", "int")}</xs:all></xs:complexType></xs:element>'
WITH_ATTRIBUTE = '<xs:element name="a"><xs:complexType><xs:attribute name="k" type="xs:int" use="{}"/></xs:complexType></xs:element>'
LONG = field("a", "long")
NIL_WITH_ATTRIBUTE = (
    f'<xs:element name="a" nillable="true"><xs:complexType><xs:sequence>{field("x")}</xs:sequence>'
    '<xs:attribute name="k" type="xs:int" use="required"/></xs:complexType></xs:element>'
)
FILL_AND_VALIDATE = copy("5", "$in.p/a") + '<validate variables="in"/>'
TO_ENDPOINT = '<assign><copy><from>string($in.p/a)</from><to partnerLink="other"/></copy></assign>'
COUNTER = (
    '<variable name="i" type="xs:int"><from>0</from></variable><variable name="old" messageType="t:Order"/>'
)
AGAIN = '<receive partnerLink="client" operation="tell" variable="in"/>'
KEEP = '<assign><copy><from variable="in"/><to variable="old"/></copy></assign>'
COUNTING = f"<while><condition>$i &lt; $in.p/a</condition>{copy('$i + 1', '$i')}</while>"
TWICE = '<forEach counterName="k" parallel="no"><startCounterValue>1</startCounterValue><finalCounterValue>{}</finalCounterValue><scope><sequence>{}</sequence></scope></forEach>'

# The fields of the order, what the process does with it, and the verdict.
CASES = {
    "between two products": (INT, when("$in.p/a * 7 > 100 and $in.p/a * 7 < 110"), VIOLATED),
    "no whole number between": (INT, when("$in.p/a * 7 > 99 and $in.p/a * 7 < 105"), HOLDS),
    "a fraction between": (DECIMAL, when("$in.p/a > 1 and $in.p/a < 2"), VIOLATED),
    "a fraction between products": (DECIMAL, when("$in.p/a * 7 > 99 and $in.p/a * 7 < 105"), VIOLATED),
    "rounding": (INT, when("$in.p/a * 0.1 > 0.3 and $in.p/a < 4"), VIOLATED),
    "remainders": (INT, when("$in.p/a mod 7 = 3 and $in.p/a mod 5 = 4"), VIOLATED),
    "remainders that clash": (INT, when("$in.p/a mod 4 = 1 and $in.p/a mod 2 = 0"), HOLDS),
    "two fields": (INTS, when("$in.p/a + $in.p/b = 1000 and $in.p/a - $in.p/b = 246"), VIOLATED),
    "two fields that clash": (INTS, when("$in.p/a > $in.p/b and $in.p/b > 5 and $in.p/a < 7"), HOLDS),
    "through copies": (INT, copy("$in.p/a * 2", "$i") + copy("$i + 5", "$i") + when("$i = 91"), VIOLATED),
    "through copies, never": (INT, copy("$in.p/a * 2", "$i") + copy("$i + 5", "$i") + when("$i = 90"), HOLDS),
    "two messages": (INT, KEEP + AGAIN + when("$in.p/a = $old.p/a + 17"), VIOLATED),
    "the range of the type": (field("a", "short"), when("$in.p/a > 40000"), HOLDS),
    "the end of the type": (field("a", "short"), when("$in.p/a >= 32767"), VIOLATED),
    "facets": (
        restricted("a", "int", minInclusive=5, maxExclusive=900),
        when("$in.p/a < 5 or $in.p/a > 899"),
        HOLDS,
    ),
    "a pattern": (restricted("a", "string", pattern="[A-C]{2}"), when("$in.p/a = 'other'"), HOLDS),
    "within a pattern": (restricted("a", "string", pattern="[A-C]{2}"), when("$in.p/a != 'AA'"), VIOLATED),
    "a double that is no number": (field("a", "double"), when("not($in.p/a < 1 or $in.p/a >= 1)"), VIOLATED),
    "a text that is no number": (TEXT, when("not($in.p/a < 1 or $in.p/a >= 1)"), VIOLATED),
    "another spelling": (TEXT, when("$in.p/a = 5 and $in.p/a != '5'"), VIOLATED),
    "length": (TEXT, when("string-length($in.p/a) = 12"), VIOLATED),
    "parts of a text": (TEXT, when("starts-with($in.p/a, 'x') and contains($in.p/a, 'yz')"), VIOLATED),
    "parts that clash": (TEXT, when("starts-with($in.p/a, 'x') and starts-with($in.p/a, 'y')"), HOLDS),
    "joined texts": (TEXT, when("concat($in.p/a, '!') = 'stop!'"), VIOLATED),
    "a function that is not solved": (TEXT, when("translate($in.p/a, 'ab', 'ba') = 'abc'"), UNKNOWN),
    "an empty element has no text node": (TEXT, copy("$in.p/a/text()", "$log"), VIOLATED),
    "a required element": (TEXT, copy("$in.p/a", "$log"), HOLDS),
    "an absent element": (field("a", more='minOccurs="0"'), copy("$in.p/a", "$log"), VIOLATED),
    "absent, in a copy": (field("a", more='minOccurs="0"'), KEEP + copy("$old.p/a", "$log"), VIOLATED),
    "absent, but guarded": (
        field("a", more='minOccurs="0"'),
        when("$in.p/a", copy("$in.p/a", "$log")),
        HOLDS,
    ),
    "an absent attribute": (WITH_ATTRIBUTE.format("optional"), copy("$in.p/a/@k", "$log"), VIOLATED),
    "a required attribute": (WITH_ATTRIBUTE.format("required"), copy("$in.p/a/@k", "$log"), HOLDS),
    "nil": (field("a", "int", 'nillable="true"'), when("$in.p/a = ''"), VIOLATED),
    "nil, allowed by a 1": (field("a", "int", 'nillable="1"'), when("$in.p/a = ''"), VIOLATED),
    "empty, with a default": (field("a", "int", 'default="4"'), when("$in.p/a = ''"), VIOLATED),
    "not empty, with a default": (field("a", "int", 'default="4"'), when("$in.p/a = 9"), VIOLATED),
    "empty or fixed": (field("a", "int", 'fixed="4"'), when("$in.p/a != '' and $in.p/a != 4"), HOLDS),
    "mixed content": (
        '<xs:element name="a"><xs:complexType mixed="1"/></xs:element>',
        when("$in.p/a = 'x'"),
        UNKNOWN,
    ),
    "any order": (UNORDERED, when("$in.p/a/*[1] != $in.p/a/x"), UNKNOWN),
    "any order, by name": (UNORDERED, when("$in.p/a/y = 1 and $in.p/a/y = 2"), HOLDS),
    "the other side of a choice": (CHOICE, when("$in.p/b"), VIOLATED),
    "both sides of a choice": (CHOICE, when("$in.p/a and $in.p/b"), HOLDS),
    "a substitute": ('<xs:element ref="t:why"/>', when("$in.p/t:excuse"), VIOLATED),
    "two of an element": (MANY, copy("$in.p/a", "$log"), VIOLATED),
    "the first of them": (MANY, copy("$in.p/a[1]", "$log"), HOLDS),
    "the third of them": (MANY, when("$in.p/a[3] = 7"), VIOLATED),
    "their number": (MANY, when("count($in.p/a) = 5"), VIOLATED),
    "their number, never": (MANY, when("count($in.p/a) = 0"), HOLDS),
    "any of them": (MANY, when("$in.p/a = 1 and $in.p/a = 2 and $in.p/a = 3"), UNKNOWN),
    "their sum": (MANY, when("sum($in.p/a) = 1000 and count($in.p/a) = 0"), UNKNOWN),
    "a predicate": (INT, copy("$in.p/a[. * 2 != 86]", "$log"), VIOLATED),
    "any content": ("<xs:any/>", when("$in.p/x/y = 1"), VIOLATED),
    "a loop up to any number": (INT, COUNTING + when("$i = 500"), UNKNOWN),
    "a loop up to a few": (
        restricted("a", "int", minInclusive=0, maxInclusive=40),
        COUNTING + when("$i = 41"),
        HOLDS,
    ),
    "a loop up to the last of a few": (
        restricted("a", "int", minInclusive=0, maxInclusive=40),
        COUNTING + when("$i = 40"),
        VIOLATED,
    ),
    "any number of rounds": (field("a", "unsignedInt"), TWICE.format("$in.p/a", when("$k = 77")), UNKNOWN),
    "messages of several rounds": (
        INT,
        TWICE.format(9, KEEP + AGAIN + when("$in.p/a > $old.p/a", copy("$i + 1", "$i"))) + when("$i = 9"),
        UNKNOWN,
    ),
    "equal messages of several rounds": (
        TEXT,
        TWICE.format(2, KEEP + AGAIN + when("$in.p/a = $old.p/a", "<empty/>")),
        HOLDS,
    ),
    "an infinity": (field("a", "double"), when("$in.p/a = '-INF'"), VIOLATED),
    "no infinity within bounds": (restricted("a", "double", maxInclusive=9), when("$in.p/a = 'INF'"), HOLDS),
    "more digits than a double has": (LONG, when("$in.p/a = '1234567890123456789'"), VIOLATED),
    "more digits than the type has": (LONG, when("$in.p/a = '12345678901234567891'"), HOLDS),
    "two texts of one double": (
        LONG,
        when("$in.p/a = 9007199254740992 and $in.p/a != '9007199254740992'"),
        VIOLATED,
    ),
    "an attribute of a nil element": (
        NIL_WITH_ATTRIBUTE,
        when("not($in.p/a/x) and $in.p/a/@k = 3"),
        VIOLATED,
    ),
    "which it cannot lack": (NIL_WITH_ATTRIBUTE, when("not($in.p/a/@k)"), HOLDS),
    "text in a nil element": (field("a", "int", 'nillable="true"'), FILL_AND_VALIDATE, VIOLATED),
    "text in any other": (INT, FILL_AND_VALIDATE, HOLDS),
    "an address": (restricted("a", "string", enumeration="a:b"), TO_ENDPOINT, HOLDS),
    "a text that is no address": (
        restricted("a", "string", enumeration="a:b").replace("/>", '/><xs:enumeration value="c"/>'),
        TO_ENDPOINT,
        VIOLATED,
    ),
    "a predicate that fails for one value": (INT, copy("count($in.p/a[. = 9][$old.p])", "$log"), VIOLATED),
    "a predicate that cannot fail": (MANY, copy("count($in.p/a[. = 9][$i])", "$log"), HOLDS),
    "a duration from outside": (field("a", "duration"), "<wait><for>$in.p/a</for></wait>", HOLDS),
    "any text as a duration": (TEXT, "<wait><for>$in.p/a</for></wait>", VIOLATED),
}


class Classes(ServiceTest):
    def test_verdicts(self):
        for name, (fields, body, code) in CASES.items():
            with self.subTest(name):
                self.write("w.wsdl", definitions(fields))
                run = self.check(executable(answering(body), COUNTER), code=code)
                self.assertEqual("was only sampled" in run.out and code != VIOLATED, code == UNKNOWN)

    def test_a_derived_type_may_add_an_attribute(self):
        extension = '<xs:complexType name="{}"><xs:simpleContent><xs:extension base="{}">{}</xs:extension></xs:simpleContent></xs:complexType>'
        base = extension.format("Amount", "xs:int", "")
        derived = extension.format("Price", "t:Amount", '<xs:attribute name="k" type="xs:int"/>')
        for types, code in (base, HOLDS), (base + derived, VIOLATED):
            self.write("w.wsdl", definitions('<xs:element name="a" type="t:Amount"/>', types))
            self.check(executable(answering(when("$in.p/a/@k = 1"))), code=code)

    def test_a_part_may_be_any_of_its_substitution_group(self):
        for condition, code in (
            ("local-name($f.p) = 'excuse'", UNKNOWN),
            ("$f.p/self::t:excuse", UNKNOWN),
            ("local-name($in.p) != 'order'", HOLDS),
        ):
            catch = f'<catch faultVariable="f" faultMessageType="t:Why">{when(condition)}</catch>'
            invoke = f'<invoke partnerLink="other" operation="go" inputVariable="in" outputVariable="out">{catch}</invoke>'
            self.check(executable(answering(invoke)), code=code)

    def test_fields_are_split_one_by_one(self):
        self.write("w.wsdl", definitions("".join(field(name, "int") for name in "abcdefgh")))
        condition = " and ".join(f"$in.p/{name} > {limit}" for limit, name in enumerate("abcdefg"))
        run = self.check(executable(answering(when(condition, "<empty/>"))))
        self.assertLess(run.counts()[0][0], 2**7 * 6)

    def test_a_property_tells_values_apart(self):
        text = executable(answering(copy("$in.p/a * 3", "$i")), COUNTER)
        self.check(text, "--invariant", "!(p.i == 111)", code=VIOLATED)
        self.check(text, "--invariant", "!(p.i == 112)")

    def test_a_correlation_tells_values_apart(self):
        tell = f'<invoke partnerLink="other" operation="tell" inputVariable="in">{correlated("c")}</invoke>'
        self.check(executable(answering(tell, correlated("c", initiate="yes"))), "--bound=2")
        run = self.check(executable(answering(AGAIN + tell, correlated("c", initiate="yes"))), code=VIOLATED)
        self.assertIn("correlationViolation", run.property("faults")["message"])

    def test_the_users_values_are_all_that_count(self):
        text = executable(answering(COUNTING + when("$i = 500")), COUNTER)
        self.check(text, "--domain", "a=1,499")
        self.check(text, "--domain", "a=1,500", code=VIOLATED)

    def test_a_simulation_is_not_stopped_by_a_sample(self):
        self.write("p.bpel", executable(answering(COUNTING), COUNTER))
        for seed in range(12):
            self.assertNotIn("interrupted", self.trawl("simulate", "p.bpel", f"--seed={seed}").out)

    def test_random_conditions_against_every_pair_of_values(self):
        span = range(-130, 131)
        self.write(
            "w.wsdl",
            definitions("".join(restricted(n, "int", minInclusive=-130, maxInclusive=130) for n in "ab")),
        )
        draw, seen = random.Random(5), set()

        def atom():
            x, y, z = draw.randint(-9, 9), draw.randint(2, 9), draw.randint(-300, 300)
            return draw.choice(
                [
                    (f"$in.p/a * {x} + $in.p/b * {y} = {z}", lambda a, b: a * x + b * y == z),
                    (f"$in.p/a * {x} - $in.p/b > {z}", lambda a, b: a * x - b > z),
                    (f"$in.p/b mod {y} = {x // 2}", lambda a, b: math.fmod(b, y) == x // 2),
                    (f"$in.p/a div {y} < {z / 10}", lambda a, b: a / y < z / 10),
                ]
            )

        for _ in range(12):
            texts, tests = zip(atom(), atom(), atom())
            can = any(
                tests[0](a, b) and tests[1](a, b) and tests[2](a, b) for a, b in itertools.product(span, span)
            )
            with self.subTest(texts):
                self.check(
                    executable(answering(when(" and ".join(texts), THROW))), code=VIOLATED if can else HOLDS
                )
            seen.add(can)
        self.assertEqual(seen, {False, True})


if __name__ == "__main__":
    unittest.main()
