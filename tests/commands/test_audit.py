"""The seven requirements on the two case studies, and data abstraction."""

import unittest

from harness import CommandTest

H, V = "holds", "violated"
# Deadlock, termination, whether `quote` is answered, and what else is violated.
NEGOTIATIONS = {
    "": (V, V, False, []),
    "-DHALF_REPAIRED": (V, V, False, []),
    "-DREPAIRED": (H, H, False, []),
    "-DRELIABLE": (H, H, True, []),
    "-DREPAIRED -DANY_PRICE": (H, H, False, ["assertions"]),
    "-DREPAIRED -DENDLESS": (H, V, False, []),
    "-DREPAIRED -DLATE_ACCEPT": (H, H, False, ["unsolicited"]),
}


class Audit(CommandTest):
    def audit(self, model, declarations, *words, code=None, **settings):
        return self.judge("audit", model, self.write("a.audit", declarations), *words, code=code, **settings)

    def unreached(self, run):
        return [each["text"].replace(" ", "") for each in run.json["unreached"]]

    def test_the_web_service(self):
        model = self.example("audit/web_service.pml")
        run = self.judge("audit", model, "-DSWAPPED", code=10)
        self.assertEqual(
            [run.verdicts()[name] for name in ("deadlock", "all_finish", "pool_refills")], [V, H, V]
        )
        self.assertIn("pool!line", self.unreached(run))
        self.assertRegex(run.out, r"agent\(\d\) +desk!Done")
        for variant, deadlock, finish in (("-DNO_REFUSAL", H, H), ("-DSTUCK", V, V)):
            run = self.judge("audit", model, variant, code=10)
            self.assertEqual(
                [run.verdicts()[name] for name in ("deadlock", "all_finish", "reachability")],
                [deadlock, finish, V],
            )
            self.assertEqual(
                [text[:16] for text in self.unreached(run)], ["replies[_pid]?Bu", 'printf("alllines']
            )
        self.assertEqual(
            self.judge("audit", model, "-DSTUCK", code=10, ranks=3).json["properties"], run.json["properties"]
        )
        run = self.judge("audit", model)
        self.assertEqual(
            list(run.verdicts()),
            ["assertions", "deadlock", "errors", "reachability", "termination", "all_finish", "pool_refills"],
        )
        self.audit(model, "ignore web_service.pml:22..23", "-DNO_REFUSAL", code=0)

    def test_the_negotiation(self):
        model, declared = self.example("audit/negotiation.pml"), self.example("audit/negotiation.audit")
        for variant, (deadlock, ends, answered, others) in NEGOTIATIONS.items():
            with self.subTest(variant):
                run = self.judge("audit", model, declared, *variant.split(), code=None)
                verdicts = run.verdicts()
                self.assertEqual((verdicts.pop("deadlock"), verdicts.pop("termination")), (deadlock, ends))
                self.assertEqual("quote" not in run.property("answered").get("message", ""), answered)
                self.assertEqual(verdicts.pop("answered"), H if answered else V)
                self.assertEqual([name for name, verdict in verdicts.items() if verdict != H], others)
                again = self.judge("audit", model, declared, *variant.split(), code=run.code, ranks=3)
                self.assertEqual(again.json["properties"], run.json["properties"])
                for found in run.json["properties"]:
                    if "trace" in found:
                        self.trawl("replay", model, "result.json", "--property", found["name"], code=10)
        patient = (self.folder / declared).read_text().replace('Abort)"', 'Abort)" or timeout')
        self.audit(model, patient, "-DREPAIRED", code=0)

    def test_start_precondition_and_final(self):
        model = self.write(
            "m.pml", "chan c = [2] of { byte }; byte x;\nactive proctype p() { x = 1; c!1; x = 2; c!2 }"
        )
        for declarations, name, verdict in (
            ('start "c!1" when x == 1', "start", H),
            ('start "c!1" when x == 0', "start", V),
            ('start "c!2"', "start", V),
            ('start "c!1"\nprecondition x > 0', "precondition", H),
            ('start "c!1"\nprecondition x == 1', "precondition", V),
            ("final x == 1", "termination", V),
            ("invariant x < 2", "invariant_0", V),
        ):
            self.assertEqual(self.audit(model, declarations).verdicts()[name], verdict, declarations)
        self.assertRegex(
            self.audit(model, "precondition x == 2").err, "(?s)messages left in c.*never holds at the start"
        )

    def test_captures_and_counts(self):
        def printing(*lines):
            return self.write(
                "m.pml", "active proctype p() {" + ";".join(f'printf("{line}\\n")' for line in lines) + "}"
            )

        pair = 'pair p: "ask (.)" -> "say (.)"'
        for lines, declaration, expected in (
            (["ask 1", "ask 2", "say 2", "say 1"], pair, [H, H]),
            (["ask 1", "say 2"], pair, [V, V]),
            (["ask 1", "ask 1", "say 1"], pair, [H, V]),
            (["ask 1"] * 16 + ["say 1"] * 16, pair, [H, H]),
            (["ask 1"] * 16 + ["say 1"] * 15, pair, [H, V]),
            (["ask 1"] * 17 + ["say 1"] * 16, pair, ["unknown"] * 2),
            (["ask 1"] * 20 + ["say 1"], "repeated " + pair, [H, H]),
            (["ask 1"] * 2 + ["say 1"] * 2, "repeated " + pair, [V, H]),
            (["asked"], pair, ["unknown"] * 2),
            (["ask 1", "ask 1", "say 1"], pair + " upto 2", [H, V]),
            (["ask 1"] * 3, pair + " upto 2", ["unknown"] * 2),
        ):
            verdicts = self.audit(printing(*lines), declaration).verdicts()
            self.assertEqual([verdicts["unsolicited"], verdicts["answered"]], expected, lines)

    def test_a_request_that_is_sent_again_and_again(self):
        model = self.write("m.pml", 'active proctype p() { do :: printf("ask\\nask\\nsay\\n") :: break od }')
        for kind, verdict in (("loose repeated", H), ("repeated loose", H), ("loose", V)):
            self.assertEqual(
                self.audit(model, kind + ' pair p: "ask" -> "say"').verdicts()["answered"], verdict
            )
        self.assertIn("nothing to count", self.audit(model, 'repeated pair p: "a" -> "b" upto 2', code=2).err)
        self.assertEqual(self.audit(model, 'start "ask"').verdicts()["start"], "unknown")

    def test_fairness(self):
        model = self.write(
            "m.pml",
            "bit b, done; active proctype p() { do :: !done -> b = !b :: else -> break od }\nactive proctype q() { done = 1 }",
        )
        self.assertEqual(
            [
                self.judge("audit", model, *fair, code=None).verdicts()["termination"]
                for fair in (["--quiet"], ["--fair"])
            ],
            [V, H],
        )

    def test_abstraction(self):
        model, classes = self.example("audit/counter.pml"), self.example("audit/counter.audit")
        self.assertEqual(self.judge("check", model, "--no-reduce").counts()[0][0], 402)
        for quotients, ranks in ((0, 1), (0, 3), (1, 1), (1, 3)):
            more = ["--quotient"] * quotients
            run = self.judge(
                "audit",
                model,
                classes,
                *more,
                "--ltl",
                "[](x <= 200)",
                "--ltl",
                "[]<>(x == 0)",
                code=11,
                ranks=ranks,
            )
            self.assertEqual(
                next(one["states"] for one in run.json["searches"] if one["name"] == "safety"), 6
            )
            self.assertEqual(
                [run.verdicts()[name] for name in ("deadlock", "formula_0", "formula_1")], [H, H, "unknown"]
            )
            self.assertEqual(run.verdicts()["reachability"], H if more else "unknown")
            error = self.trawl(
                "audit", model, classes, *more, "--ltl", "[](x != 100)", code=2, ranks=ranks
            ).err
            self.assertRegex(error, "not constant on the class mid.*x = 1 .*x = 100")
        self.assertEqual(
            len(
                self.judge("audit", model, classes, "--ltl", "[](x == 0)", code=10).property("formula_0")[
                    "trace"
                ]["steps"]
            ),
            2,
        )

    def test_a_class_is_stuck_if_any_member_is(self):
        model = self.write(
            "m.pml", "byte x; active proctype p() { do :: d_step { x != 7 -> x = (x + 1) % 5 } od }"
        )
        self.assertEqual(self.audit(model, "abstract x: all = 0..255").verdicts()["deadlock"], "unknown")
        self.assertEqual(self.audit(model, "abstract x in 0..4: all = 0..4").verdicts()["deadlock"], H)
        self.assertEqual(self.audit(model, "abstract x in 0..1: a = 0, b = 1").verdicts()["errors"], V)

    def test_mistakes_have_their_place(self):
        model = self.example("audit/counter.pml")
        for line, message in (
            ("finale x == 0", "did you mean 'final'"),
            ('pair p: "(" -> "b"', "no regular expression"),
            ("precondition y > 0", "y"),
            ("abstract y: all = 0..255", "y"),
            ("abstract x: low = 0..9, high = 11..255", "no class of 'x' has 10"),
            ("abstract x: low = 0..9, high = 9..255", "and again in"),
        ):
            with self.subTest(line):
                run = self.audit(model, "\ufeff# first\r\n" + line, code=2)
                self.assertRegex(run.err, rf"(?s)a.audit:2:\d+: error: .*{message}")


unittest.main()
