"""What the nodes and file systems of real clusters do to a search."""

import os
import platform
import re
import signal
import tempfile
import unittest
from pathlib import Path

from harness import counters, launcher, wait_until
from sites import SiteTest

ENDLESS = counters(8, 200)


def wide(modulus):
    """modulus**3 states of 200 bytes."""
    return counters(3, modulus).replace("byte c[3]", "byte c[200]")


class Threads(SiteTest):
    def test_a_search_goes_on_with_the_threads_that_can_start(self):
        model = self.write("m.pml", counters(4, 12))
        for most in ("3", "12"):
            run = self.judge(
                "check",
                model,
                "--threads",
                "32",
                "--backend",
                "interpreter",
                env=self.mocked(MOCK_THREADS=most),
            )
            self.assertEqual(run.counts(), [(12**4, 4 * 12**4)])

    @unittest.skipUnless({0, 1} <= os.sched_getaffinity(0), "the first two cores are not both ours")
    def test_threads_and_tables_are_placed_where_there_are_several_nodes(self):
        def placement(topology):
            env = {"HWLOC_SYNTHETIC": topology, "HWLOC_THISSYSTEM": "1", "HWLOC_COMPONENTS": "synthetic"}
            words = ["check", self.write("m.pml", ENDLESS), "--threads", "2", "--checkpoint-every", "10ms"]
            saved = f"saved-{topology[5]}"
            process = self.start(*words, "--checkpoint", saved, env=env)
            wait_until((self.folder / saved / "progress").exists, "some progress")
            proc = Path(f"/proc/{process.pid}")
            cores = [os.sched_getaffinity(int(task.name)) for task in proc.glob("task/*") if task.exists()]
            maps = (proc / "numa_maps").read_text() if (proc / "numa_maps").exists() else None
            self.end(process)
            return {1} in cores, maps and "interleave" in maps

        has_policies = Path("/proc/self/numa_maps").exists() or None
        self.assertEqual(placement("node:2 pu:1"), (True, has_policies))
        self.assertEqual(placement("node:1 pu:2"), (False, has_policies and False))


