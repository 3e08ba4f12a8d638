"""`check` on contracts: the automatic checks with a mutant for each, formulas, times and mistakes."""

import json
import unittest

from contracts import SALE, ContractTest, changed

NO_LATE_ORDER = changed('then buyer.rights += PO10DAY(seller, "3d") end', "then pass end")
RETRIES = changed("then abort end", "then pass end")
MUTANTS = {
    "start": changed(
        'rule "Start" when e matches (botype == init)\n  then seller.rights += OFFER(buyer) end', ""
    ),
    "reachability": SALE + 'rule "Never" when e is OFFER_TO then success end',
    "deadlock": NO_LATE_ORDER,
    "precondition": "roleplayer"
    + changed("response", "invariant I: PAY15DSC !in buyer.obligs;\nresponse").split("roleplayer")[1],
    "unsolicited": changed("+= OFFER(buyer)", "+= OFFER(buyer) buyer.rights += PO7DAY(seller)"),
    "termination": RETRIES,
    "answered": RETRIES,
    "conflict": changed("seller.rights -= OFFER", "seller.rights -= OFFER buyer.prohibs += PO7DAY"),
    "redundancy": SALE + 'rule "Again" when e is POCNL_S then seller.rights -= POCNL end',
}
HEAD = "roleplayer a, b; businessoperation A, B;\n"
# Untimed, B's deadline can pass first. With clocks it cannot.
RACE = HEAD + (
    "when e is init then a.rights += A(b, 1d) a.rights += B(b, 2d) end\n"
    "when e is A_TO then success end  when e is B_TO then abort end\n"
)


def steps(found):
    return [step["text"] for step in found["trace"]["steps"]]


