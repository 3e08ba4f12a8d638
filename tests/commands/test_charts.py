"""Assertions: their semantics by scenarios, mistakes in them, drawings, and `check --assert`."""

import itertools
import re
import unittest
from xml.etree import ElementTree

from charts import ChartTest, RandomChart

AGENCY = ["check", "agency.pml", "--assert", "travel.msc", "--assert", "agency.msc"]


class Scenarios(ChartTest):
    def variation(self, old, new, ending="expect failure;"):
        text = self.read("travel.scn").split("scenario too_late")[0]
        self.assertIn(old, text)
        text = text.replace(old, new, 1).replace("expect success;\n  expect in OK;", ending)
        return self.judge("validate", self.write("v.scn", text)).property("in_time")["failures"]

    def test_the_papers_scenarios(self):
        run = self.judge("validate", "travel.scn", "--junit", "v.xml")
        self.assertEqual((run.json["summary"], run.json["unreached"]), ({"passed": 3, "failed": 0}, []))
        self.assertEqual(len(ElementTree.parse(self.folder / "v.xml").findall(".//testcase")), 3)

    def test_the_variations(self):
        self.assertEqual(self.variation("25s", "30s", "expect passed;"), [])
        self.assertEqual(self.variation("advance 10s;", "", "expect pending; expect success;"), [])
        for old, new in (
            ("25s", "30001ms"),
            ("AL2 -> TA : bidFlight", "AL1 -> TA : bidFlight"),
            ("TA -> AL2 : reqFlight(f);", ""),
            ("AL2 -> TA : bidFlight(f)", "AL2 -> TA : bidFlight(Flight(4, 1))"),
            ("response(f, h)", "response(f, Hotel(4))"),
        ):
            self.assertEqual([failure["time"] for failure in self.variation(old, new)], [30], new)

    def test_an_unmet_expectation_and_unexercised_rules(self):
        self.write("v.scn", 'use "travel.msc";\nscenario s {\n expect in Watching; }')
        run = self.judge("validate", "v.scn", code=10)
        self.assertRegex(run.out, "v.scn:3: .*CUST.Init.*aBids = 0")
        self.assertIn("CUST.Watching", [each["text"] for each in run.json["unreached"]])

    def scenario(self, items, steps):
        self.write("a.msc", "assertion A { event e(); var int n; var int seen;\n" + items + "}")
        self.trawl("validate", self.write("a.scn", 'use "a.msc"; scenario s {' + steps + "}"))

    def test_the_order_of_actions(self):
        def logged(name, digit, inner=""):
            note = f"{{ n = n * 10 + {digit}; }}"
            return f"state {name} {{ entry {note} exit {note} {inner} }}"

        regions = f"region {{ {logged('P', 2)} }} region {{ {logged('Q', 3)} {logged('R', 4)} }}"
        self.scenario(
            f"task S {{ {logged('Out', 1, regions)} }} task T {{ {logged('U', 5)} {logged('V', 6)} }}"
            "* -> * : e() [n == 1235] / { n = 0; };"
            "S(Q > Out) -> T(U > V) : e() [in(U)] / { n = n * 10 + 9; seen = in(V) ? 1 : 0; };"
            "S(Out > R) -> T(V) : e() / { n = 0; };",
            "* -> * : e(); S -> T : e(); expect (n == 231591236 && seen == 1);"
            "S -> T : e(); expect (n == 124); expect in P; expect in R; expect in Out;",
        )

    def test_timers_settling_and_arithmetic(self):
        self.scenario(
            "timer a, b; task T { state S { entry { start b 2s; start a 2s; } } }"
            "T(S) : timeout(a) / { n = n * 10 + 1; start a 1s; }; T(S) : timeout(b) / { n = n * 10 + 2; };",
            "advance 2s; expect (n == 0); advance 1500ms; expect (n == 121); expire; expect (n == 1211);"
            "expect (9223372036854775807 + 1 == -9223372036854775808 / -1 && -7 / 2 == -3 && -7 % 2 == -1);",
        )
        for limit, verdict in ((10_000, "success"), (10_001, "failure")):
            self.scenario(f"task T; T(Init > Init) : [n < {limit}] / {{ n += 1; }};", f"expect {verdict};")
        self.scenario("task T; * -> T : e() / { n = 1 / n; };", "T -> T : e(); expect failure;")
        self.scenario(
            "task T; strict e; * -> T : e();",
            "* -> T : e(); expect in T.1; expect success; * -> T : e(); expect failure;",
        )

    def test_mistakes_and_warnings_have_their_place(self):
        head = "assertion A { event e(int x); var int n; task T { state S { region { state P; } region { state Q; } } final F; } task U { state P; }\n"
        for line, message in (
            ("T(P > Q) -> U : e(x);", "1: error: .*side by side"),
            ("T(F > S) -> U : e(x);", "1: error: .*is final"),
            ("T(S) : [n > 0];", "6: error: .*must move"),
            ("T -> T : e(x);", "6: error: .*one end at most"),
            ("T -> U : e(x) [x];", "16: error: .*type bool"),
            ("T -> U : e(x) [in(P)];", "19: error: several tasks"),
            ("T -> U : e(x) / { x = 1; };", "19: error: only a variable"),
            ("T -> U : f();", "10: error: 'f' is not an event"),
            ("fun int f() = f();", "15: error: 'f' is not declared"),
            ("var int m = " + "(" * 999 + "1;", r"\d+: error: .*nested"),
            ("extern action log(int x);", "15: error: 'log' is an extern"),
        ):
            with self.subTest(line[:40]):
                self.write("a.msc", head + line + "}")
                self.assertRegex(self.trawl("monitor", "a.msc", code=2).err, "a.msc:2:" + message)
        self.write("a.msc", "\ufeff" + head + "T(S) -> * : e(x);\r\nT(P) -> U : e(x); }")
        self.assertRegex(
            self.trawl("monitor", "a.msc", code=11).err,
            "(?s)3:1: warning: .*never fires.*no rule enters T.F.*checks nothing",
        )


