"""The RTEMS team's models, from the corpus: their suites, and the traces that one trail per state leaves out."""

import os
import shutil
import subprocess
import unittest

from harness import corpus_root
from suites import SuiteTest, trace_of

MODELS = corpus_root() / "corpus/promela/rtems/formal/promela/models"
ANNOTATIONS = ["-DTEST_GEN", "--observe", "print=^@@@"]
TRACES = [*ANNOTATIONS, "--hide", r"^@@@ \d+ LOG", "--errors", "ignore", "--criterion", "traces"]


def by_process(lines):
    """An annotation names its process. The sort is stable, so each process keeps its order."""
    words = [line.split() for line in lines if line.startswith("@@@")]
    return tuple(" ".join(line) for line in sorted(words, key=lambda line: int(line[1])) if line[2] != "LOG")


class Rtems(SuiteTest):
    def spins_trails(self, name):
        """The team's own pipeline."""
        shutil.copytree(MODELS, self.folder / "models")
        folder = self.folder / "models" / name

        def spin(*words):
            command = ["spin", "-DTEST_GEN", *words, f"{name}.pml"]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout

        spin("-run", "-E", "-c0", "-e")
        return [spin("-T", f"-t{n + 1}").splitlines() for n in range(len(list(folder.glob("*.trail"))))]

    def assert_counts(self, name, trails, traces, per_process, missed):
        model = str(MODELS / name / f"{name}.pml")
        self.trawl(
            "testgen",
            model,
            *ANNOTATIONS,
            "--criterion",
            "ends",
            "--errors",
            "goal",
            "--format",
            "text",
            "-o",
            "suite",
        )
        ends = [path.read_text().splitlines() for path in (self.folder / "suite").glob(f"{name}-*.spn")]
        self.assertEqual(len(ends), trails)
        self.assertEqual(self.count(model, *TRACES), traces)
        tests = self.generate(model, *TRACES, "--distinct", "per-process", "--no-alt")
        classes = {by_process(step[1:] for step in trace_of(test)) for test in tests}
        self.assertEqual((len(tests), len(classes)), (per_process, per_process))
        self.assertLessEqual(set(map(by_process, ends)), classes)
        if shutil.which("spin") and os.environ.get("TRAWL_RTEMS_SPIN", name == "chains"):
            theirs = self.spins_trails(name)
            self.assertEqual(len(theirs), trails)
            self.assertLessEqual(set(map(by_process, theirs)), classes)
            self.assertEqual(len(classes - set(map(by_process, theirs))), missed)

    def test_chains(self):
        self.assert_counts("chains", 21, 30, 30, 9)

    def test_proto_sem(self):
        self.assert_counts("proto-sem", 5, 46_731, 96, 91)

    def test_event_mgr(self):
        self.assert_counts("event-mgr", 11, 36_726_522, 14, 3)

    def test_task_mgr(self):
        self.assert_counts("task-mgr", 19, 523_132_661_243, 16, 0)


if __name__ == "__main__":
    unittest.main()
