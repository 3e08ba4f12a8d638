"""The ioco relations on the shop and its mutants, and on Tretmans' machines."""

import unittest

from suites import RESTOCK, SHOP, SuiteTest, aut, mock

RELATIONS = ["ioco", "ioco_r", "ioco_u"]
BUY = "?order !quote ?pay"
SHIPPING = "cost stock 1, money 1.5"
MUTANTS = {
    "same": SHOP,
    "thrifty": SHOP.replace("money 1.5", "money 1"),
    "shifted": SHOP.replace("money 10", "money 9").replace("money 1.5", "money 0.5"),
    "stamped": SHOP.replace(SHIPPING, "cost stock 1, stamps 1"),
    "modest": SHOP.replace("6*stock", "5*stock"),
    "wasteful": SHOP.replace("money 1.5", "money 2"),
    "erratic": SHOP + "paid -> idle : !ship when stock < 2 cost stock 1, money 1.6\n",
    "oversell": SHOP.replace(" when stock >= 1", ""),
    "broke": SHOP.replace("money 1.5", "money 11"),
}
# Per relation, the shortest witness.
WITNESSES: dict[str, list[str | None]] = {
    "same": [None] * 3,
    "thrifty": [None] * 3,
    "shifted": [None] * 3,
    "stamped": [None, f"{BUY} !ship", None],
    "modest": [None, None, "delta"],
    "wasteful": [None, f"{BUY} !ship", f"{BUY} !ship"],
    "erratic": [None, *[f"{BUY} !ship {BUY} !ship"] * 2],
    "oversell": [f"{BUY} !ship {BUY} !ship ?order !quote"] * 3,
    "broke": [f"{BUY} delta"] * 3,
}


def machine(*branches, always=None):
    """A choice among sequences of labels. Branches share a common start, unless a prime sets a label apart."""
    edges, states = [], {"": 0}
    for branch in branches:
        path = ""
        for label in branch.split():
            longer = f"{path} {label}"
            if longer not in states:
                states[longer] = len(states)
                edges.append((states[path], label.rstrip("'"), states[longer]))
            path = longer
    lacking = set(states.values()) - {source for source, label, _ in edges if label == always}
    return aut(edges + [(state, always, state) for state in lacking if always])


MACHINES = {
    "s1": machine("?a !x"),
    "s2": machine("?a !x", "?a !y"),
    "s3": machine("?a !x", "?b !y"),
    "s4": machine("?a !x", "?a tau"),
    "i4": machine("?a", "?a' !x"),
    "k1": machine("?but !liq", always="?but"),
    "k2": machine("?but !liq", "?but !choc", always="?but"),
    "k3": machine("?but !liq", "?but' ?but !choc", always="?but"),
    "r1": machine("?but !liq", "?but' ?but !liq", "?but' ?but !choc", always="?but"),
}


class ConformTest(SuiteTest):
    def conform(self, implementation, specification, *words, suffix=".uio", **settings):
        files = [self.write("impl" + suffix, implementation), self.write("spec" + suffix, specification)]
        self.last = self.judge("conform", *files, *words, code=None, **settings)
        [self.found] = self.last.json["properties"]
        self.assertEqual(self.last.code, {"holds": 0, "violated": 10, "unknown": 11}[self.found["verdict"]])
        return " ".join(self.found["witness"]) if self.last.code == 10 else self.found.get("reason")


