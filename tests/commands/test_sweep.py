"""`sweep`."""

import csv
import shlex
import shutil
import signal
import unittest
from xml.etree import ElementTree

from harness import ROOT, CommandTest, wait_until

# M**K states.
POWER = "byte c[K];\nactive [K] proctype p() {\n  do :: d_step { c[_pid] < M -> c[_pid] = (c[_pid] + 1) % M } od\n}\n"


class Sweep(CommandTest):
    def table(self, run):
        return {tuple(each["defines"].values()): each.get("verdict", "error") for each in run.json["runs"]}

    def test_each_run_is_what_check_gives(self):
        model = self.example("philosophers.pml")
        run = self.judge(
            "sweep", model, "-D", "N=4,2..3", "-DFIX=0,1", "--no-reduce", "--csv", "t.csv", code=10
        )
        self.assertEqual(
            self.table(run), {(n, fix): ["violated", "holds"][int(fix)] for n in "423" for fix in "01"}
        )
        self.assertEqual(
            run.json["summary"], {"runs": 6, "holds": 3, "violated": 3, "unknown": 0, "error": 0}
        )
        self.assertIn("The smallest that fails is N=2, FIX=0", run.out)
        alone = self.judge(*shlex.split(run.json["smallest_failure"]["command"])[1:], code=10)
        self.assertEqual(run.json["runs"][2]["properties"], alone.json["properties"])
        with (self.folder / "t.csv").open(newline="") as file:
            row = list(csv.DictReader(file))[2]
        self.assertEqual(
            [row[key] for key in ("N", "verdict", "deadlock", "states")],
            ["2", "violated", "violated", str(alone.counts()[0][0])],
        )

    def test_a_limit_leaves_expectations_open(self):
        model = self.write("m.pml", POWER + "ltl early { c[0] == 1 }\n")
        words = [
            "sweep",
            model,
            "-DK=3",
            "-DM=2,9",
            "--expect",
            "early=violated",
            "--no-reduce",
            "--junit",
            "r.xml",
        ]
        self.trawl(*words)
        self.trawl(*words, "--max-states", "100", code=11)
        cases = ElementTree.parse(self.folder / "r.xml").iter("testcase")
        self.assertEqual([[end.tag for end in case] for case in cases], [[], ["error"]])

    def test_junit_has_a_case_for_each_run_and_heeds_expectations(self):
        for more, failing in [
            (["--safety"], "FIX undefined"),
            (["--expect", "assertions=violated"], "FIX=1"),
        ]:
            self.trawl(
                "sweep", self.example("lock.pml"), "--toggle", "FIX", "--junit", "r.xml", *more, code=10
            )
            cases = ElementTree.parse(self.folder / "r.xml").findall(".//testcase")
            self.assertEqual(len(cases), 2)
            self.assertEqual(
                [case.get("name") for case in cases if case.find("failure") is not None], [failing]
            )

    def test_toggles_and_brackets(self):
        run = self.judge("sweep", self.example("lock.pml"), "--toggle", "FIX", code=10)
        self.assertEqual(self.table(run), {(): "violated", ("1",): "holds"})
        model = self.write("m.pml", "#define max(a, b) (a > b -> a : b)\ninit { assert(X > 0) }\n")
        run = self.judge("sweep", model, "-D", "X=max(0,1), -max(0,1), -1..0", "--csv", "t.csv", code=10)
        self.assertEqual(
            self.table(run),
            {("max(0,1)",): "holds", ("-max(0,1)",): "violated", ("-1",): "violated", ("0",): "violated"},
        )
        with (self.folder / "t.csv").open(newline="") as file:
            self.assertEqual(
                [row["X"] for row in csv.DictReader(file)], ["max(0,1)", "'-max(0,1)", "-1", "0"]
            )

    def test_sweeps_that_mean_nothing_are_refused(self):
        model = self.write("m.pml", "#define N 3\nbyte a[N];\n#if FIX\nbit b;\n#endif\ninit { skip }\n")
        for define, words in [
            ("N=1..2", "no difference"),
            ("n=1,2", "no difference"),
            ("FIX=0..2", "FIX=1 and FIX=2"),
            ("FIX=1", "nothing to sweep"),
            ("FIX=2..1", "not a range"),
            ("FIX=0..x", "not a range"),
            ("FIX=0,", "empty value"),
            ("FIX=0..99999999999", "at most"),
        ]:
            self.assertIn(words, self.trawl("sweep", model, "-D", define, code=2).err)
        plain = self.write("plain.pml", "init {\tskip } // Needs no preprocessor.\n")
        self.assertIn("no difference", self.trawl("sweep", plain, "--toggle", "FIX", code=2).err)
        self.assertIn(
            "bad.pml:1:",
            self.trawl("sweep", self.write("bad.pml", "init { y = N }\n"), "-DN=1,2", code=2).err,
        )

    def test_a_run_that_fails_or_outgrows_memory_spoils_no_other(self):
        model = self.write("m.pml", "#if K == 3\n#error three\n#endif\n" + POWER)
        for ranks in (1, 2):
            run = self.judge(
                "sweep",
                model,
                "-DM=100",
                "-DK=1,12,3,2",
                "--memory",
                "48M",
                "--store",
                "packed",
                "--threads",
                "1",
                ranks=ranks,
                code=11,
            )
            self.assertEqual(
                self.table(run), {("1",): "holds", ("12",): "unknown", ("3",): "error", ("2",): "holds"}
            )
            self.assertEqual(run.json["runs"][1]["searches"][0]["stop"], "memory_limit")
            self.assertEqual(run.json["runs"][1]["ranks"], ranks)

    def test_a_run_that_outgrows_its_share_gets_all_threads(self):
        words = ("-DK=3", "-DM=2,130,3", "--no-symmetry", "--threads", "2")
        runs = self.judge("sweep", self.write("m.pml", POWER), *words).json["runs"]
        self.assertEqual(
            [(run["searches"][0]["states"], run["threads"]) for run in runs], [(8, 1), (130**3, 2), (27, 1)]
        )

    def test_a_second_call_does_what_is_left(self):
        words = ["sweep", self.write("m.pml", POWER), "-DM=100", "--checkpoint", "saved", "--threads", "1"]
        words.append("--no-symmetry")
        process = self.start(*words, "-DK=1,2,12", "--json", "first.json")
        wait_until(lambda: len(list(self.folder.glob("saved/result-*"))) == 2, "the small runs")
        self.assertIn("in use", self.trawl(*words, "-DK=1,2", code=2).err)
        process.send_signal(signal.SIGINT)
        self.finish(process, 75)
        self.assertEqual(self.judge("status", "saved").json["summary"]["holds"], 2)
        runs = self.judge(*words, "-DK=1..3").json["runs"]
        # Down to the measured times, so they did not run again.
        self.assertEqual(runs[:2], self.read_json("first.json")["runs"][:2])
        self.assertEqual(runs[2]["searches"][0]["states"], 100**3)

    def test_a_checkpoint_of_format_1_keeps_opening(self):
        shutil.copytree(ROOT / "tests" / "commands" / "fixtures", self.folder, dirs_exist_ok=True)
        run = self.judge(
            "sweep", "result-1.pml", "-DSUM=3,4", "--checkpoint", "sweep-1", "--max-states", "1", code=10
        )
        self.assertEqual(self.table(run), {("3",): "violated", ("4",): "violated"})


unittest.main()
