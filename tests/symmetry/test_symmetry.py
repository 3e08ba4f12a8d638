"""Symmetry as users meet it. The counts of orbits are those of combinatorics."""

import math
import subprocess
import unittest
from pathlib import Path
from unittest import mock

import harness
from harness import CommandTest, corpus_root

BIN = Path(harness.PROGRAM).parent / "bin"

LOCK = """#ifndef N
#define N 4
#endif
#ifndef NOBODY
#define NOBODY 255
#endif
byte owner = NOBODY, inside;
bool waits[N];
active [N] proctype Client() {
  do
  :: waits[_pid] = true;
#ifdef BUG
     owner == NOBODY -> owner = _pid;
#else
     atomic { owner == NOBODY -> owner = _pid };
#endif
     waits[_pid] = false; inside++; assert(inside == 1 && !waits[owner]); inside--;
     owner = NOBODY
  od
}
"""

# Each process points at any process, or at nobody.
POINTERS = """byte to[N] = 255;
active [N] proctype P() { byte k; do :: atomic { select (k : 0 .. N - 1); to[k] != 254 -> to[_pid] = k } od }
"""

GRAPHS = """typedef Row { bool to[N] }; Row from[N];
active [N] proctype P() {
  byte k;
  do :: atomic { select (k : 0 .. N - 1);
                 if :: k != _pid && !from[_pid].to[k] -> from[_pid].to[k] = 1; from[k].to[_pid] = BOTH || from[k].to[_pid]
                    :: else fi }
  od
}
"""

TOKEN = """byte holder = 255;
active [3] proctype P() { do :: atomic { holder != _pid -> holder = _pid } od }
"""

WORKERS = """byte done, last = 255;
proctype Worker(byte id) { last = id; done++ }
init { byte i; atomic { for (i : 0 .. 3) { run Worker(i) } }; WAIT; assert(last != 255) }
"""


