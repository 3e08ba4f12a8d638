"""The harness skips in a way that ctest and unittest understand, wherever a test asks for it."""

import os
import subprocess
import sys
import unittest

SCRIPT = """
import unittest
from harness import require_programs

def ask(place):
    if place == %r:
        require_programs("no-such-program")

class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        ask("class")

    def setUp(self):
        ask("case")

    def test(self):
        with self.subTest():
            ask("subtest")

ask("script")
unittest.main()
"""


class Skipping(unittest.TestCase):
    def run_script(self, place, no_skip):
        env = {**os.environ, "TRAWL_NO_SKIP": no_skip}
        return subprocess.run(
            [sys.executable, "-B", "-c", SCRIPT % place], env=env, capture_output=True, text=True
        )

    def test_a_missing_program_skips_unless_that_is_forbidden(self):
        for place, code in (("script", 77), ("class", 0), ("case", 0), ("subtest", 0)):
            done = self.run_script(place, "")
            self.assertEqual(done.returncode, code, done.stderr)
            self.assertIn("skipped", done.stdout)
            self.assertEqual(self.run_script(place, "1").returncode, 1)


unittest.main()
