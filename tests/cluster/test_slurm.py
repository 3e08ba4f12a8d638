"""Jobs on three hosts with a real Slurm, which cluster/testbed makes out of network namespaces."""

import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from harness import PROGRAM, ROOT, CommandTest, counters, environment, require_programs, skip, wait_until

TESTBED = ROOT / "cluster" / "testbed"
STATES = 13**6


class Slurm(CommandTest):
    site: Path

    @classmethod
    def setUpClass(cls):
        parent = tempfile.mkdtemp(prefix="trawl-site-")
        cls.addClassCleanup(shutil.rmtree, parent, ignore_errors=True)
        cls.site = Path(parent) / "site"
        subprocess.run([TESTBED, "up", cls.site], check=True, timeout=120)
        cls.addClassCleanup(lambda: subprocess.run([TESTBED, "down", cls.site], check=True, timeout=60))

    def on(self, host, *command):
        env = environment(self.cache, OMPI_MCA_btl="self,tcp", OMPI_MCA_btl_tcp_if_include="10.77.0.0/24")
        process = subprocess.Popen(
            [TESTBED, "on", self.site, host, *command],
            cwd=self.folder,
            env=env,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.addCleanup(self.end, process)
        return process

    def bytes_received(self, host):
        return int(self.finish(self.on(host, "cat", "/sys/class/net/eth0/statistics/rx_bytes"), 0).out)

    def submit(self):
        """Returns when the job is well into its search."""
        model = self.write("m.pml", counters(6, 13))
        waiting = self.on(
            "n1",
            PROGRAM,
            "submit",
            "--nodes",
            "3",
            "--walltime",
            "30m",
            "--job-dir",
            "job",
            "--wait",
            "--",
            "check",
            model,
            "--threads",
            "1",
            "--checkpoint-every",
            "100ms",
        )
        wait_until(
            lambda: waiting.poll() is not None or list(self.folder.glob("job/checkpoint/search-0/manifest*")),
            "a checkpoint",
        )
        return waiting

    def job_id(self):
        return (self.folder / "job" / "job-id").read_text().strip()

    def test_a_job_outlasts_a_dead_link_and_its_time_limit(self):
        before = self.bytes_received("n3")
        waiting = self.submit()
        subprocess.run([TESTBED, "link", self.site, "n2", "down"], check=True)
        self.write("m.pml", "edited since")
        time.sleep(3)
        subprocess.run([TESTBED, "link", self.site, "n2", "up"], check=True)
        # As Slurm itself does at --signal's time, which it keeps only to within a minute.
        self.finish(self.on("n1", "scancel", "--signal=USR1", self.job_id()), 0)
        run = self.finish(waiting, 0)

        self.assertIn("the search was interrupted", run.out)
        result = self.read_json("job/result.json")
        search = result["searches"][0]
        self.assertEqual((result["verdict"], result["ranks"], search["backend"]), ("holds", 3, "native"))
        self.assertEqual((search["states"], search["transitions"]), (STATES, 6 * STATES))
        self.assertTrue(0 < search["resumed_states"] < STATES)
        self.assertGreater(self.bytes_received("n3") - before, STATES)
        self.assertEqual(self.judge("status", "job").json["job"]["starts"], 2)

    def test_a_cancelled_job_stays_cancelled(self):
        waiting = self.submit()
        self.finish(self.on("n1", "scancel", self.job_id()), 0)
        waiting.kill()
        wait_until(lambda: self.finish(self.on("n1", "squeue", "--noheader"), 0).out == "", "an empty queue")
        status = self.finish(self.on("n1", PROGRAM, "status", "job"), 0).out
        self.assertIn("after 1 start.", status)
        self.assertIn("saved:", status)
        waiting.communicate()

    def test_a_job_keeps_its_environment_where_sbatch_exports_none(self):
        prologue = self.write(
            "modules.sh", "export TRAWL_THREADS=3 OMPI_MCA_btl=self,tcp HWLOC_COMPONENTS=-gl\n"
        )
        submit = [PROGRAM, "submit", "--nodes", "2", "--walltime", "5m", "--job-dir", "job", "--wait"]
        submit += ["--prologue", prologue, "--scheduler-option=--export=NONE"]
        self.finish(self.on("n1", *submit, "--", "check", self.write("m.pml", counters(1, 2))), 0)
        result = self.read_json("job/result.json")
        self.assertEqual((result["ranks"], result["threads"]), (2, 3))

    def test_a_script_under_srun_may_have_several_commands(self):
        check = f"{PROGRAM} check {self.write('m.pml', counters(1, 2))} --json"
        script = self.write("task.sh", f"{check} first.json && {check} second-$SLURM_PROCID.json; exit $?\n")
        self.finish(self.on("n1", "srun", "-K", "--mpi=pmix", "--nodes=2", "bash", script), 0)
        ranks = [self.read_json(f"{name}.json")["ranks"] for name in ("first", "second-0", "second-1")]
        self.assertEqual(ranks, [2, 1, 1])

    def test_srun_without_pmix_is_refused(self):
        run = self.finish(
            self.on("n1", "srun", "--nodes=2", PROGRAM, "check", self.write("m.pml", counters(1, 2))), 2
        )
        self.assertIn("--mpi=pmix", run.err)


require_programs("slurmctld", "slurmd", "sbatch", "munged", "ip")
if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "--mount", "true"], check=False).returncode != 0:
    skip("making hosts needs root and namespaces")
unittest.main()
