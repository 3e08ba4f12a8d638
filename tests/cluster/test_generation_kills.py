"""`testgen --checkpoint`: refusals, signals, limits, and kills at random moments.

$TRAWL_GENERATION_KILLS sets how many kills each kind of generation must survive.
"""

import contextlib
import os
import random
import shutil
import signal
import time
import unittest

from harness import ROOT, wait_until
from ranks import KILLED, trawl_processes
from suites import SuiteTest, printers, tickers

KILLS = int(os.environ.get("TRAWL_GENERATION_KILLS", "2"))
STAGES = ("search/manifest", "tests/commits", "written/commits")


class SavedGenerations(SuiteTest):
    def suite_text(self, merged=False):
        """All that the suite's files hold, however it is shared out."""
        manifest = self.read_json("suite/manifest.json")
        shards = {shard["file"] for shard in manifest.pop("shards")}
        files = {path.name: path.read_bytes() for path in (self.folder / "suite").iterdir()}
        del files["manifest.json"]
        lines = [line for name in sorted(shards) for line in files.pop(name).splitlines()]
        return manifest, lines if merged else sorted(lines), files

    def saved(self, stage):
        with contextlib.suppress(OSError):
            return (self.folder / "saved" / stage).read_bytes()
        return None

    def survive_kills(self, model, *selection, stages=STAGES):
        words = ["testgen", self.write("m.pml", model), *selection, "-o", "suite", "--threads", "1"]
        self.trawl(*words)
        expected = self.suite_text("--merge" in words)
        words += ["--checkpoint", "saved", "--checkpoint-every", "1ms"]
        chance = random.Random(len(model) + len(selection))
        kills = ranks = 0
        for _ in range(10 * KILLS + 1):
            ranks = chance.choice([count for count in (1, 2, 3) if count != ranks])
            present = {stage: self.saved(stage) for stage in stages}
            process = self.start(*words, ranks=ranks)
            # The last kill falls into the writing, and the others anywhere.
            awaited = stages[-1:] if kills == KILLS - 1 else stages[chance.randrange(len(stages)) :]
            if kills < KILLS:
                while process.poll() is None and all(
                    self.saved(stage) in (None, present[stage]) for stage in awaited
                ):
                    time.sleep(0.001)  # a stage may last only a few times as long
                time.sleep(chance.uniform(0, 0.005))
                for victim in chance.sample(victims := trawl_processes(process.pid), min(1, len(victims))):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(victim, signal.SIGKILL)
            run = self.finish(process, None)
            if run.code != 0:
                self.assertIn(run.code, KILLED, run.out + run.err)
                # One that came too late to leave a stage shows nothing.
                kills += any(self.saved(stage) for stage in awaited)
                continue
            self.assertTrue(self.suite_text("--merge" in words) == expected, "the suite is another")
            self.assertEqual(sorted(os.listdir(self.folder / "saved")), ["lock", "testgen"])
            if kills == KILLS:
                return
        self.fail("the generation ends before it can be killed")

    def test_transitions(self):
        self.survive_kills(tickers(3, 36))

    def test_one_merged_file(self):
        self.survive_kills(tickers(3, 32), "--criterion", "transitions", "--max-length", "150", "--merge")

    def test_listed_traces(self):
        self.survive_kills(printers(3, 4), "--criterion", "traces", stages=STAGES[::2])

    def test_a_file_for_each_test(self):
        self.survive_kills(printers(3, 3), "--criterion", "traces", "--format", "text")

    def test_a_signal_saves_and_a_limit_too(self):
        words = ["testgen", self.write("m.pml", tickers(3, 50)), "-o", "suite", "--threads", "1"]
        digest = self.judge(*words).json["digest"]
        words += ["--checkpoint", "saved"]
        stopped = self.judge(*words, "--max-states", "1000", code=11)
        self.assertIn("goes on", " ".join(stopped.property("suite")["advice"]))
        self.assertIn("states are saved", self.trawl("status", "saved", code=None).out)

        process = self.start(*words)
        wait_until(lambda: self.saved("tests/commits") or process.poll() is not None, "the tests")
        process.send_signal(signal.SIGUSR1)
        if self.finish(process, None).code != 0:
            self.assertEqual(process.returncode, 75)
            self.assertIn("written", self.trawl("status", "saved", code=None).out)
            last = self.judge(*words, ranks=2).json
            self.assertEqual(last["searches"][0]["resumed_states"], 50**3)
        self.assertEqual(self.read_json("suite/manifest.json")["digest"], digest)
        self.assertIn("done:", self.trawl("status", "saved").out)

    def test_witnesses_that_are_found_are_not_searched_for_again(self):
        goals = ["--goal", "c[0] == 1", "--goal", "c[0] + c[1] == 30", "--errors", "ignore"]
        words = ["testgen", self.write("m.pml", tickers(2, 20)), *goals, "-o", "suite"]
        whole = self.judge(*words).json
        self.judge(*words, "--checkpoint", "saved", "--max-states", "100", code=11)
        resumed = self.judge(*words, "--checkpoint", "saved").json
        self.assertEqual(resumed["digest"], whole["digest"])
        self.assertEqual([search["resumed_states"] > 100 for search in resumed["searches"]], [True])

    def test_another_generation_is_refused(self):
        words = ["-o", "suite", "--checkpoint", "saved"]
        self.trawl("testgen", self.write("m.pml", tickers(2, 20)), *words, "--max-states", "10", code=11)
        before = self.saved("search/manifest")
        self.assertIn("another generation", self.trawl("testgen", "m.pml", *words, "--no-alt", code=2).err)
        self.assertIn("not empty", self.trawl("check", "m.pml", "--checkpoint", "saved", code=2).err)
        self.write("m.pml", tickers(2, 21))
        self.assertIn("another model", self.trawl("testgen", "m.pml", *words, code=2).err)
        self.assertEqual(self.saved("search/manifest"), before)

    def test_the_stored_format_resumes_and_damage_is_refused(self):
        fixture = ROOT / "tests" / "commands" / "fixtures" / "generation-1"
        words = ["testgen", self.write("comb.uio", (fixture / "comb.uio").read_bytes()), "-o", "suite"]
        self.trawl(*words)
        expected = self.suite_text()
        shutil.copytree(fixture / "saved", self.folder / "saved")
        self.assertGreater(
            self.judge(*words, "--checkpoint", "saved").json["searches"][0]["resumed_states"], 0
        )
        self.assertTrue(self.suite_text() == expected)

        shutil.copytree(fixture / "saved", self.folder / "damaged")
        part = self.folder / "damaged" / "written" / "0-0-0"
        part.write_bytes(part.read_bytes()[:-1])
        self.assertIn(
            "0-0-0: error: this file is damaged", self.trawl(*words, "--checkpoint", "damaged", code=2).err
        )
        self.assertTrue(self.suite_text() == expected)


unittest.main()
