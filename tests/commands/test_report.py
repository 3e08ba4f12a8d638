"""`--report`, as headless Chromium shows it. With $TRAWL_SCREENSHOTS, each test leaves a picture in that folder."""

import os
import shlex
import unittest
from pathlib import Path

from browser import Browser
from harness import PROGRAM, CommandTest, counters, require_programs, wait_until

require_programs("chromium")

DEADLOCK = """mtype = { ask, grant, lost };
chan to_server = [2] of { mtype, byte };
chan to_client = [0] of { mtype };
bit never_set;
active proctype client() {
  to_server!ask(7);
  to_client?grant;
  to_server!lost(1);
  to_client?grant
}
active proctype server() {
  byte who;
  to_server?ask(who);
  to_client!grant;
  to_server?ask(who)
}
active proctype idler() { end: never_set }
"""


class Report(CommandTest):
    browser: Browser

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        if folder := os.environ.get("TRAWL_SCREENSHOTS"):
            self.browser.screenshot(Path(folder) / f"{self._testMethodName}.png")

    def page(self, *words, code=10, width=1280, **settings):
        end = words.index("--") if "--" in words else len(words)
        self.run_ = self.judge(*words[:end], "--report", "report.html", *words[end:], code=code, **settings)
        self.browser.open((self.folder / "report.html").as_uri(), width)
        return self.browser

    def test_it_shows_its_command_and_how_to_repeat_each_result(self):
        model = self.write(
            "a model.pml",
            "byte n;\ninit { do :: n < N -> n++ :: else -> break od }\nltl low { [] (n < 2) }\nltl ends { <> (n == N) }",
        )
        selection = ["--safety", "--property", "low", "--property", "ends", "--ltl", "[] (n != 'a')"]
        page = self.page("check", model, "-D", "N=3", *selection, "--expect", "low=violated", code=0)
        facts = dict(zip(page.texts("dt"), page.texts("dd")))
        self.assertIn("trawl check 'a model.pml' -D N=3 --safety", facts["Command"])
        self.assertEqual(
            (facts["Macros"], facts["Expected"]), ("-DN=3 ", "--expect low=violated as expected")
        )
        whole = self.run_.verdicts()
        repeated = [
            self.judge(*shlex.split(command)[1:], code=None).verdicts()
            for command in page.texts(".repeat code")
        ]
        self.assertEqual(sorted(map(len, repeated)), [1, 1, 1, 3])
        self.assertEqual({name: verdict for one in repeated for name, verdict in one.items()}, whole)

    def test_advice_is_shown_without_a_trace(self):
        page = self.page("check", self.write("m.pml", counters(3, 50)), "--max-states", "500", code=11)
        advice = self.run_.property("deadlock")["advice"]
        self.assertTrue(advice)
        self.assertEqual(page.texts(".advice"), advice)

    def test_code_that_the_preprocessor_left_out_is_dimmed(self):
        self.write("part.h", "byte n;\n")
        lines = [
            "#ifndef N",
            "#define N 1",
            "#endif",
            "#ifndef M",
            "#define M 2",
            "#endif",
            "#if N",
            '#include "part.h"',
            "#endif",
        ]
        lines += ["init {", "#if N > 1", "  n = N", "#else", "  n = M", "#endif", "}"]
        page = self.page("check", self.write("m.pml", "\n".join(lines)), "-DN=2", code=0)
        self.assertEqual(page.texts(".left-out"), ["#define N 1", "  n = M"])
        self.assertLess(page.value('Number(getComputedStyle(nodes(".left-out")[0]).opacity)'), 0.6)

    def test_keys_step_through_source_and_variables(self):
        page = self.page("check", self.example("lock.pml"))
        seen = []
        for key in ("Home", "ArrowRight", "End", "ArrowLeft"):
            page.press(key)
            seen.append(
                page.value(
                    '[all(".source .now").join().trim(), all(".variables div").join(), all(".changed").join()]'
                )
            )
        start, first, last, before = seen
        self.assertEqual(start, ["", "locked = 0,inside = 0", ""])
        self.assertIn("!locked", first[0])
        self.assertIn("assert(inside == 1)", last[0])
        self.assertEqual(before[1:], ["locked = 1,inside = 2", "inside = 2"])

    def test_the_failing_line_and_the_change_come_into_view_and_keys_act_where_the_focus_is(self):
        text = (
            "byte a[90];\ninit { a[0] = 1; atomic { a[89] = 1;"
            + "\n" * 200
            + "assert(a[0] == 0);"
            + "\n" * 50
            + "skip } }"
        )
        page = self.page("check", self.write("m.pml", text))
        self.assertEqual(page.texts(".source .failing"), ["assert(a[0] == 0);"])
        self.assertEqual(
            page.value('nodes(".source .failing, .changed").map((node) => inView(node))'), [True, True]
        )
        caption = page.texts(".caption")
        page.click(".source .failing")
        page.press("Home")
        wait_until(lambda: page.value('nodes(".source")[0].scrollTop') == 0, "the source to scroll")
        self.assertEqual(page.texts(".caption"), caption)
        page.click(".chart .row")
        page.press("Home")
        self.assertEqual(page.texts(".caption"), ["The initial state"])

    def test_a_deadlock_with_its_messages_idle_processes_and_waits(self):
        page = self.page("check", self.write("m.pml", DEADLOCK))
        self.assertEqual(page.texts(".lane"), ["client(0)", "server(1)", "idler(2)"])
        drawn = 'nodes("%s").map((node) => node.firstChild.data)'
        self.assertEqual(page.value(drawn % ".arrow-label"), ["to_server(ask, 7)", "to_client(grant)"])
        self.assertEqual(page.value(drawn % ".unreceived text"), ["to_server(lost, 1) not received"])
        self.assertEqual(
            page.texts(".chart .waits text"), ["waits: to_client?grant", "waits: to_server?ask(who)"]
        )
        marks = page.value('nodes(".source .waits").map((node) => [node.dataset.line, node.dataset.note])')
        self.assertEqual(marks, [["9", "client(0) waits here"], ["15", "server(1) waits here"]])
        self.assertTrue(page.value('nodes(".chart text").every((node) => inView(node))'))
        page.value('nodes(".trace")[0].scrollIntoView()')

    def test_it_fits_a_narrow_window(self):
        page = self.page("check", self.write("m.pml", DEADLOCK), width=800)
        self.assertTrue(
            page.value("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
        )
        self.assertTrue(page.value('nodes(".lane").every((node) => inView(node))'))
        page.value('nodes(".controls")[0].scrollIntoView()')
        self.assertTrue(
            page.value(
                'nodes(".panes .pane").every((node) => node.getBoundingClientRect().bottom <= innerHeight)'
            )
        )

    def test_the_locals_of_an_ended_process_go(self):
        model = self.write(
            "m.pml",
            "byte g;\nproctype p() { byte own = 5; g = own }\ninit { run p(); _nr_pr == 1; assert(g == 0) }",
        )
        page = self.page("check", model)
        self.assertEqual(page.texts(".variables div"), ["g = 5"])
        page.press("Home", "ArrowDown")
        self.assertRegex(page.texts(".variables div")[1], "own = 5$")

    def test_a_cycle_is_marked_and_messages_are_arrows(self):
        model = self.write(
            "m.pml",
            "chan c = [1] of { bit }; bit b;\nactive proctype s() { b = 1; do :: c!1 od }\n"
            "active proctype r() { do :: c?1 od }\nltl never_again { []<> !b }",
        )
        page = self.page("check", model)
        self.assertEqual((len(page.texts(".cycle")), set(page.texts(".arrow"))), (2, {"c(1)"}))
        page.press("End", "ArrowDown")
        self.assertRegex(page.texts(".caption")[0], r"^Step \d of \d: c[!?]1")

    def test_a_long_trace_draws_only_what_is_in_view(self):
        page = self.page(
            "check", self.write("m.pml", "int n;\ninit { do :: n < 5000 -> n++ :: else -> assert(false) od }")
        )
        self.assertEqual(
            page.texts(".caption, .variables div"), ["Step 10,002 of 10,002: assert(false)", "n = 5000"]
        )
        self.assertLess(len(page.texts(".chart *")), 200)
        self.assertTrue(page.value('inView(nodes(".chart .failing")[0])'))

    def test_unreached_code_levels_and_ranks(self):
        text = counters(3, 20).replace("  od", "  :: c[0] > 99 ->\nc[1] = 0\n  od")
        page = self.page("check", self.write("m.pml", text), code=0, ranks=2)
        self.assertEqual(page.texts(".unreached"), ["  :: c[0] > 99 ->", "c[1] = 0"])
        self.assertEqual(
            page.texts("h3"),
            [f"safety: {what}" for what in ("states per level", "states per rank", "seconds per rank")],
        )
        ranks = self.run_.json["searches"][0]["per_rank"]
        seconds = [
            rank[kind + "_seconds"] for rank in ranks for kind in ("working", "waiting", "communicating")
        ]
        for title, values in (
            ("states per rank", [rank["states"] for rank in ranks]),
            ("seconds per rank", seconds),
        ):
            heights = page.value(
                f"""nodes('[aria-label$="{title}"] .bar').map((bar) => bar.height.baseVal.value)"""
            )
            self.assertEqual(len(heights), len(values))
            for height, value in zip(heights, values):
                self.assertAlmostEqual(height / max(heights), value / max(values), places=3)
        page.value('nodes(".plots")[0].scrollIntoView()')

    def test_text_from_a_model_stays_text(self):
        markup = "<!--<script></script><img src=x>&amp;"
        page = self.page(
            "check", self.write("<b>.pml", f'init {{ printf("{markup}"); assert(false) }}'), "-DX=" + markup
        )
        self.assertEqual((page.texts("h1"), page.texts("img, b")), (["<b>.pml violated"], []))
        self.assertIn(markup, page.texts(".source .now")[0])

    def test_a_sweep_is_sorted_and_marked_and_its_address_leads_back(self):
        page = self.page("sweep", self.example("philosophers.pml"), "-DN=4,2,3", "-DFIX=1,0")
        self.assertEqual(page.texts(".grid th, .grid td:first-child"), ["N", "FIX=0", "FIX=1", "2", "3", "4"])
        self.assertEqual(page.texts(".grid button span"), ["violated", "holds"] * 3)
        marked = 'nodes(".grid button").map((cell) => cell.matches("%s"))'
        self.assertEqual(page.value(marked % ".smallest[aria-pressed=true]"), [True] + [False] * 5)
        self.assertIn("Counterexample for deadlock", page.texts("h2"))

        page.click(".grid .holds")
        self.assertIn("The run with N=2 FIX=1", page.texts("h2"))
        page.press("ArrowDown", "ArrowLeft")
        self.assertEqual(
            page.value(marked % "[aria-pressed=true]"), [False, False, True, False, False, False]
        )
        page.click(".chart .row")
        page.press("ArrowDown")
        shown = page.texts("h2, .caption, .run .command")
        self.assertRegex(page.value("location.hash"), r"^#run=\d&property=deadlock&step=2$")
        page.open(page.value("location.href"))
        self.assertEqual(page.texts("h2, .caption, .run .command"), shown)
        repeated = self.judge(*shlex.split(page.texts(".run .facts .command")[0])[1:], code=10)
        self.assertEqual(sorted(repeated.json["input"]["defines"]), ["FIX=0", "N=3"])
        page.value("scrollTo(0, 0)")

    def test_a_sweep_draws_an_unfinished_search_as_a_lower_bound(self):
        model = self.write("m.pml", counters(3, 99).replace("99", "N"))
        page = self.page("sweep", model, "-DN=11,13,15,100", "--max-states", "5000", "--no-reduce", code=11)
        plot = """nodes('[aria-label="States by N"] %s')"""
        self.assertEqual(
            page.value(plot % "circle" + ".map((node) => node.textContent)"),
            ["11: 1,331", "13: 2,197", "15: 3,375"],
        )
        self.assertRegex(page.value(plot % ".bound" + "[0].textContent"), "^100: at least ")
        heights = page.value(f"[...{plot % 'polyline'}[0].points].map((point) => point.y)")
        self.assertEqual(len(heights), 3)
        self.assertGreater(min(heights[0] - heights[1], heights[1] - heights[2]), 20)

    def test_audits_and_conformance(self):
        self.assertIn(
            "holds", self.page("audit", self.example("audit/web_service.pml"), code=None).texts("td")
        )
        for name in "xy":
            self.write(f"{name}.aut", f'des (0, 2, 3)\n(0, "?a", 1)\n(1, "!{name}", 2)\n')
        self.assertEqual(self.page("conform", "y.aut", "x.aut").texts(".witness li"), ["?a", "!y"])

    def test_tests_have_counts_and_readable_traces(self):
        for name in "xy":
            self.write(f"{name}.aut", f'des (0, 2, 3)\n(0, "?a", 1)\n(1, "!{name}", 2)\n')
        self.trawl("testgen", "x.aut", "-o", "suite")
        page = self.page("test", "suite", "--", PROGRAM, "mock", "y.aut")
        summary, failure = self.run_.json["summary"], self.run_.json["not_passed"][0]
        self.assertIn(f"{summary['pass']} pass, {summary['fail']} fail", page.texts("h1")[0])
        self.assertEqual(page.texts(".test[open] li"), failure["trace"])
        self.assertEqual(page.texts(".test[open] .failing"), [failure["trace"][failure["step"] - 1]])
        self.trawl(*shlex.split(page.texts(".test .command")[0])[1:], code=10)

    def test_errors_replace_an_older_report(self):
        self.trawl("check", self.example("lock.pml"), "-DFIX", "--report", "report.html")
        page = self.page("check", self.write("m.pml", "init { /* é */ cuont++;\n  assert(true }"), code=2)
        self.assertEqual([text[:8] for text in page.texts("p.error")], ["m.pml:1:", "m.pml:2:"])
        self.assertEqual(page.texts("mark"), ["cuont", "("])


if __name__ == "__main__":
    unittest.main()
