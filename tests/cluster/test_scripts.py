"""The batch scripts that `submit` writes for each MPI and scheduler, and what they do."""

import subprocess
import unittest

from harness import counters, require_programs
from sites import SiteTest

OPENMPI = "Open MPI v5.0.5, package: Open MPI"
MPICH = "MPICH Version:\t4.0.2\nMPICH configure:\t--prefix=/usr"
INTEL = "Intel(R) MPI Library 2021.10 for Linux* OS"
CRAY = "MPI VERSION    : CRAY MPICH version 8.1.27.26 (ANL base 3.4a2)"


class Scripts(SiteTest):
    def setUp(self):
        super().setUp()
        self.write("m.pml", counters(2, 3))
        self.stand_in("sbatch", "echo 17")
        self.env = self.stand_in("srun", 'printf "%s\\n" "MPI plugin types are..." none $PLUGINS')

    def submit(self, *options, code=0, **variables):
        words = ["submit", "--walltime", "1h", *options, "--", "check", "m.pml", "--backend", "interpreter"]
        return self.trawl(*words, env=self.mocked(**self.env, **variables), code=code)

    def script(self, *options, **variables):
        text = self.submit("--dry-run", *options, **variables).out
        findings = subprocess.run(
            ["shellcheck", "-"], input=text, capture_output=True, text=True, check=False
        )
        self.assertEqual(findings.returncode, 0, findings.stdout)
        return text

    def test_the_launcher_suits_the_mpi_and_the_plugins_of_slurm(self):
        every = "cray_shasta pmi2 pmix"
        for library, plugins, start in [
            (OPENMPI, every, "srun -K --mpi=pmix --export=ALL "),
            (OPENMPI, "pmi2", "mpirun --map-by ppr:1:node --bind-to none "),
            (MPICH, every, "srun -K --mpi=pmi2 "),
            (MPICH + " --with-pmix=/usr", every, "srun -K --mpi=pmix "),
            (MPICH, "pmix", 'mpiexec -n "$SLURM_JOB_NUM_NODES" -ppn 1 -bind-to none '),
            (INTEL, every, "srun -K --mpi=pmi2 "),
            (CRAY, every, "srun -K --mpi=cray_shasta "),
            (CRAY, "pmi2", "srun -K --mpi=pmi2 "),
        ]:
            script = self.script(MOCK_MPI=library, PLUGINS=plugins)
            self.assertIn("\n" + start, script)
            self.assertEqual("--signal=USR1" in script, start.startswith("srun"))
        self.assertIn("--mpi=pmix_v4 ", self.script("--mpi", "pmix_v4"))
        self.assertIn(
            "lacks", self.submit("--launcher", "srun", code=2, MOCK_MPI=OPENMPI, PLUGINS="pmi2").err
        )

    def test_a_dry_run_reads_the_model_and_leaves_nothing(self):
        self.write("m.pml", "init { y = 1 }\n")
        self.assertIn("m.pml:1:", self.submit("--dry-run", code=2).err)
        self.write("m.pml", "init { skip }\n")
        self.submit("--dry-run")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"bin", "calls.log", "m.pml"})

    def test_memory_is_asked_for_once(self):
        script = self.script("--scheduler-option=--mem-per-cpu=2G")
        self.assertEqual(
            [line for line in script.splitlines() if "--mem" in line], ["#SBATCH --mem-per-cpu=2G"]
        )
        self.submit("--scheduler-option=--mem-per-cpu=2G", "--mem", "1G", code=2)

    def test_a_job_does_not_inherit_the_memory_of_the_allocation_that_submits_it(self):
        self.stand_in("sbatch", 'echo "$SLURM_MEM_PER_CPU" >../submitted; echo 17')
        self.stand_in("srun", 'echo "$SLURM_MEM_PER_NODE" >granted')
        for job, options, granted in (("all", "", "\n"), ("some", "--mem 4G", "4096\n")):
            self.submit("--job-dir", job, *options.split(), SLURM_MEM_PER_CPU="100")
            self.shell(f"bash {job}/job.sh", code=0, SLURM_JOB_ID="17", SLURM_MEM_PER_NODE="4096", **self.env)
            self.assertEqual(
                [(self.folder / name).read_text() for name in ("submitted", "granted")], ["\n", granted]
            )

    def test_a_job_on_another_cluster_is_looked_for_there(self):
        self.stand_in("sbatch", "echo '17;far'")
        self.stand_in("squeue", '[[ $* == *--clusters=far* ]] && printf "CLUSTER: far\\nPENDING\\n"; exit 0')
        self.submit("--job-dir", "job")
        self.assertIn("Job 17: PENDING", self.trawl("status", "job", env=self.env).out)

    def test_a_pbs_job_asks_for_whole_nodes(self):
        node = "n\n  resources_available.mem = {}\n  resources_available.ncpus = {}\n\n"
        listing = node.format("4gb", 4) + 2 * node.format("104857600kb", 128)
        self.stand_in("pbsnodes", f"echo '{listing}'")
        pbs = ["--scheduler", "pbs", "--nodes", "3"]
        script = self.script(*pbs, MOCK_MPI=CRAY)
        self.assertIn("select=3:mpiprocs=1:mem=97280mb:ncpus=128\n", script)
        self.assertIn("--ppn 1 --cpu-bind none", script)
        self.assertIn(
            ":mem=1024mb:ncpus=8\n", self.script(*pbs, "--cores", "8", "--mem", "1G", MOCK_MPI=INTEL)
        )
        self.stand_in("pbsnodes", "exit 1")
        self.assertIn("--cores", self.submit("--dry-run", *pbs).err)

    def test_a_job_that_saves_nothing_new_stops_going_back_to_the_queue(self):
        self.stand_in(
            "srun", "[[ -z $GROW ]] || { mkdir -p job/checkpoint; date >>job/checkpoint/states; }; exit 75"
        )
        self.stand_in("squeue", "echo RUNNING")
        self.stand_in("scontrol", "exit 0")
        self.submit("--job-dir", "job")
        ended = []
        for grow in ("", "", "yes", "", "", ""):
            run = self.shell("bash job/job.sh", code=75, SLURM_JOB_ID="17", GROW=grow, **self.env)
            ended.append((self.folder / "job" / "exit-code").exists())
        self.assertEqual(ended, [False] * 5 + [True])
        self.assertIn("saved nothing new", run.out)


require_programs("shellcheck")
unittest.main()
