"""`submit`, with stand-ins for the scheduler's programs. tests/cluster has a real Slurm."""

import os
import shutil
import subprocess
import unittest

from harness import ROOT, CommandTest, counters, environment, require_programs


class Submit(CommandTest):
    def stand_in(self, name, body):
        (self.folder / self.write(f"bin/{name}", f"#!/bin/bash\n{body}\n")).chmod(0o755)
        return {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"}

    def run_job(self, job, **env):
        script = ["bash", str(self.folder / job / "job.sh")]
        return subprocess.run(
            script, env=environment(self.cache, SLURM_JOB_ID="17", **env), capture_output=True, check=False
        ).returncode

    def test_scripts_pass_shellcheck_and_a_dry_run_leaves_nothing(self):
        common = [
            "--nodes",
            "4",
            "--walltime",
            "26h",
            "--mem",
            "100G",
            "--partition",
            "big",
            "--account",
            "a1",
            "--save-before",
            "20m",
            "--prologue",
            self.write("modules.sh", "module load openmpi\r\n"),
            "--dry-run",
        ]
        self.write("my model.pml", "init { skip }\n")
        for options, lines in [
            (
                ["--scheduler-option=--qos=long", "--mpi", "pmix"],
                [
                    "#SBATCH --nodes=4",
                    "#SBATCH --time=26:00:00",
                    "#SBATCH --signal=USR1@1200",
                    "#SBATCH --mem=102400M",
                    "#SBATCH --qos=long",
                ],
            ),
            (["--launcher", "mpirun"], ["#SBATCH --partition=big", "module load openmpi"]),
            (
                ["--scheduler", "pbs", "--cores", "64"],
                [
                    "#PBS -l select=4:mpiprocs=1:mem=102400mb:ncpus=64",
                    "#PBS -l walltime=26:00:00",
                    "#PBS -q big",
                    "#PBS -A a1",
                ],
            ),
        ]:
            script = self.trawl("submit", *common, *options, "--", "check", "my model.pml", "-DN=3").out
            self.assertLessEqual(set(lines), set(script.splitlines()))
            findings = subprocess.run(
                ["shellcheck", "-"], input=script, capture_output=True, text=True, check=False
            )
            self.assertEqual(findings.returncode, 0, findings.stdout)
        self.assertEqual(sorted(os.listdir(self.folder)), ["modules.sh", "my model.pml"])

    def test_mistakes_show_before_the_queue(self):
        good, bad = self.example("lock.pml"), self.write("bad.pml", "init { y = 1 }\n")
        for words, message in [
            (["--", "check", bad], "bad.pml:1:"),
            (["--", "check", good, "--nonesuch"], "--nonesuch"),
            (["--"], "no command"),
            (["--save-before", "2h", "--", "check", good], "shorter"),
            (["--account", "a\nrm x", "--", "check", good], "--account"),
            (["--job-dir", ".", "--", "check", good], "new or empty"),
        ]:
            self.assertIn(message, self.trawl("submit", "--walltime", "1h", *words, code=2).err)
        self.assertEqual(sorted(os.listdir(self.folder)), [bad, good])

    def test_a_job_needs_neither_the_model_nor_a_compiler(self):
        self.stand_in("sbatch", "echo '17;cluster'")
        env = self.stand_in("srun", 'while [[ $1 == -* ]]; do shift; done; PATH=/nonexistent exec "$@"')
        model, job = self.write("it's $(a) @PROLOGUE@.pml", counters(2, 5)), "job `b` 100%"
        run = self.trawl(
            "submit",
            "--walltime",
            "1h",
            "--job-dir",
            job,
            "--",
            "check",
            model,
            "--backend",
            "native",
            env=env,
        )
        self.assertIn("Submitted job 17.", run.out)
        self.write(model, "edited")
        self.assertEqual(self.run_job(job, **env), 0)
        search = self.read_json(f"{job}/result.json")["searches"][0]
        self.assertEqual((search["states"], search["backend"]), (25, "native"))
        self.assertIn("ended with exit code 0", self.trawl("status", job).out)

    def test_a_generation_goes_on_in_the_next_start(self):
        self.stand_in("sbatch", "echo 17")
        self.stand_in("scontrol", "exit 0")
        launch = 'while [[ $1 == -* ]]; do shift; done; exec "$@"'
        env = self.stand_in("srun", launch + " --max-states 100")
        words = ["testgen", self.write("m.pml", counters(2, 30)), "--observe", "change=c"]
        digest = self.judge(*words, "-o", "direct").json["digest"]
        self.trawl("submit", "--walltime", "1h", "--job-dir", "job", "--", *words, "-o", "suite", env=env)
        self.assertEqual(self.run_job("job", **env), 11)
        self.assertIn("states are saved", self.trawl("status", "job", code=None).out)
        self.assertEqual(self.run_job("job", **self.stand_in("srun", launch)), 0)
        result = self.read_json("job/result.json")
        self.assertEqual(result["digest"], digest)
        self.assertGreater(result["searches"][0]["resumed_states"], 100)

    def test_a_job_goes_on_until_it_may_not(self):
        self.stand_in("sbatch", f'echo "$*" >>{self.folder}/calls; echo 18')
        self.stand_in("srun", "exit 75")
        self.stand_in("scontrol", "exit 1")
        env = self.stand_in("squeue", 'echo "$STATE"')
        self.trawl(
            "submit",
            "--walltime",
            "1h",
            "--max-restarts",
            "2",
            "--",
            "check",
            self.example("lock.pml"),
            env=env,
        )
        ended = []
        for state in ("RUNNING", "COMPLETING", "RUNNING"):
            self.assertEqual(self.run_job("trawl-job-1", STATE=state, **env), 75)
            ended.append((self.folder / "trawl-job-1" / "exit-code").exists())
        self.assertEqual(ended, [False, True, True])
        self.assertEqual(
            (self.folder / "calls").read_text().splitlines()[1:],
            ["--parsable --dependency=afterany:17 job.sh"],
        )

    def test_a_job_of_format_1_keeps_opening(self):
        shutil.copytree(ROOT / "tests" / "commands" / "fixtures" / "job-1", self.folder / "job")
        self.assertIn("not submitted", self.trawl("status", "job").out)
        run = self.judge(
            "check", "result-1.pml", "-DSUM=3", "--prepared", "job/model", "--keep-going", code=10
        )
        self.assertIn("total != 3", run.property("assertions")["message"])

    def test_a_job_that_ends_well_has_only_the_verdict_of_its_result(self):
        env = self.stand_in("sbatch", "echo 17")
        model = self.write("m.pml", "init { skip }")
        for folder, words in (("run", ["simulate", model]), ("read", ["check", model, "--syntax-only"])):
            self.trawl("submit", "--walltime", "1h", "--job-dir", folder, "--", *words, env=env)
            self.trawl(*words, "--json", f"{folder}/result.json")
            self.write(f"{folder}/exit-code", "0\n")
            self.assertEqual(self.judge("status", folder).json["verdict"], "unknown")

    def test_a_refusal_by_the_scheduler_is_passed_on(self):
        env = self.stand_in("sbatch", "echo 'Invalid account' >&2; exit 1")
        self.assertIn(
            "Invalid account",
            self.trawl(
                "submit", "--walltime", "1h", "--", "check", self.example("lock.pml"), env=env, code=70
            ).err,
        )


require_programs("shellcheck")
unittest.main()
