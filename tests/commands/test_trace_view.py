"""What a person sees of a counterexample."""

import re
import unittest

from harness import CommandTest

MODEL = """chan wire = [0] of { byte };
byte sent, got[2];
active proctype Sender() {
  sent = 1;
  pack: atomic { sent++; sent++; printf("ready\\n") }
  wire!sent
}
active proctype Receiver() {
  byte last;
  wire?last;
  d_step { got[1] = last; last = 0 }
  assert(got[1] == 0)
}
"""


def steps(run):
    return {
        int(number): " ".join(rest.split()) for number, rest in re.findall(r"^ +(\d+)  (.*)", run.out, re.M)
    }


class TraceView(CommandTest):
    def setUp(self):
        super().setUp()
        self.checked = self.trawl("check", self.write("m.pml", MODEL), "--shortest", code=10)

    def test_a_step_is_one_line(self):
        self.assertEqual(
            steps(self.checked),
            {
                1: "m.pml:4: Sender(0) sent = 1 [sent = 1]",
                2: "m.pml:5: Sender(0) pack prints: ready [sent = 3]",
                3: "m.pml:6: Sender(0) wire!sent ... sends 3 to wire; Receiver(1) receives 3 from wire"
                " [Receiver(1).last = 3]",
                4: "m.pml:11: Receiver(1) got[1] = last ... [got[1] = 3, Receiver(1).last = 0]",
                5: "m.pml:12: Receiver(1) assert(got[1] == 0)",
            },
        )
        self.assertNotIn("sent++", self.checked.out)

    def test_every_statement_on_request(self):
        for command in ("check", "replay", "simulate"):
            run = self.trawl(command, "m.pml", "--show", "statements", code=10)
            self.assertEqual(run.out.count("sent++"), 2)

    def test_filters_keep_the_numbers_and_the_failure(self):
        for words, numbers in [
            ("--variable got", [4, 5]),
            ("--variable got[0]", [5]),
            ("--variable last", [3, 4, 5]),
            ("--variable wire --variable sent", [1, 2, 3, 5]),
            ("--process Receiver", [3, 4, 5]),
            ("--process 0", [1, 2, 3, 5]),
            ("--process Sender(0) --variable last", [3, 5]),
        ]:
            with self.subTest(words):
                run = self.trawl("replay", "m.pml", *words.split(), code=10)
                self.assertEqual(list(steps(run)), numbers)
                self.assertIn(f"The filter leaves out {5 - len(numbers)} step", run.out)
        self.assertNotIn("last = 0", self.trawl("check", "m.pml", "--variable", "got", code=10).out)


unittest.main()
