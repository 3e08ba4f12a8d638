"""A Promela model on many simulated ranks, with enough states for them to be dealt by their fields."""

import json
import subprocess
import unittest
from pathlib import Path

from harness import PROGRAM, CommandTest, counters


class Simulated(CommandTest):
    def test_counts_are_those_of_arithmetic_on_any_number_of_ranks(self):
        model = self.folder / self.write("m.pml", counters(6, 7))
        for ranks in (1, 2, 3, 5, 64):
            with self.subTest(ranks):
                command = [str(Path(PROGRAM).parent / "bin" / "simulated_search"), str(ranks), str(model)]
                found = json.loads(
                    subprocess.run(command, capture_output=True, check=True, timeout=200).stdout
                )
                self.assertEqual((found["states"], found["transitions"]), (7**6, 6 * 7**6))
                self.assertLess(found["imbalance"], 1.6)


if __name__ == "__main__":
    unittest.main()
