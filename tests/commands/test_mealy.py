"""Mealy machines in Graphviz's notation are models."""

import random
import unittest

from harness import PROGRAM, CommandTest

TABLE = '<<table border="0"><tr><td>{}</td><td>/</td><td>{}</td></tr></table>>'
LABELS = ['"{} / {}"', '"{}/{}"', TABLE, "<{}<br />{}>"]


def machine(draw):
    return {(state, i): (draw.randrange(3), draw.choice("xxxxy")) for state in range(3) for i in "ab"}


def dot(moves, label=LABELS[0]):
    arrows = "".join(f"s{s} -> s{t} [label={label.format(i, o)}];\n" for (s, i), (t, o) in moves.items())
    return f'digraph g {{\ns2 [shape="circle" label="2"];\n{arrows}__start0 [label="" shape="none"];\n__start0 -> s0;\n}}\n'


def are_equivalent(one, other):
    seen = [(0, 0)]
    for left, right in seen:
        for i in "ab":
            if one[left, i][1] != other[right, i][1]:
                return False
            if (pair := (one[left, i][0], other[right, i][0])) not in seen:
                seen.append(pair)
    return True


class Mealy(CommandTest):
    def test_complete_machines_conform_if_they_are_equivalent(self):
        draw, verdicts = random.Random(1), set()
        for label in LABELS * 6:
            one = machine(draw)
            other = one | dict([draw.choice(list(machine(draw).items()))])
            verdicts.add(same := are_equivalent(one, other))
            files = self.write("i.dot", dot(one, label)), self.write("s.dot", dot(other))
            self.trawl("conform", *files, code=0 if same else 10)
        self.assertEqual(verdicts, {True, False})

    def test_a_suite_tells_a_machine_from_its_mutant(self):
        text = 'digraph { // an echo\n idle -> open [label="Hello / Hello"]\n open -> open [label="Data | Ping / Data"] }'
        self.write("s.dot", text)
        self.write("i.dot", text.replace("/ Data", "/ Hello"))
        self.trawl("conform", "s.dot", "s.dot")
        witness = self.judge("conform", "i.dot", "s.dot", code=10).json["properties"][0]["witness"]
        self.assertEqual(witness, ["?Hello", "!Hello", "?Data", "!Hello"])
        self.trawl("testgen", "s.dot", "-o", "suite")
        self.trawl("test", "suite", "--", PROGRAM, "mock", "s.dot")
        self.trawl("test", "suite", "--", PROGRAM, "mock", "i.dot", code=10)

    def test_labels(self):
        text = r'digraph { "a b" -> c [label="GET /x / 200 \"OK\"\nquiet / "]; subgraph { c -> c [label=<p&amp;q/r>] } }'
        self.write("m.dot", text)
        self.trawl("monitor", "m.dot", typed='?GET /x\n!200 "OK"\np&q\nr\n')
        self.trawl("monitor", "m.dot", typed="quiet\np&q\n")

    def test_an_output_may_have_slashes(self):
        for first, second in (("hi/a / b", "hi/c"), ("hi / a / b", "hi / c")):
            self.write("m.dot", f'digraph {{ s -> t [label="{first}"]; t -> t [label="{second}"] }}')
            self.trawl("monitor", "m.dot", typed="?hi\n!a / b\n?hi\n!c\n")
        self.write("m.dot", 'digraph { s -> s [label="GET / 400"]; s -> s [label="GET/x / 200"] }')
        self.trawl("monitor", "m.dot", typed="?GET/x\n!200\n")

    def test_the_initial_state_need_not_come_first(self):
        arrows = 'a -> b [label="x/1"]; b -> a [label="x/2"]'
        for body in (
            f"node [shape=point]; entry; node [shape=circle]; {arrows}; entry -> b",
            f"{{ node [style=invis] entry }} {arrows}; entry -> b",
            f'{arrows}; b [initial="true"]',
        ):
            self.trawl("monitor", self.write("m.dot", f"digraph {{ {body} }}"), typed="x\n2\nx\n1\n")

    def test_what_is_no_mealy_machine_is_refused(self):
        for body, cause in (
            ("a -> b [label=x]", "not one input and one output"),
            ('a -> b [label="x/y/z"]', "not one input and one output"),
            ('a -> b [label="GET / / 200"]', "not one input and one output"),
            ("a -> b", "no label"),
            ('node [shape=none]; a -> b [label="x/y"]; b -> a', "no label"),
            ('a [initial=true]; __start0 -> b; a -> b [label="x/y"]', "second state"),
            ('__start0 -> a; __start1 -> b; a -> b [label="x/y"]', "second state"),
            ('a -> b [label="x/y]', "not closed"),
            ("{" * 600, "limit of 500"),
        ):
            run = self.trawl("check", self.write("m.dot", f"digraph {{\n{body} }}"), code=2)
            self.assertRegex(run.err, f"m.dot:2: error: .*{cause}")


unittest.main()