class Files(SiteTest):
    def test_old_states_are_not_moved_into_memory(self):
        words = ["check", self.write("m.pml", wide(5)), "--no-reduce", "--folding", "disk"]
        for folder in ("/dev/shm", "/nonexistent"):
            run = self.judge(*words, "--backend", "interpreter", env=self.mocked(TMPDIR=folder))
            self.assertEqual(run.counts()[0][0], 5**3)
            self.assertEqual(set(self.calls("mkostemp")), {"mkostemp /var/tmp/trawl-XXXXXX"})
        with tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
            self.judge(*words, "--checkpoint", in_memory, env=self.mocked(TMPDIR="/var/tmp"))
        self.assertFalse(
            [call for call in self.calls("mkostemp") if "/dev/shm" in call and "/trawl-X" in call]
        )

    def test_a_missing_tmpdir_does_not_stop_the_compiler(self):
        words = ["check", self.write("m.pml", counters(2, 2)), "--backend", "native"]
        self.assertEqual(
            self.judge(*words, env={"TMPDIR": "/nonexistent"}).json["searches"][0]["backend"], "native"
        )

    @unittest.skipUnless(platform.machine() == "x86_64", "the instructions are those of x86-64")
    def test_a_compiler_that_aims_at_a_new_processor_is_overruled(self):
        self.write("old.h", "#ifdef __AVX2__\n#error too new\n#endif\n")
        body = '[[ $1 == -E ]] && exec cc "$@"; exec cc -march=znver2 -include old.h "$@"'
        env = {**self.stand_in("site-cc", body), "CC": "site-cc"}
        self.trawl("check", self.write("m.pml", counters(2, 2)), "--backend", "native", env=env)

    def test_a_resume_opens_each_file_once_and_a_verdict_is_on_disk_before_the_states_go(self):
        words = ["check", self.write("m.pml", counters(4, 16)), "--checkpoint", "saved"]
        self.trawl(*words, "--max-states", "60000", code=11)
        self.assertGreater(self.judge(*words, env=self.mocked()).json["searches"][0]["resumed_states"], 60000)
        calls = self.calls("open", "rename", "fsync")
        self.assertEqual(len([call for call in calls if "/states-" in call]), 1)
        after = calls[calls.index("rename saved/check") + 1 :]
        self.assertEqual(after[:2], ["open saved/.", f"fsync {self.folder.resolve() / 'saved'}"])

    def test_a_requeued_job_takes_over_the_lock_of_its_last_start(self):
        words = ["check", self.write("m.pml", ENDLESS), "--checkpoint", "saved", "--backend", "interpreter"]
        dead = self.start(*words, env={"SLURM_JOB_ID": "17"})
        wait_until((self.folder / "saved" / "check").exists, "the lock")
        dead.send_signal(signal.SIGSTOP)
        for job, start, code in (("17", "0", 2), ("18", "1", 2), ("17", "1", 11)):
            env = {"SLURM_JOB_ID": job, "SLURM_RESTART_COUNT": start}
            self.trawl(*words, "--max-states", "10", env=env, code=code)

    def test_a_result_file_may_be_a_mount_point(self):
        self.write("m.pml", counters(2, 2))
        self.with_own_mounts(
            "touch outside r.json; mount --bind outside r.json && $T check m.pml --json r.json"
        )
        self.assertEqual(self.read_json("outside")["verdict"], "holds")
        self.assertEqual(list(self.folder.glob(".trawl-*")), [])

    def test_a_job_folder_that_cannot_run_programs_is_refused_before_the_queue(self):
        self.write("m.pml", counters(2, 2))
        script = "mkdir x; mount -t tmpfs -o noexec none x && $T submit --walltime 1h --job-dir x/a/b -- check m.pml"
        self.assertIn("noexec", self.with_own_mounts(script, code=2).err)


class Memory(SiteTest):
    def test_status_sums_the_memory_of_the_ranks_once_and_shows_the_fullest(self):
        self.write("m.pml", ENDLESS)
        # The ranks hold about as much, and so the one with less memory is the fuller.
        script = """$T check m.pml --checkpoint saved --threads 1 --memory $((900 - 600 * OMPI_COMM_WORLD_RANK))M &
            until grep -Eqs 'fullest_rank_bytes": *[0-9]{7}' saved/progress || ! kill -0 $!; do sleep 0.1; done
            if ((OMPI_COMM_WORLD_RANK == 0)); then $T status saved --json running.json; kill -USR1 $!; fi
            wait $!"""
        run = self.shell(script, *launcher(2), code=75)
        self.assertRegex(run.out, r"in the frontier, \+\d+\.\d% from level to level")
        progress = self.read_json("running.json")["progress"]
        self.assertGreater(progress["growth"], 1)
        self.assertGreater(progress["frontier"], 1)
        status = self.judge("status", "saved")
        self.assertEqual(status.json["searches"][0]["memory_bytes"], 1200 << 20)
        fullest = status.json["fullest_rank"]
        self.assertTrue(0 < fullest["store_bytes"] < fullest["budget_bytes"] < 300 << 20, fullest)
        self.assertTrue(re.search("fullest: one rank uses", status.out))

    def test_a_rank_that_alone_runs_out_of_memory_leaves_no_older_result(self):
        self.judge("check", self.write("m.pml", counters(1, 2)))
        self.write("m.pml", "int x; init {\n" + "x = x + 1;\n" * 60000 + "}\n")
        script = "exec $T check m.pml --json result.json --memory $((2000 - 1990 * OMPI_COMM_WORLD_RANK))M"
        self.shell(script, *launcher(2), code=11)
        self.assertEqual(self.read_json("result.json")["verdict"], "unknown")


unittest.main()