class Shop(ConformTest):
    def test_configurations(self):
        for text, states in ((SHOP, 10), (SHOP + RESTOCK, 34)):
            run = self.judge("check", self.write("shop.uio", text), "--ignore", "deadlock")
            self.assertEqual(run.json["searches"][0]["states"], states)

    def test_derived_tests_by_depth(self):
        words = [self.write("shop.uio", SHOP), "--criterion", "ioco", "--depth"]
        self.assertEqual(
            [len(self.generate(*words, str(depth))) for depth in range(9)],
            [1, 3, 6, 12, 24, 47, 90, 171, 325],
        )
        self.assertEqual(self.count(*words, "8", "--minimize", "prefix"), 325 - 171)

    def test_mutants(self):
        for name, witnesses in WITNESSES.items():
            self.assertEqual(
                [self.conform(MUTANTS[name], SHOP, "--relation", r) for r in RELATIONS], witnesses, name
            )

    def test_witnesses_show_the_values(self):
        def basket(*amounts):
            return dict(zip(["money", "stock", "stamps"], amounts))

        for name, relation, actual, required in [
            ("stamped", "ioco_r", basket("10", "1", "1"), basket("8.5", "1", "2")),
            ("modest", "ioco_u", "12", "14"),
            ("wasteful", "ioco_r", basket("8", "1", "2"), basket("8.5", "1", "2")),
            ("wasteful", "ioco_u", "16", "16.5"),
            ("erratic", "ioco_r", basket("16.9", "0", "2"), basket("17", "0", "2")),
        ]:
            self.conform(MUTANTS[name], SHOP, "--relation", relation)
            self.assertEqual((self.found["actual"], self.found["required"]), (actual, [required]))

    def test_suites_and_online_tests_find_the_same_mutants(self):
        shop = self.write("shop.uio", SHOP)
        for index, relation in enumerate(RELATIONS):
            self.generate(shop, "--criterion", "transitions", "--relation", relation)
            for name, witnesses in WITNESSES.items():
                adapter, witness = mock(self.write("mutant.uio", MUTANTS[name])), witnesses[index]
                if name not in ("erratic", "oversell"):  # one run of a test need not take their faulty branch
                    self.trawl("test", "suite", *adapter, code=10 if witness else 0)
                online = [
                    "test",
                    "--online",
                    shop,
                    "--relation",
                    relation,
                    "--seed",
                    "5",
                    "--steps",
                    "60",
                    "--runs",
                    "20",
                ]
                run = self.judge(*online, *adapter, code=10 if witness else 0)
                if witness and name not in ("erratic", "oversell"):
                    self.assertEqual(" ".join(run.json["not_passed"][0]["trace"]), witness, name)

    def test_with_an_exchange(self):
        for name in ("same", "thrifty", "modest"):
            for compare, fails in (("all", RELATIONS[1:]), ("any", ["ioco_u"] if name == "modest" else [])):
                failing = [
                    r
                    for r in RELATIONS
                    if self.conform(MUTANTS[name], SHOP + RESTOCK, "--relation", r, "--compare", compare)
                ]
                self.assertEqual(failing, fails, (name, compare))
        self.assertEqual(
            self.conform(SHOP, SHOP + RESTOCK, "--relation", "ioco_u", "--compare", "all"),
            f"{BUY} !ship delta",
        )
        self.assertEqual(self.found["required"], ["16.5", "17.5", "18.5"])
        self.assertIn(f"against itself: at {BUY} !ship delta", self.last.err)

    def test_a_witness_shows_the_exchanges_taken(self):
        greedy = SHOP.replace("+ stamps", "+ 9*stamps")
        self.assertEqual(
            self.conform(SHOP + RESTOCK, greedy + RESTOCK), f"{BUY} !ship {BUY} !ship ?order !quote"
        )
        self.assertEqual({exchange["name"] for exchange in self.found["exchanges"]}, {"restock"})
        self.assertIn("exchanges are ignored", self.last.err)

    def test_resources_may_be_declared_in_any_order(self):
        reordered = MUTANTS["stamped"].replace(
            "money = 0, stock = 2, stamps = 2", "stamps = 2, money = 0, stock = 2"
        )
        self.assertEqual(
            [self.conform(reordered, SHOP, "--relation", r) for r in RELATIONS], WITNESSES["stamped"]
        )
        run = self.trawl(
            "conform", self.write("other.uio", SHOP.replace("stamps", "ink")), "spec.uio", code=2
        )
        self.assertIn("'stamps'", run.err)

    def test_a_purpose_over_suspension_traces(self):
        purpose = self.write("p.aut", aut([(0, "!ship", 1), (1, "^delta$", 2), (2, "ACCEPT", 2)]))
        shop = self.write("shop.uio", SHOP)
        self.assertEqual(
            self.traces(shop, "--relation", "ioco_u", "--purpose", purpose), [f"{BUY} !ship delta"]
        )
        self.trawl("test", "suite", *mock(self.write("m.uio", MUTANTS["wasteful"])), code=10)

    def test_prepared_models_outlive_their_files(self):
        words = ["--prepared", "kept", "--relation", "ioco_r"]
        for text in (MUTANTS["wasteful"], SHOP):
            self.assertEqual(self.conform(text, SHOP, *words), f"{BUY} !ship")

    def test_the_same_witness_on_ranks(self):
        self.assertEqual(
            self.conform(MUTANTS["erratic"], SHOP, "--relation", "ioco_r", ranks=3), WITNESSES["erratic"][1]
        )