class Checks(ContractTest):
    def check(self, text, *words, code=10, **settings):
        return self.judge("check", self.write("c.erop", text), *words, code=code, **settings)

    def test_the_example_passes_with_one_warning(self):
        for command in ("check", "audit"):
            run = self.judge(command, "sale.erop")
            self.assertEqual(run.verdicts(), {name: "holds" for name in MUTANTS if name != "precondition"})
            self.assertEqual(
                [each["message"] for each in run.json["warnings"]], ["the obligation RFND has no deadline"]
            )

    def test_each_check_has_a_mutant_that_replays(self):
        for name, text in MUTANTS.items():
            with self.subTest(name):
                found = self.check(text).property(name)
                self.assertEqual(found["verdict"], "violated")
                self.assertEqual("trace" in found, name != "reachability")
                if "trace" in found:
                    self.assertIn(
                        found["message"], self.trawl("replay", "c.erop", "--property", name, code=10).out
                    )

    def test_failures_name_their_rules_and_have_times(self):
        found = self.check(NO_LATE_ORDER).property("deadlock")
        self.assertEqual(steps(found), ["OFFER_S", "PO7DAY_TO"])
        self.assertIn('"WeekOver"', found["message"])
        self.assertEqual([line["ts"] for line in found["log"]], ["0s", "0s", "7d"])
        message = self.check(MUTANTS["redundancy"]).property("redundancy")["message"]
        self.assertIn('"Again"', message)
        self.assertNotIn('"Cancelled"', message)
        self.assertIn('"Never"', self.check(MUTANTS["reachability"]).property("reachability")["message"])

    def test_the_same_on_three_ranks(self):
        text = changed("then abort end", "then pass end", MUTANTS["conflict"])
        self.assertEqual(self.check(text).json["properties"], self.check(text, ranks=3).json["properties"])

    def test_rules_whose_order_matters(self):
        found = self.check(SALE + 'rule "Other" when e is RFND_S then abort end').property("conflict")
        self.assertRegex(found["message"], 'order of "Refunded".* and "Other"')

    def test_success_with_an_open_obligation(self):
        found = self.check(changed("seller.obligs -= RFND  success", "success")).property("termination")
        self.assertIn("seller.obligs RFND still open", found["message"])

    def test_a_rule_that_no_clock_lets_fire_is_unreachable(self):
        spent = "when e is A_S then success end  when e is B_S then success end\n"
        found = self.check(RACE + spent).property("reachability")
        self.assertEqual((found["verdict"], "(line 3)" in found["message"]), ("violated", True))
        self.check(
            RACE.replace("when e is A_TO then success end", "") + spent, "--property", "reachability", code=0
        )

    def test_a_rule_that_matters_only_against_the_clock_is_redundant(self):
        text = RACE.replace("when e is A_TO then success end", "")
        text = text.replace("B_TO then abort", "B_TO then if (A in a.rights) abort endif")
        self.check(text, "--property", "redundancy", code=10)
        self.check(text.replace("1d", "3d"), "--property", "redundancy", code=0)

    def test_a_deadlock_that_a_date_could_hide_is_unknown(self):
        text = HEAD + "when e is init then a.rights += A(b) end\n"
        text += 'when e is A_S e.timestamp before "31/12/2090" then success end\n'
        self.check(text, "--property", "deadlock", code=11)
        self.check(
            text.replace("A(b)", "A(b, 1d)") + "when e is A_TO then abort end",
            "--property",
            "deadlock",
            code=0,
        )

    def test_a_contract_that_repeats(self):
        monthly = HEAD + (
            "when e is init then a.obligs += A(b, 30d) a.rights += B(b) end\n"
            "when e is A_S then a.obligs -= A a.obligs += A(b, 30d) end\n"
            "when e is A_TO then abort end  when e is B_S then reset a success end\n"
        )
        self.assertEqual(
            [name for name, verdict in self.check(monthly).verdicts().items() if verdict != "holds"],
            ["termination"],
        )
        self.check(monthly, "--weak-termination", code=0)
        trapped = changed(
            "when e is A_TO then abort",
            "when e is A_TO then reset a a.rights += A(b) end when e is A_BF then pass",
            monthly,
        )
        trapped = changed("a.obligs -= A a", "a", trapped).replace(
            "when e is A_S", "when e is A_S A in a.obligs"
        )
        for ranks in (1, 3):
            self.assertEqual(
                steps(self.check(trapped, "--weak-termination", ranks=ranks).property("termination")),
                ["A_TO(a.obligs)"],
            )
        self.trawl("replay", "c.erop", "--property", "termination", code=10)

    def test_warnings(self):
        text = HEAD + "invariant I: B in b.rights;\nwhen e is init then a.obligs += A(1d) end"
        warnings = " ".join(each["message"] for each in self.check(text).json["warnings"])
        self.assertRegex(warnings, "A can expire unhandled.*I is vacuous")

    def test_the_papers_formula_is_no_theorem(self):
        found = self.check(SALE, "--ltl", "[](PO7DAY_S -> <>PAY15DSC_S)").property("formula_0")
        self.assertEqual(steps(found), ["OFFER_S", "PO7DAY_S", "PAY15DSC_TO"])

    def test_atoms(self):
        for formula in (
            "<> ended",
            '[](fired("GiveUp") -> ended(Aborted))',
            "[](RFND_S -> X !RFND_S)",
            "[](POCNL in seller.rights -> counthappened(*, buyer, *, Fail, *) > 0)",
            "[] !out-of-context && [] !mismatched",
        ):
            self.check(SALE, "--ltl", formula, code=0)
        self.check(SALE, "--ltl", "[] !mismatched", "--category", "2")
        self.check(SALE, "--ltl", "[] !mismatched && [] !unknown", "--category", "3", code=0)

    def test_a_spurious_counterexample_is_checked_again_with_ages(self):
        run = self.check(RACE, "--ltl", "[] !B_TO", code=0)
        self.assertEqual(len(run.json["searches"]), 2)
        self.check(RACE.replace("1d", "3d"), "--ltl", "[] !B_TO")

    def test_a_deadlock_that_only_time_brings(self):
        text = HEAD + "when e is init then a.rights += A(b) end when e is A_S e.ts < 2d then success end"
        self.assertEqual(steps(self.check(text).property("deadlock")), ["tick"] * 3)
        self.trawl("replay", "c.erop", "--property", "deadlock", code=10)

    def test_dates_are_searched_for(self):
        text = (
            HEAD
            + "when e is init then a.rights += A(b) end when e is A_S e.day == Fri e.date == 13 then abort end"
        )
        found = self.check(text, "--ltl", "[] !A_S", "--start", "2030-01-01").property("formula_0")
        self.assertEqual(found["log"][1]["ts"], "2030-09-13T00:00:00Z")
        self.monitor("\n".join(map(json.dumps, found["log"])), contract="c.erop")

    def test_the_papers_rule_parses(self):
        rule = "when e is PO7DAY_S && orig==buyer && PO7DAY_S in buyer.rights && e.ts<7d then buyer.obligs+=PAY15DSC end"
        self.trawl("check", self.write("c.erop", SALE + rule), "--syntax-only")

    def test_mistakes_have_their_place(self):
        for line, column, message in (
            ("when e is C_S then pass end", 11, "not a declared operation"),
            ("roleplayer a;", 12, "declared twice"),
            ("compoblig C(A, B); when e is A_S then a.rights += C end", 41, "only be in obligs"),
            ('when e is A_S then a.rights += B(b, "0d") end', 37, "cannot be zero"),
            ("invariant I: e.ts < 1d;", 14, "only a rule has one"),
            ("when e is A_S A.BizFail == true then pass end", 15, "happened"),
            ("when e is A_S then c.rights += A end", 20, "not a declared role"),
            ("when e is A_S then pass", 24, "closes with 'end'"),
            ("when e is A_S " + "(" * 1000, 265, "nested more than"),
        ):
            with self.subTest(line[:60]):
                error = self.trawl("check", self.write("c.erop", HEAD + line), code=2).err
                self.assertIn(f"c.erop:2:{column}: error", error)
                self.assertIn(message, error)


unittest.main()
