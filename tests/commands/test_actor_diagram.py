"""`export FILE.ft --to dot|svg`."""

import itertools
import re
import unittest
from xml.etree import ElementTree

from harness import CommandTest

MODEL = """Entity Book
Actor Reader
Actor Library
Goal Read Actor Reader
Task Borrow Actor Reader Super Read
Softgoal Quiet Mode maintain Actor Library
Resource Dependency Copy Depender Reader Dependee Library
Goal Dependency Return Depender Library Dependee Reader
Message Reminder Sender Library Receiver Library
"""
SVG = "{http://www.w3.org/2000/svg}"


def box_of(shape):
    if shape.tag == SVG + "rect":
        x, y, width, height = (int(shape.get(name)) for name in ("x", "y", "width", "height"))
        return x, y, x + width, y + height
    x, middle, half, _, width = map(int, re.findall(r"\d+", shape.get("d"))[:5])
    return x, middle - half, x + width + 2 * half, middle + half


class Diagrams(CommandTest):
    def test_dot_has_the_links(self):
        text = self.trawl("export", self.write("m.ft", MODEL), "--to=dot").out
        self.assertEqual(
            {f"{a} {b}" for a, b in re.findall(r'"(\w+)" -> "(\w+)"', text)},
            {
                "Reader Read",
                "Read Borrow",
                "Library Quiet",
                "Reader Copy",
                "Copy Library",
            }
            | {
                "Library Return",
                "Return Reader",
                "Library Reminder",
                "Reminder Library",
            },
        )

    def test_svg_has_each_class_once_and_apart(self):
        for name in (self.write("m.ft", MODEL), self.example("sanitary/sanitary.ft")):
            for _ in range(2):
                self.trawl("export", name, "--to=svg", "-o", "m.svg")
            root = ElementTree.parse(self.folder / "m.svg").getroot()
            declared = re.findall(
                r"(?m)^(Actor|Goal|Task|Softgoal|Resource|Message)(?: Dependency)? (\w+)",
                (self.folder / name).read_text(),
            )
            shapes = root.findall(SVG + "g")
            self.assertCountEqual(
                [(shape.get("class"), str(shape[1].text).split()[0]) for shape in shapes],
                [(kind.lower(), title) for kind, title in declared],
            )
            boxes = [box_of(shape[0]) for shape in shapes]
            for box in boxes:
                self.assertTrue(
                    0 <= box[0]
                    and box[2] <= int(root.attrib["width"])
                    and box[3] <= int(root.attrib["height"])
                )
            for a, b in itertools.combinations(boxes, 2):
                self.assertTrue(a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1])


unittest.main()