class Symmetry(CommandTest):
    def check(self, text, *words, **settings):
        return self.judge("check", self.write("model.pml", text), *words, **settings)

    def search(self, text, *words, **settings):
        return self.check(text, *words, **settings).json["searches"][-1]

    def test_counters_fall_into_multisets(self):
        text = "bit g; active [6] proctype P() { byte c; do :: d_step { c < 9 + g -> c = (c + 1) % 4; g = 0 } od }"
        search = self.search(text)
        self.assertEqual((search["states"], search["symmetry"]), (math.comb(6 + 3, 3), "720"))
        for option in ("--no-symmetry", "--no-reduce"):
            search = self.search(text, option)
            self.assertEqual((search["states"], search["symmetry"]), (4**6, "1"))

    def test_order_of_a_large_group_is_exact(self):
        text = "bit g; active [30] proctype P() { bit c; do :: d_step { c < 9 + g -> c = 1 - c; g = 0 } od }"
        search = self.search(text)
        self.assertEqual((search["states"], search["symmetry"]), (31, str(math.factorial(30))))

    def test_pointers_fall_into_unlabelled_partial_functions(self):
        for size, orbits in ((3, 16), (4, 45), (5, 121), (6, 338)):
            self.assertEqual(self.search(POINTERS, f"-DN={size}")["states"], orbits)

    def test_matrices_fall_into_unlabelled_graphs(self):
        self.assertEqual(self.search(GRAPHS, "-DN=4", "-DBOTH=0")["states"], 218)
        self.assertEqual(self.search(GRAPHS, "-DN=7", "-DBOTH=1")["states"], 1044)

    def test_orbits_add_up_to_the_full_count(self):
        full = self.search(LOCK, "--no-reduce")["states"]
        german = corpus_root() / "corpus" / "reductions" / "german.pml"
        for model, states in (
            (self.folder / "model.pml", full),
            (german, self.judge("check", str(german), "--no-reduce").counts()[0][0]),
        ):
            line = subprocess.run(
                [BIN / "check_symmetry", "100000", model], capture_output=True, text=True
            ).stdout
            orbits = self.judge("check", str(model), "--shortest").counts()[0][0]
            self.assertIn(f"{states} states, {orbits} orbits of {states} states", line)

    def test_results_are_the_same_everywhere(self):
        def result(*words, ranks=1):
            run = self.check(LOCK, "-DBUG", "--keep-going", *words, code=10, ranks=ranks)
            return run.counts(), run.property("assertions")["trace"]["steps"]

        expected = result("--threads", "1", "--store", "flat", "--backend", "interpreter")
        self.assertEqual(result("--threads", "3", "--store", "packed", "--backend", "native"), expected)
        self.assertEqual(result("--threads", "1", ranks=3), expected)

    def test_shortest_counterexample_stays_shortest_and_replays(self):
        runs = [
            self.check(LOCK, "-DBUG", "--shortest", *more.split(), code=10) for more in ("--no-reduce", "")
        ]
        full, reduced = (len(run.property("assertions")["trace"]["steps"]) for run in runs)
        self.assertEqual(reduced, full)
        self.assertEqual(runs[1].json["searches"][0]["symmetry"], "24")
        self.trawl("replay", "model.pml", "result.json", code=10)

    def test_lasso_is_unrolled_until_it_closes(self):
        run = self.check(TOKEN, "--ltl", "[] <> (holder == 255)", code=10)
        self.assertEqual(run.json["searches"][0]["symmetry"], "6")
        self.trawl("replay", "model.pml", "result.json", code=10)

    def test_constant_pins_one_member_and_its_line_is_named(self):
        search = self.search(LOCK, "-DNOBODY=2", "--keep-going", code=None)
        self.assertEqual(search["symmetry"], "6")
        self.assertRegex(
            "\n".join(search["notes"]), r"Client\(2\) .* model.pml:\d+ names one of them by a constant"
        )

    def test_property_pins_the_members_that_it_names(self):
        self.assertEqual(
            self.search(LOCK, "--invariant", "!(owner == 0 && waits[1] && inside > 1)")["symmetry"], "2"
        )
        everyone = "inside == 0 || !(waits[0] && waits[1] && waits[2] && waits[3])"
        self.assertEqual(self.search(LOCK, "--invariant", everyone)["symmetry"], "24")

    def test_fairness_turns_it_off(self):
        search = self.search(LOCK, "--fair", "--ltl", "[] <> (inside == 1)")
        self.assertEqual(search["symmetry"], "1")
        self.assertIn("fairness", "\n".join(search["notes"]))

    def test_members_that_finish(self):
        self.assertEqual(self.search(WORKERS, "-DWAIT=_nr_pr==1")["symmetry"], "24")
        for wait in ("done == 5", "timeout; last = 255", "_nr_pr == 1; last = 255"):
            self.assertEqual(self.search(WORKERS, f"-DWAIT={wait}", code=10)["symmetry"], "24")
            self.trawl("replay", "model.pml", "result.json", code=10)
        counted = self.search(WORKERS, "-DWAIT=_nr_pr==3", code=10)
        self.assertEqual(counted["symmetry"], "1")
        self.assertIn("model.pml:3 counts processes", "\n".join(counted["notes"]))

    def test_members_that_wait_at_false_never_finish(self):
        search = self.search("byte n; active [3] proctype P() { n++; end: false }", "--shortest")
        self.assertEqual((search["states"], search["symmetry"]), (4, "6"))

    def test_variable_of_an_absent_process_is_zero_and_so_names_a_member(self):
        first = "end0: atomic { turn == 255 -> turn = _pid }"
        for declarations, remote in (
            ("", "P[nobody]:me"),
            ("proctype S() { byte cur = 255; skip }", "S:cur"),
        ):
            with self.subTest(remote):
                body = f"byte me = _pid; {first}; assert({remote} != _pid); end: do :: false od"
                text = f"byte nobody = 255, turn = 255;\n{declarations}\nactive [2] proctype P() {{ {body} }}"
                self.assertEqual(self.check(text, code=10).json["verdict"], "violated")

    def test_values_that_turn_up_late_lose_no_orbit(self):
        turn = "x = (x + 1) % TOP; y = (y + 1) % TOP"
        carry = f"d_step {{ c = (c + (x == TOP - 1 && y == TOP - 1)) % 7; assert(c != 7); {turn} }}"
        body = f"byte c; do :: x = (x + 1) % TOP :: y = (y + 1) % TOP :: {carry} od"
        text = f"byte x, y;\nactive [2] proctype P() {{ {body} }}\n"
        for top, words in ((100, ()), (3, ("--store", "packed", "--stepping", "columns"))):
            with self.subTest(top):
                self.assertEqual(
                    self.search(text, f"-DTOP={top}", *words)["states"], top**2 * math.comb(7 + 1, 2)
                )

    def test_several_sets(self):
        text = """byte readers, writers;
        proctype User(bool writes) { do :: writes -> writers++; writers-- :: else -> readers++; readers-- od }
        init { atomic { run User(0); run User(1); run User(0); run User(1); run User(0) }; assert(readers + writers < 6) }
        """
        self.assertEqual(self.search(text)["symmetry"], "12")

    def test_error_in_a_loop_hides_no_assertion(self):
        for chosen in range(2):
            text = f"""byte chosen = {chosen}, zero;
            active [2] proctype P() {{
              byte k;
              d_step {{ for (k : 0 .. 1) {{ if :: k == chosen -> assert(false) :: else -> assert(1 / zero) fi }} }};
              chosen = _pid; end: false
            }}"""
            runs = [self.check(text, "--keep-going", *more.split(), code=10) for more in ("--no-reduce", "")]
            full, reduced = ((run.verdicts(), run.json["unreached"]) for run in runs)
            self.assertEqual(reduced, full)

    def test_checkpoint_resumes_to_the_same_count(self):
        expected = self.check(LOCK, "-DN=6").counts()
        self.check(LOCK, "-DN=6", "--checkpoint", "saved", "--max-states", "20", code=11)
        self.trawl("check", "model.pml", "-DN=6", "--checkpoint", "saved", "--no-symmetry", code=2)
        resumed = self.check(LOCK, "-DN=6", "--checkpoint", "saved")
        self.assertEqual(resumed.counts(), expected)
        self.assertGreater(resumed.json["searches"][0]["resumed_states"], 0)


class Library(CommandTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(harness, "PROGRAM", str(BIN / "dials")))

    def test_one_function_gives_the_orbits(self):
        self.assertEqual(self.judge("check").counts()[0][0], math.comb(4 + 4, 4))
        self.assertEqual(self.judge("check", "--no-symmetry").counts()[0][0], 5**4)

    def test_counterexamples_are_lifted(self):
        run = self.judge("check", "--invariant", "!spread", "--shortest", code=10)
        self.assertEqual(len(run.property("invariant_0")["trace"]["steps"]), 6)
        self.trawl("replay", "result.json", code=10)
        self.judge("check", "--ltl", "<> [] !spread", code=10)
        self.trawl("replay", "result.json", code=10)

    def test_fairness_turns_it_off(self):
        run = self.judge("check", "--fair", "--ltl", "<> [] !spread", code=10)
        self.assertEqual(run.json["searches"][0]["symmetry"], "1")


if __name__ == "__main__":
    unittest.main()
