"""The RTEMS team's models, from the corpus: their suites, and the traces that one trail per state leaves out."""

import unittest

from harness import corpus_root
from suites import SuiteTest

MODELS = corpus_root() / "corpus/promela/rtems/formal/promela/models"
ANNOTATIONS = ["-DTEST_GEN", "--observe", "print=^@@@"]
TRACES = [*ANNOTATIONS, "--hide", r"^@@@ \d+ LOG", "--errors", "ignore", "--criterion", "traces"]


class Rtems(SuiteTest):
    def assert_counts(self, name, trails, traces, per_process):
        model = str(MODELS / name / f"{name}.pml")
        self.trawl("testgen", model, *ANNOTATIONS, "--criterion", "ends", "--errors", "goal", "--format", "text", "-o", "suite")
        self.assertEqual(len(list((self.folder / "suite").glob(f"{name}-*.spn"))), trails)
        self.assertEqual(self.count(model, *TRACES), traces)
        self.assertEqual(self.count(model, *TRACES, "--distinct", "per-process"), per_process)

    def test_chains(self):
        self.assert_counts("chains", 21, 30, 30)

    def test_proto_sem(self):
        self.assert_counts("proto-sem", 5, 46_731, 96)


if __name__ == "__main__":
    unittest.main()