class Drawings(ChartTest):
    def assert_legible(self, svg):
        root = ElementTree.fromstring(svg)
        self.assertEqual({element.tag.split("}")[1] for element in root.iter()} & {"script", "a"}, set())
        boxes = [
            [float(each.attrib[name]) for name in ("x", "y", "width", "height")]
            for each in root.findall(".//{*}rect[@x]")
            if each.get("class") != "frame"
        ]
        self.assertGreater(len(boxes), 5)
        for x, y, width, height in boxes:
            self.assertTrue(
                0 <= x
                and x + width <= float(root.attrib["width"])
                and y + height <= float(root.attrib["height"])
            )
        for a, b in itertools.combinations(boxes, 2):
            self.assertTrue(any(a[i] + a[i + 2] <= b[i] or b[i] + b[i + 2] <= a[i] for i in (0, 1)), (a, b))

    def test_no_label_overlaps_or_is_cut(self):
        self.assert_legible(self.trawl("export", "travel.msc", "--to", "svg").out)
        self.assert_legible(
            self.trawl("export", "travel.scn", "--to", "svg", "--name", "one_airline_bid").out
        )
        for seed in range(20):
            self.assert_legible(
                self.trawl("export", self.write("r.msc", RandomChart(seed).text), "--to", "svg").out
            )

    def test_the_other_notations(self):
        self.write("r.msc", RandomChart(1).text)
        for line in self.trawl("export", "r.msc", "--to", "mermaid").out.splitlines()[1:]:
            self.assertRegex(
                re.sub(r"#\d+;", "", line), r"^  (participant \w+ as \S+|(\w+->>|Note over )\w+: [^;<#\"]*)$"
            )
        dot = re.sub(r'"([^"\\\n]|\\.)*"', "", self.trawl("export", "r.msc", "--to", "dot").out)
        self.assertEqual((dot.count('"'), dot.count("{")), (0, dot.count("}")))


class Models(ChartTest):
    def test_the_agency_and_its_variants(self):
        for variant, code in (
            ("-DTICKS=0", 0),
            ("-DTICKS=3", 0),
            ("-DHASTY", 10),
            ("-DSTUCK", 10),
            ("-DTICKS=4", 10),
        ):
            with self.subTest(variant):
                run = self.judge(*AGENCY, variant, "--scenario", "found.scn", code=code)
                self.assertEqual(
                    self.judge(*AGENCY, variant, "--scenario", "found.scn", code=code, ranks=3).json[
                        "properties"
                    ],
                    run.json["properties"],
                )
                self.trawl(*AGENCY, variant, "--no-reduce", "--backend", "native", code=code)
                if code != 0:
                    self.assertEqual(
                        self.judge("validate", "found.scn").property("counterexample")["failures"][0]["time"],
                        30,
                    )
                    self.assertIn("no valid response", self.trawl("replay", "agency.pml", code=10).out)

    def test_liveness(self):
        self.trawl(*AGENCY, "--liveness")
        for ranks in (1, 3):
            run = self.judge(*AGENCY, "--liveness", "-DDITHER", code=10, ranks=ranks)
            self.assertEqual(run.verdicts(), {"TravelAgent": "holds", "TravelAgent.liveness": "violated"})
        self.trawl("replay", "agency.pml", code=10)

    def test_a_binding_that_matches_nothing(self):
        self.write("agency.msc", self.read("agency.msc").replace("^request", "^order"))
        self.assertIn("nothing was judged", self.trawl(*AGENCY, code=11).out)

    def test_keys(self):
        self.write(
            "a.msc",
            """assertion Pairs { event open(string who); event close(); timer t; task T { state Idle; state Open; final Closed; }
               * -> T(Idle > Open) : open(who) / { start t 1s; };  * -> T(Open > Closed) : close();
               T(Open) : timeout(t) / { fail; };
               bind { "^open (.)" => * -> T : open($1) key $1;  "^close (.)" => * -> T : close() key $1; } }""",
        )
        model = 'active [2] proctype p() { printf("open %d\\n", _pid); if :: _pid < N -> printf("close %d\\n", _pid) :: else fi }'
        words = ["check", self.write("m.pml", model), "--assert", "a.msc"]
        self.assertIn("--instances", self.trawl(*words, "-DN=2", code=11).out)
        self.trawl(*words, "-DN=2", "--instances", "2", "--liveness")
        found = self.judge(*words, "-DN=1", "--instances", "2", code=10).property("Pairs")
        self.assertIn("for the key 1", found["message"])
        self.trawl("validate", found["scenario_file"])


unittest.main()
