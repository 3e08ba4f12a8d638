"""Results do not depend on the number of threads or ranks."""

import os
import re
import subprocess
import unittest

from harness import PROGRAM, CommandTest, counters, environment, loopback_only

SHAPES = [(1, "1"), (1, "2"), (2, "2"), (3, "1"), (5, "1")]
# Too deep for breadth first, so only a scout gets there.
DEEP = counters(8, 200).replace(
    "  od\n", "  :: c[0] + c[1] + c[2] + c[3] + c[4] + c[5] + c[6] + c[7] > 300 -> assert(false)\n  od\n"
)


class Ranks(CommandTest):
    def assert_same_everywhere(self, *words, shapes=SHAPES):
        seen = []
        for ranks, threads in shapes:
            run = self.judge("check", *words, "--threads", threads, ranks=ranks, code=10)
            self.assertEqual((run.json["ranks"], run.json["threads"]), (ranks, int(threads)))
            self.assertEqual(len(run.json["searches"][0]["per_rank"]), ranks)
            without_measures = re.sub(r", [\d.]+ \w*B, [\d.]+ (min \d+ )?s", "", run.out)
            seen.append((without_measures, run.json["properties"], run.counts(), run.json.get("unreached")))
        for other in seen[1:]:
            self.assertEqual(other, seen[0])
        return run

    def test_a_reduced_search(self):
        self.assert_same_everywhere(self.example("philosophers.pml"), "-DN=6")

    def test_a_full_search(self):
        run = self.assert_same_everywhere(
            self.example("philosophers.pml"), "-DN=6", "--no-reduce", "--keep-going"
        )
        search = run.json["searches"][0]
        self.assertEqual(sum(rank["states"] for rank in search["per_rank"]), search["states"])

    def test_a_scouts_trace(self):
        run = self.assert_same_everywhere(self.write("deep.pml", DEEP), shapes=[(1, "1"), (1, "2"), (3, "1")])
        self.assertFalse(run.property("assertions")["trace"]["shortest"])

    def test_an_error_is_told_once(self):
        for words in (["absent.pml"], [self.write("m.pml", "init { y = 1 }\n")], ["m.pml", "--nonesuch"]):
            self.assertEqual(self.trawl("check", *words, ranks=3, code=2).err.count("error:"), 1)

    def test_the_usual_mistakes_are_pointed_out(self):
        model = self.write("m.pml", counters(2, 2))
        self.assertIn("more than there are cores", self.trawl("check", model, "--threads", "600").err)
        self.assertIn("--mpi=pmix", self.trawl("check", model, env={"SLURM_STEP_NUM_TASKS": "2"}, code=2).err)

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "there is only one core")
    def test_a_pinned_rank_is_pointed_out(self):
        check = [PROGRAM, "check", self.write("m.pml", counters(2, 2))]
        for pinning in (["taskset", "-c", str(min(os.sched_getaffinity(0)))], ["env"]):
            command = [*loopback_only(), "mpirun", "--bind-to", "none", "-n", "1", *pinning, *check]
            run = subprocess.run(
                command,
                cwd=self.folder,
                env=environment(self.cache),
                capture_output=True,
                text=True,
                check=True,
                timeout=120,
            )
            self.assertEqual("pinned to one core" in run.stderr, "taskset" in pinning)


unittest.main()
