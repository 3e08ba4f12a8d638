"""From the shop's model to its planted bug. Arguments: the library, and the adapter in C++."""

import sys
import unittest

from harness import ROOT, CommandTest

LIBRARY, ADAPTER = sys.argv[1:3]
ADAPTERS = [[ADAPTER], [sys.executable, str(ROOT / "examples/shop/adapter.py"), LIBRARY]]
MODEL = [str(ROOT / "examples/shop/shop.pml"), "--input", "^(order|pay|decline|cancel|restock)$"]


class Shop(CommandTest):
    def test_the_suite_finds_the_bug_and_nothing_else(self):
        tests = int(self.judge("testgen", *MODEL, "--check", "stock", "-o", "suite").json["tests"])
        for adapter in ADAPTERS:
            self.assertEqual(self.judge("test", "suite", "--", *adapter).json["summary"]["pass"], tests)
            first = self.judge("test", "suite", "--", *adapter, "--bug", code=10).json["not_passed"][0]
            self.assertEqual(first["trace"], "?order !quote ?decline !retry ?decline !refused".split())
            self.assertEqual(first["message"], "expected stock = 2, got 1")

    def test_online_testing_finds_it_by_outputs_alone(self):
        online = ["test", "--online", *MODEL, "--seed", "1", "--"]
        self.assertEqual(self.judge(*online, ADAPTER).json["summary"]["pass"], 10)
        first = self.judge(*online, ADAPTER, "--bug", code=10).json["not_passed"][0]
        self.assertEqual(first["message"], "expected !quote, got !soldout")
        self.assertEqual(len(first["trace"]), 12)  # lose one item, sell the other, and order again


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