class Limits(ConformTest):
    # The guard reads the coins, or plain ioco would ignore them.
    SAVER = "resources coins = 0\ninputs give\noutputs full\nutility coins\ninitial s\n"
    SAVER += "s -> s : ?give when coins >= 0 gain coins 1\n"

    def test_an_infinite_space_is_never_said_to_conform(self):
        self.assertEqual(self.conform(self.SAVER, self.SAVER, "--depth", "7"), "no violation up to depth 7")
        self.assertIn("no violation up to depth", self.conform(self.SAVER, self.SAVER, "--max-states", "100"))
        spills = self.SAVER + "s -> s : !full when coins >= 7\n"
        self.assertEqual(self.conform(spills, self.SAVER, "--depth", "6"), "no violation up to depth 6")
        self.assertEqual(self.conform(spills, self.SAVER, "--depth", "7"), "?give " * 7 + "!full")

    def test_endless_exchanges_are_named(self):
        reason = self.conform(
            self.SAVER, self.SAVER + "exchange windfall: coins +1\n", "--max-closure", "500"
        )
        self.assertIn("exchange windfall", reason)

    def test_a_missing_input_is_a_warning_or_an_error(self):
        self.assertIsNone(self.conform(SHOP, SHOP))
        self.assertIn("does not always accept ?cancel", self.last.err)
        self.trawl("conform", "impl.uio", "spec.uio", "--no-complete", code=2)
        enabled = aut([(0, "?a", 1), (1, "?a", 1), (1, "!x", 0)])
        self.assertIsNone(self.conform(enabled, enabled, "--no-complete", suffix=".aut"))

    def test_a_run_time_error_is_no_verdict(self):
        model = self.write("m.uio", self.SAVER + "s -> s : !full when 1 / (2 - coins) < 0\n")
        self.assertIn("division by zero at m.uio:7", self.trawl("conform", model, model, code=2).err)


class Tretmans(ConformTest):
    def witness(self, implementation, specification):
        return self.conform(MACHINES[implementation], MACHINES[specification], suffix=".aut")

    def test_the_table(self):
        table = {
            "s1": [None, None, "?b delta", None],
            # Against s3, `?a !y` and `?a delta` are as short.
            "s2": ["?a !y", None, "?b delta", "?a !y"],
            "s3": [None] * 4,
            "i4": ["?a delta", "?a delta", "?b delta", None],
        }
        for implementation, row in table.items():
            self.assertEqual(
                [self.witness(implementation, f"s{i}") for i in range(1, 5)], row, implementation
            )

    def test_candy_machines(self):
        holding = {(i, s) for i in "123" for s in "123" if self.witness("k" + i, "k" + s) is None}
        self.assertEqual(holding, {("1", "2"), ("1", "3"), ("1", "1"), ("2", "2"), ("3", "3")})
        self.assertIsNone(self.witness("k3", "r1"))
        self.assertEqual(self.witness("r1", "k3"), "?but delta ?but !liq")

    def test_a_silent_cycle_is_quiescent_only_without_a_way_out(self):
        spinning = [(0, "?a", 1), (1, "tau", 2), (2, "tau", 1)]
        self.assertEqual(self.conform(aut(spinning), MACHINES["s1"], suffix=".aut"), "?a delta")
        self.assertIsNone(self.conform(aut([*spinning, (2, "!x", 3)]), MACHINES["s1"], suffix=".aut"))

    def test_promela_against_aut(self):
        specification = self.write("s.aut", MACHINES["s1"])
        for answer, code in (("x", 0), ("y", 10)):
            model = self.write("m.pml", f'init {{ printf("a\\n{answer}\\n") }}')
            self.trawl("conform", model, specification, "--input", "^a$", code=code)


if __name__ == "__main__":
    unittest.main()
