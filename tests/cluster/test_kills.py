"""Checkpoints, through the real program: refusals, limits, signals, and kills at random moments.

$TRAWL_KILLS sets how many kills each kind of search must survive.
"""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
import unittest

from harness import PROGRAM, ROOT, CommandTest, counters, environment, wait_until
from ranks import KILLED, trawl_processes

KILLS = int(os.environ.get("TRAWL_KILLS", "10"))
# The assertion fails in the last level, and the formula's cycles lie in the second half of the space.
MODEL = counters(5, 14).replace("  od\n", "  :: assert(c[0] + c[1] + c[2] + c[3] + c[4] < 65)\n  od\n")


class Checkpoints(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("m.pml", MODEL)

    def contents(self, folder):
        return {path: path.read_bytes() for path in (self.folder / folder).rglob("*") if path.is_file()}

    def manifests(self):
        found = []
        for path in self.folder.glob("saved/search-*/manifest"):
            with contextlib.suppress(OSError):
                found.append(path.read_bytes())
        return found

    def survive_kills(self, *selection):
        words = ["check", "m.pml", *selection, "--threads", "1", "--backend", "interpreter", "--shortest"]
        expected = self.judge(*words, code=None)
        words += ["--checkpoint", "saved", "--checkpoint-every", "1ms", "--json", "last.json"]
        chance = random.Random(len(selection))
        kills = ranks = resumed = 0
        while True:
            ranks = chance.choice([count for count in (1, 2, 3) if count != ranks])
            before = self.manifests()
            process = self.start(*words, ranks=ranks)
            if kills < KILLS:
                wait_until(
                    lambda: process.poll() is not None or self.manifests() != before, "a new checkpoint"
                )
                time.sleep(chance.uniform(0, 0.2))
                for victim in chance.sample(victims := trawl_processes(process.pid), min(1, len(victims))):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(victim, signal.SIGKILL)
            run = self.finish(process, None)
            if not (self.folder / "last.json").exists():
                self.assertLess(kills, KILLS, run.out + run.err)
                self.assertIn(run.code, KILLED, run.out + run.err)
                kills += 1
                continue
            run.json = self.read_json("last.json")
            self.assertEqual(
                (run.json["properties"], run.counts()), (expected.json["properties"], expected.counts())
            )
            resumed += run.json["searches"][0]["resumed_states"]
            if kills == KILLS:
                return self.assertGreater(resumed, 0)
            (self.folder / "last.json").unlink()
            shutil.rmtree(self.folder / "saved")

    def test_kills_in_a_safety_search(self):
        self.survive_kills("--safety")

    def test_kills_in_a_liveness_search(self):
        self.survive_kills("--ltl", "[] (c[0] == 7 -> <> (c[1] == 0))", "--ignore", "assertion")

    def test_a_limit_saves_and_settled_verdicts_stay(self):
        words = ["check", "m.pml", "--safety", "--shortest", "--checkpoint", "saved"]
        stopped = self.judge(*words, "--max-states", "50000", code=11)
        self.assertIn("The search is saved", stopped.out)
        search = stopped.json["searches"][0]
        self.assertTrue(0 < search["saving_seconds"] < search["seconds"])
        status = self.judge("status", "saved")
        self.assertEqual((status.json["running"], status.counts()), (False, stopped.counts()))
        self.assertRegex(status.out, r"saved: +level \d+, [\d,]+ states.*\n +growth: .*\n +memory: .* left")
        first = self.judge(*words, code=10, ranks=2)
        self.assertEqual(first.json["searches"][0]["resumed_states"], stopped.counts()[0][0])
        self.assertEqual(sorted(os.listdir(self.folder / "saved")), ["check", "lock"])
        self.assertEqual(
            self.judge(*words, "--max-states", "1", code=10).json["properties"], first.json["properties"]
        )
        self.assertIn("violated  assertions", self.trawl("status", "saved").out)

    def test_a_signal_to_one_rank_saves_them_all(self):
        words = [
            "check",
            self.write("huge.pml", counters(12, 100)),
            "--checkpoint",
            "saved",
            "--threads",
            "1",
        ]
        for each in (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT):
            shutil.rmtree(self.folder / "saved", ignore_errors=True)
            process = self.start(*words, "--checkpoint-every", "50ms", ranks=2)
            wait_until(self.manifests, "a checkpoint")
            self.assertIn("in use", self.trawl(*words, code=2).err)
            self.assertTrue(self.judge("status", "saved").json["running"])
            os.kill(trawl_processes(process.pid)[-1], each)
            self.assertIn("The search is saved", self.finish(process, 75).out)

    def test_other_folders_are_refused_and_left_alone(self):
        self.trawl("check", "m.pml", "--checkpoint", "saved", "--max-states", "1000", code=11)
        self.write("mine/notes.txt", "text")
        for name, pattern in [("record", "check"), ("states", "search-0/manifest")]:
            shutil.copytree(self.folder / "saved", self.folder / name)
            damaged = self.folder / name / pattern
            damaged.write_bytes(damaged.read_bytes()[:-9] + b"123456789")
        for folder, words, message in [
            ("saved", [self.write("other.pml", counters(2, 2))], "another model"),
            ("saved", ["m.pml", "--no-reduce"], "another check"),
            ("mine", ["m.pml"], "not empty"),
            ("record", ["m.pml"], "damaged"),
            ("states", ["m.pml"], "damaged"),
        ]:
            before = self.contents(folder)
            run = self.trawl("check", *words, "--checkpoint", folder, code=2)
            self.assertRegex(run.err, f"{folder}.*{message}")
            self.assertEqual(self.contents(folder), before)
        self.trawl(
            "check",
            self.write("moved/m.pml", MODEL),
            "--checkpoint",
            "saved",
            "--max-states",
            "2000",
            code=11,
        )

    def test_a_full_disk_keeps_the_last_checkpoint(self):
        words = ["check", "m.pml", "--shortest", "--checkpoint", "saved", "--backend", "interpreter"]
        saved = self.judge(*words, "--max-states", "1000", code=11).counts()[0][0]
        limited = ["prlimit", "--fsize=4096", PROGRAM, *words, "--max-states", "200000"]
        run = subprocess.run(
            limited, cwd=self.folder, env=environment(self.cache), capture_output=True, text=True, check=False
        )
        self.assertIn("the checkpoint was not saved", run.stderr)
        self.assertNotIn("The search is saved", run.stdout)
        self.assertEqual(self.judge(*words, code=10).json["searches"][0]["resumed_states"], saved)

    def test_promela_states_of_format_1_keep_resuming(self):
        """A change to the layout of states or to a reduction must keep the old one for such checkpoints."""
        shutil.copytree(ROOT / "tests/commands/fixtures/unfinished-1", self.folder, dirs_exist_ok=True)
        for name, selection, counts in (
            ("safety", "--safety", (62, 74)),
            ("cycles", "--property=drains", (183, 303)),
        ):
            run = self.judge("check", "model.pml", selection, "--checkpoint", name, ranks=2)
            self.assertEqual(run.counts(), [counts])
            self.assertGreater(run.json["searches"][0]["resumed_states"], 0)

    def test_verdicts_of_format_1_keep_opening(self):
        fixtures = ROOT / "tests" / "commands" / "fixtures"
        shutil.copytree(fixtures / "checkpoint-1", self.folder / "saved")
        run = self.judge(
            "check",
            str(fixtures / "result-1.pml"),
            "-DSUM=3",
            "--keep-going",
            "--checkpoint",
            "saved",
            "--max-states",
            "1",
            code=10,
        )
        self.assertEqual(set(run.verdicts().values()), {"violated"})


unittest.main()
