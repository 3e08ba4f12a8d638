"""Each criterion on seeded random graphs, against sets of states and plain enumeration."""

import itertools
import os
import random
import unittest

from suites import SuiteTest, Trace, aut, mock, trace_of

ROUNDS = int(os.environ.get("TRAWL_ROUNDS", "15"))


def random_graph(seed, acyclic=False, labels=None):
    """Every state is reachable. Without `labels`, each edge has its own, so that a trace tells its run."""
    rng = random.Random(seed)
    states = rng.randint(2, 9)
    pairs = [(rng.randrange(target), target) for target in range(1, states)]
    for _ in range(rng.randint(0, 10)):
        source, target = sorted(rng.sample(range(states), 2)) if acyclic else rng.choices(range(states), k=2)
        pairs.append((source, target))
    rng.shuffle(pairs)
    return [(s, rng.choice(labels) if labels else f"!e{i}", t) for i, (s, t) in enumerate(pairs)]


def closure(edges, states):
    while more := {t for s, label, t in edges if s in states and label == "tau"} - states:
        states = states | more
    return states


def after(edges, trace):
    states = closure(edges, {0})
    for step in trace:
        states = closure(edges, {t for s, label, t in edges if s in states and label == step})
    return states


def enabled(edges, states):
    return {label for s, label, _ in edges if s in states} - {"tau"}


def all_traces(edges, depth):
    ends = {t for _, _, t in edges} - {s for s, _, _ in edges}
    level: list[Trace] = [()]
    found = []
    while level:
        found += [trace for trace in level if trace and (len(trace) == depth or after(edges, trace) & ends)]
        level = [
            (*trace, x) for trace in level if len(trace) != depth for x in enabled(edges, after(edges, trace))
        ]
    return sorted(found)


def distances(edges):
    found = {0: 0}
    for depth in range(len(edges)):
        found = {t: depth + 1 for s, _, t in edges if found.get(s) == depth} | found
    return found


def widest_cut(edges):
    """The most edges of which no path takes two. By Dilworth's theorem, that many paths are needed."""
    states = range(1, max(t for _, _, t in edges) + 1)
    sides = ({0, *chosen} for size in range(len(states)) for chosen in itertools.combinations(states, size))
    return max(
        sum(s in side and t not in side for s, _, t in edges)
        for side in sides
        if not any(t in side and s not in side for s, _, t in edges)
    )


