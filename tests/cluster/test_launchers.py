"""When trawl takes the tasks of a launcher for ranks of one search, and when it does not."""

import socket
import subprocess
import unittest

from harness import PROGRAM, counters, environment, launcher, loopback_only
from sites import SiteTest

# The shell must stay, as the parent of trawl.
THEN_EXIT = "; exit $?"


class Launchers(SiteTest):
    def setUp(self):
        super().setUp()
        self.write("m0.pml", counters(2, 3))
        self.write("m1.pml", "init { assert(false) }\n")

    def test_texts_need_no_mpi(self):
        env = self.mocked(SLURM_STEP_NUM_TASKS="4", PMIX_RANK="0")
        self.assertIn("trawl ", self.trawl("--version", env=env).out)
        self.assertIn("--memory", self.trawl("check", "--help", env=env).out)
        self.assertEqual(self.trawl("--version", env={**env, "PMIX_RANK": "1"}).out, "")
        self.assertEqual(self.calls("MPI_Init_thread"), [])

    def test_a_shell_of_a_step_without_pmi_runs_each_command_alone(self):
        self.shell("$T check m1.pml" + THEN_EXIT, code=10, SLURM_STEP_NUM_TASKS="4", SLURM_PROCID="1")

    def test_the_terminal_of_srun_runs_each_command_alone(self):
        variables = self.mocked(SLURM_STEP_NUM_TASKS="4", PMIX_RANK="0", SLURM_PTY_PORT="1")
        run = self.shell(f"script -qec '$T check m0.pml{THEN_EXIT}' /dev/null", code=0, **variables)
        self.assertIn("9 states", run.out)
        self.assertEqual(self.calls("MPI_Init_thread"), [])

    def test_tasks_can_be_told_to_run_alone(self):
        self.trawl("check", "m1.pml", env={"PMI_RANK": "1", "PMI_SIZE": "4", "TRAWL_ALONE": "1"}, code=10)

    def test_a_script_under_mpirun_may_have_several_commands(self):
        script = """$T --version; $T check m0.pml --json first.json; $T simulate m0.pml --steps 1
                    $T check m0.pml --json second-$OMPI_COMM_WORLD_RANK.json"""
        run = self.shell(script + THEN_EXIT, *launcher(2))
        ranks = [self.read_json(f"{name}.json")["ranks"] for name in ("first", "second-0", "second-1")]
        self.assertEqual(ranks, [2, 1, 1])
        self.assertEqual(run.err.count("only once"), 1)

    def test_a_pmi_socket_that_is_closed_is_not_used_again(self):
        ours, theirs = socket.socketpair()
        ours.close()
        with theirs:
            done = subprocess.run(
                ["bash", "-c", f"{PROGRAM} check m1.pml{THEN_EXIT}"],
                cwd=self.folder,
                env=environment(self.cache, PMI_RANK="0", PMI_SIZE="2", PMI_FD=str(theirs.fileno())),
                pass_fds=[theirs.fileno()],
                capture_output=True,
                check=False,
            )
        self.assertEqual(done.returncode, 10, done.stderr)

    def test_each_task_of_a_farm_gets_its_own_verdict(self):
        for rank in "01":
            self.write(f"{rank}/m.pml", (self.folder / f"m{rank}.pml").read_text())
        for script in ("exec $T check m$R.pml --json $R/r.json", "cd $R; exec $T check m.pml --json r.json"):
            self.shell(f"R=$OMPI_COMM_WORLD_RANK; {script}", *launcher(2), code=10)
            self.assertEqual(
                [self.read_json(f"{rank}/r.json")["verdict"] for rank in "01"], ["holds", "violated"]
            )
            self.shell("rm ?/r.json")

    def test_ranks_of_one_search_may_differ_in_memory(self):
        self.shell("exec $T check m0.pml --memory 1${OMPI_COMM_WORLD_RANK}00M --json r.json", *launcher(2))
        self.assertEqual(self.read_json("r.json")["ranks"], 2)

    def test_tasks_that_do_not_find_each_other_are_refused(self):
        # Started so, OpenMPI makes a world of one, as any library does under a launcher that it does not know.
        variables = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_btl": "self", "PMI_SIZE": "4"}
        run = self.shell("PMI_RANK=0 $T check m0.pml", *loopback_only(), code=2, **variables)
        self.assertIn("did not find each other", run.err)

    def test_an_openmpi_that_mistakes_its_threads_is_told_of_them(self):
        for library, level in [
            ("Open MPI v4.1.6, package: x", "multiple"),
            ("Open MPI v4.1.7, package: x", "serialized"),
            ("Open MPI v5.0.3, package: x", "multiple"),
            ("Open MPI v5.0.10, package: x", "serialized"),
        ]:
            self.trawl("check", "m0.pml", ranks=2, env=self.mocked(MOCK_MPI=library))
            self.assertEqual(self.calls("MPI_Init_thread"), [f"MPI_Init_thread {level}"] * 2, library)


unittest.main()
