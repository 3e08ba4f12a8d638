"""Test generation and replay for contracts, and the export to Promela."""

import json
import subprocess
import unittest
from collections import Counter

from contracts import SALE, ContractTest, changed, events_of, random_contract
from harness import require_programs
from suites import mock

EARLY = "[](PO7DAY_S -> <>PAY15DSC_S)"


def lengths(tests):
    return sorted(Counter(len(test["steps"]) for test in tests).items())


class Generation(ContractTest):
    def purpose(self, formula, *words, **settings):
        return self.generate("sale.erop", "--witness", formula, "--all", *words, **settings)

    def test_the_papers_purposes(self):
        tests = self.purpose(EARLY)
        self.assertEqual(lengths(tests), [(3, 1), (4, 6), (5, 12), (6, 8)])
        self.assertEqual(events_of(tests[0]), "OFFER_S PO7DAY_S PAY15DSC_S")
        self.assertIn("OFFER_BF OFFER_S PO7DAY_TF PO7DAY_S PAY15DSC_BF PAY15DSC_S", map(events_of, tests))
        self.assertEqual(self.purpose(EARLY, ranks=3), tests)
        self.assertEqual(self.purpose(EARLY, "--shortest", "7"), tests[:7])

        tests = self.purpose("[](PO10DAY_S -> <>PAY10DSC_S)")
        self.assertEqual(lengths(tests), [(5, 1), (6, 6), (7, 12), (8, 8)])
        for test in tests:
            self.assertRegex(events_of(test), "PO7DAY_BF PO7DAY_TO .*PAY10DSC_S")
        self.assertIn(
            "OFFER_BF OFFER_S PO7DAY_BF PO7DAY_TO PO10DAY_BF PO10DAY_S PAY10DSC_BF PAY10DSC_S",
            map(events_of, tests),
        )

    def test_other_purposes(self):
        self.assertEqual(self.count("sale.erop", "--witness", EARLY, "--all", "--allow-vacuous"), 13_822)
        tests = self.purpose("[](POCNL_S -> <>RFND_S)")
        self.assertEqual((len(tests), len(tests[0]["steps"]), len(tests[-1]["steps"])), (4104, 7, 14))
        self.assertIn(
            "cannot be met", self.trawl("testgen", "sale.erop", "--witness", "<>OFFER_TO", "-o", "none").out
        )

    def test_all_complete_runs(self):
        tests = self.generate("sale.erop", "--criterion", "traces")
        self.assertEqual((len(tests), len(tests[0]["steps"]), len(tests[-1]["steps"])), (18_367, 2, 14))
        self.assertEqual(
            Counter(test["steps"][-1]["expect"]["result"] for test in tests),
            {"Success": 6543, "BizFail": 972, "Aborted": 10_852},
        )
        self.assert_the_checker_agrees("sale.erop", tests)
        self.assertEqual(
            self.judge("test", "suite", "-j", "2", *mock("sale.erop")).json["summary"]["pass"], 18_367
        )
        self.assertEqual(
            [self.count("sale.erop", "--criterion", "traces", "--outcomes", some) for some in ("S,BF", "S")],
            [651, 5],
        )
        self.assertEqual(self.count("sale.erop", "--criterion", "traces", "--timed"), 18_367)

    def assert_the_checker_agrees(self, contract, tests):
        """As one log, from which the timeouts are left out."""
        log: list[dict[str, object]] = []
        for key, test in enumerate(tests):
            requests = [{"ts": test["start"], "type": "init"}] + [step["request"] for step in test["steps"]]
            log += [{**one, "instance": key} for one in requests if one.get("op") != "expire"]
            if requests[-1]["op"] == "expire":
                log.append({**requests[0], "ts": requests[-1]["ts"] + "1s", "type": "tick", "instance": key})
        run = self.trawl("monitor", contract, self.write("log", "\n".join(map(json.dumps, log))), code=None)
        self.assertEqual(
            [
                {key: line[key] for key in ("verdict", "result", "rop")}
                for line in map(json.loads, run.out.splitlines())
            ],
            [
                expected
                for test in tests
                for expected in [test["expect"], *(step["expect"] for step in test["steps"])]
            ],
        )

    def test_the_faulty_copy_fails_at_step_three(self):
        test = next(
            one
            for one in self.purpose("<>PO10DAY_TO")
            if events_of(one).startswith("OFFER_TF OFFER_S PO7DAY_TO")
        )
        self.write("copy.erop", changed('then buyer.rights += PO10DAY(seller, "3d") end', "then pass end"))
        out = self.trawl("test", "suite", "--only", test["id"], *mock("copy.erop"), code=10).out
        self.assertRegex(out, "step 3.*buyer.rights: missing .?PO10DAY")
        self.write("copy.erop", changed("+= OFFER", "+= RFND"))
        self.assertIn("missing", self.trawl("test", "suite", *mock("copy.erop"), code=10).out)

    def test_a_limit_on_unknown_events(self):
        self.write("c.erop", changed("response", "limit unknown 3;\nresponse"))
        generator = ["--category", "1", "--rejections", "5"]
        tests = self.generate("c.erop", *generator, "--criterion", "traces", "--sample", "3000")
        unknown = [
            [i for i, step in enumerate(test["steps"]) if step["expect"]["verdict"] == "unknown"]
            for test in tests
        ]
        self.assertEqual(max(map(len, unknown)), 3)
        for test, places in zip(tests, unknown):
            self.assertTrue(len(places) < 3 or places[2] == len(test["steps"]) - 1)
        self.trawl("test", "suite", *mock("c.erop"))
        third = "(unknown && X(<>(unknown && X(<>(unknown && !ended(Aborted))))))"
        self.trawl("check", "c.erop", *generator, "--ltl", f"!<>{third}")

    def test_formats_are_read_back(self):
        for layout, pattern in (("xml", "[0-9a-f]*[0-9a-f]"), ("log", "*.jsonl"), ("text", "*.spn")):
            self.trawl(
                "testgen",
                "sale.erop",
                "--criterion",
                "traces",
                "--outcomes",
                "S",
                "--format",
                layout,
                "-o",
                "suite",
            )
            files = sorted((self.folder / "suite").glob(pattern))
            self.assertEqual((len(files), len(list((self.folder / "suite").iterdir()))), (5, 6))
            for file in files:
                run = self.judge("monitor", "sale.erop", str(file), code=None)
                # The runs that end in BizFail have missed a payment.
                self.assertEqual(
                    (run.code, run.json["summary"]["ended"]), (10 if "BizFail" in run.out else 0, 1)
                )

    def test_the_latest_times_probe_the_deadlines(self):
        test = self.purpose(EARLY, "--times", "latest")[0]
        self.assertEqual([step["request"]["ts"] for step in test["steps"]], ["0s", "7d", "12d"])

    def test_a_cycle_needs_a_depth(self):
        self.write("c.erop", changed("then abort end", "then pass end"))
        self.assertIn(
            "--depth", self.trawl("testgen", "c.erop", "--criterion", "traces", "--count", code=2).err
        )
        self.assertIn(
            "cuts the suite",
            self.trawl("testgen", "c.erop", "--criterion", "traces", "--depth", "3", "-o", "suite").err,
        )
        self.assertEqual(len(self.read_suite()), 3)

    def test_mutants(self):
        self.generate("sale.erop", "--criterion", "transitions")
        thorough = self.judge("test", "suite", "--mutants", "sale.erop", "-j", "2", code=None).json
        # The contract ends with that rule, which empties the sets anyway.
        self.assertEqual(
            {
                one["change"].split(" in ")[-1].removeprefix("without ")
                for one in thorough["mutants"]
                if not one["detected_by"]
            },
            {"reset buyer", "seller.obligs -= RFND"},
        )
        self.generate("sale.erop", "--criterion", "statements", "--minimize", "greedy")
        self.assertEqual(self.manifest["goals"]["uncovered"], [])
        self.purpose(EARLY, "--shortest", "1")
        weak = self.judge("test", "suite", "--mutants", "sale.erop", code=10).json
        self.assertLess(weak["summary"]["detected"], thorough["summary"]["detected"] / 2)

    def test_random_contracts(self):
        total = spurious = 0
        for seed in range(40):
            with self.subTest(seed=seed):
                self.write("c.erop", random_contract(seed))
                times = ["earliest", "latest"][seed % 2]
                run = self.judge(
                    "testgen",
                    "c.erop",
                    "--criterion",
                    "traces",
                    "--sample",
                    "150",
                    "--times",
                    times,
                    "-o",
                    "suite",
                )
                tests = self.read_suite()
                self.assertEqual(
                    {step["expect"]["verdict"] for test in tests for step in test["steps"]} - {"compliant"},
                    set(),
                )
                self.assert_the_checker_agrees("c.erop", tests)
                total, spurious = total + len(tests), spurious + run.json["spurious"]
        self.assertGreater(total, 300)
        self.assertGreater(spurious, 30)

    def sequences(self, model):
        """Of the state graph, so that those that can have no times count too."""
        self.trawl("export", model, "--to", "aut", "-o", "graph.aut")
        return self.traces("graph.aut", "--criterion", "traces")

    def test_the_promela_has_the_same_event_sequences(self):
        require_programs("spin")
        formulas = 'ltl pays { [](PO7DAY_S -> <>PAY15DSC_S) }\nltl ends { <>ended && [](fired("GiveUp") -> ended(Aborted)) }\n'
        for text in [SALE.replace('"Retry"', '"Retry */ \\\\"') + formulas, *map(random_contract, range(25))]:
            with self.subTest(text=text[:2000]):
                self.trawl("export", self.write("c.erop", text), "--to", "promela", "-o", "c.pml")
                if self.count("c.erop", "--criterion", "traces") < 20_000:
                    self.assertEqual(self.traces("c.pml", "--criterion", "traces"), self.sequences("c.erop"))
                spin = subprocess.run(
                    ["spin", "-a", "c.pml"], cwd=self.folder, capture_output=True, text=True, timeout=60
                )
                self.assertEqual((spin.returncode, "rror" in spin.stdout), (0, False), spin.stdout)
                if "ltl" in text:
                    verdicts = self.judge("check", "c.pml", code=10).verdicts()
                    self.assertEqual(
                        [verdicts[name] for name in ("deadlock", "p_pays", "p_ends")],
                        ["holds", "violated", "holds"],
                    )


unittest.main()