class Criteria(SuiteTest):
    def runs(self, edges, *words):
        tests = self.generate(self.write("m.aut", aut(edges)), *words)
        by_label = {edge[1]: edge for edge in edges}
        runs = [[by_label[step] for step in trace_of(test)] for test in tests]
        for run in runs:
            self.assertEqual([s for s, _, _ in run], [0] + [t for _, _, t in run[:-1]])
        return runs

    def test_transitions_are_covered_under_every_minimisation(self):
        for seed in range(ROUNDS):
            edges, sizes = random_graph(seed), []
            for how in ("none", "prefix", "greedy"):
                runs = self.runs(edges, "--minimize", how)
                self.assertEqual({edge for run in runs for edge in run}, set(edges), seed)
                self.assertEqual(
                    (self.manifest["goals"]["covered"], self.manifest["goals"]["total"]), (len(edges),) * 2
                )
                sizes.append(len(runs))
                if how != "none":
                    self.assertFalse(any(a == b[: len(a)] for a, b in itertools.permutations(runs, 2)), seed)
            self.assertEqual(sizes, sorted(sizes, reverse=True))
            for run in runs:
                self.assertTrue(
                    set(run) - {edge for other in runs if other is not run for edge in other}, seed
                )

    def test_an_acyclic_graph_needs_a_test_per_surplus_edge_or_its_widest_cut(self):
        for seed in range(ROUNDS):
            edges = random_graph(seed, acyclic=True)
            surplus = sum(max(0, sum((s == n) - (t == n) for s, _, t in edges)) for n in range(10))
            self.assertEqual(len(self.runs(edges, "--minimize", "none")), surplus, seed)
            runs = self.runs(edges, "--minimize", "optimal")
            self.assertEqual({edge for run in runs for edge in run}, set(edges), seed)
            self.assertEqual(len(runs), widest_cut(edges), seed)

    def test_cut_tests_hold_their_tree_path_and_one_edge(self):
        for seed in range(ROUNDS):
            edges = random_graph(seed)
            runs = self.runs(edges, "--max-length", "3")
            self.assertEqual({edge for run in runs for edge in run}, set(edges), seed)
            for run in runs:
                self.assertLessEqual(len(run), max(3, distances(edges)[run[-1][0]] + 1), seed)

    def test_states_ends_and_statements_are_reached_by_shortest_paths(self):
        for seed in range(ROUNDS):
            edges = random_graph(seed)
            depth = distances(edges)
            runs = self.runs(edges, "--criterion", "states")
            self.assertEqual({0} | {t for run in runs for _, _, t in run}, set(depth), seed)
            self.assertEqual(self.manifest["goals"]["covered"], len(depth))
            ends = self.runs(edges, "--criterion", "ends")
            self.assertEqual(
                sorted(run[-1][2] for run in ends), sorted(set(depth) - {s for s, _, _ in edges}), seed
            )
            self.assertEqual(
                [len(run) for run in runs + ends], [depth[run[-1][2]] for run in runs + ends], seed
            )
            runs = self.runs(edges, "--criterion", "statements", "--minimize", "none")
            self.assertEqual(
                {run[-1]: len(run) for run in runs}, {edge: depth[edge[0]] + 1 for edge in edges}, seed
            )

    def test_complete_tests_end_where_nothing_can_move(self):
        for seed in range(ROUNDS):
            edges = random_graph(seed, acyclic=True)
            for run in self.runs(edges, "--complete") + self.runs(
                edges, "--complete", "--goal", "state == 1"
            ):
                self.assertNotIn(run[-1][2], {s for s, _, _ in edges}, seed)

    def test_traces_are_those_of_plain_enumeration(self):
        for seed in range(2 * ROUNDS):
            depth = seed % 2 * 4 or None
            edges = random_graph(seed, acyclic=not depth, labels=["?a", "!x", "!y", "tau"])
            words = [
                self.write("m.aut", aut(edges)),
                "--criterion",
                "traces",
                *(["--depth", "4"] if depth else []),
            ]
            expected = all_traces(edges, depth)
            in_label_order = sorted(expected, key=lambda trace: [step[1:] for step in trace])
            self.assertEqual([trace_of(test) for test in self.generate(*words)], in_label_order, seed)
            self.assertEqual(self.count(*words), len(expected), seed)

    def test_alternatives_are_the_other_outputs_and_no_model_fails_its_own_suite(self):
        for seed in range(ROUNDS):
            edges = random_graph(seed, labels=["?a", "?b", "!x", "!y", "!z", "tau"])
            for criterion in (["transitions"], ["traces", "--depth", "3"]):
                for test in self.generate(self.write("m.aut", aut(edges)), "--criterion", *criterion):
                    trace = trace_of(test)
                    self.assertTrue(after(edges, trace), seed)
                    for i, step in enumerate(test["steps"]):
                        others = enabled(edges, after(edges, trace[:i])) - {trace[i], "?a", "?b"}
                        self.assertEqual(step.get("alt", []), sorted(label[1:] for label in others), seed)
                    outputs = enabled(edges, after(edges, trace)) - {"?a", "?b"}
                    closing = [
                        *test["then"].get("alt", []),
                        *([test["then"]["out"]] if "out" in test["then"] else []),
                    ]
                    self.assertEqual(sorted(closing), sorted(label[1:] for label in outputs), seed)
                run = self.judge("test", "suite", *mock("m.aut", "--seed", str(seed)), code=None)
                self.assertEqual(run.code, 0 if run.json["summary"]["pass"] else 11, seed)


if __name__ == "__main__":
    unittest.main()
