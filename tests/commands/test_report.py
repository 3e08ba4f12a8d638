"""`--report`, as headless Chromium shows it."""

import html
import json
import os
import re
import subprocess
import unittest

from harness import PROGRAM, CommandTest, loopback_only, require_programs

require_programs("chromium")

# It runs after the report's own script, and leaves its answer in the page.
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
document.body.appendChild(document.createElement("output")).textContent = JSON.stringify((() => { %s })());
</script>"""


class Report(CommandTest):
    def page(self, script, *words, code=10, **settings):
        end = words.index("--") if "--" in words else len(words)
        self.trawl(*words[:end], "--report", "report.html", *words[end:], code=code, **settings)
        text = (self.folder / "report.html").read_text(encoding="utf-8")
        self.write("probed.html", text.replace("</body>", PROBE % script + "</body>"))
        quiet = "gpu quic background-networking component-update sync".split()
        shown = subprocess.run(
            [
                *loopback_only(),
                "chromium",
                "--headless",
                "--no-first-run",
                "--window-size=1400,900",
                "--dump-dom",
            ]
            + [f"--disable-{name}" for name in quiet]
            + ["--no-sandbox"] * (os.geteuid() == 0)
            + [f"--user-data-dir={self.folder / 'profile'}", (self.folder / "probed.html").as_uri()],
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=True,
        )
        answers = re.findall(r"<output>(.+)</output>", shown.stdout)
        self.assertTrue(answers, shown.stderr)
        return json.loads(html.unescape(answers[0]))

    def test_keys_step_through_source_and_variables(self):
        script = """return ["Home", "ArrowRight", "End", "ArrowLeft"].map((key) => (press(key),
            [all(".source .now").join().trim(), all(".variables div").join(), all(".changed").join()]))"""
        start, first, last, before = self.page(script, "check", self.example("lock.pml"))
        self.assertEqual(start, ["", "locked = 0,inside = 0", ""])
        self.assertIn("!locked", first[0])
        self.assertIn("assert(inside == 1)", last[0])
        self.assertEqual(before[1:], ["locked = 1,inside = 2", "inside = 2"])

    def test_a_cycle_is_marked_and_messages_are_arrows(self):
        model = self.write(
            "m.pml",
            "chan c = [1] of { bit }; bit b;\nactive proctype s() { b = 1; do :: c!1 od }\n"
            "active proctype r() { do :: c?1 od }\nltl never_again { []<> !b }",
        )
        script = 'return [all(".cycle").length, all(".arrow"), (press("End"), press("ArrowDown"), all(".caption"))]'
        cycle, arrows, caption = self.page(script, "check", model)
        self.assertEqual((cycle, set(arrows)), (2, {"c(1)"}))
        self.assertRegex(caption[0], r"^Step \d of \d: c[!?]1")

    def test_a_long_trace_draws_only_what_is_in_view(self):
        model = self.write("m.pml", "int n;\ninit { do :: n < 5000 -> n++ :: else -> assert(false) od }")
        script = 'press("End"); return [all(".caption"), all(".variables div"), all(".chart *").length]'
        caption, variables, elements = self.page(script, "check", model)
        self.assertEqual((caption, variables), (["Step 10,002 of 10,002: assert(false)"], ["n = 5000"]))
        self.assertLess(elements, 200)

    def test_unreached_code_levels_and_ranks(self):
        model = self.write(
            "m.pml", "byte n;\ninit { do\n:: n < 9 -> n++\n:: n == 9 -> break\n:: n > 9 ->\nn = 0\nod }"
        )
        unreached, plots = self.page('return [all(".unreached"), all("h3")]', "check", model, code=0, ranks=2)
        self.assertEqual(unreached, [":: n > 9 ->", "n = 0"])
        self.assertEqual(
            plots, [f"safety: {what}" for what in ("states per level", "states per rank", "seconds per rank")]
        )

    def test_text_from_a_model_stays_text(self):
        markup = "<!--<script></script><img src=x>&amp;"
        model = self.write("<b>.pml", f'init {{ printf("{markup}"); assert(false) }}')
        headline, source, elements = self.page(
            'return [all("h1"), all(".source .now"), all("img, b")]', "check", model
        )
        self.assertEqual((headline, elements), (["<b>.pml violated"], []))
        self.assertIn(markup, source[0])

    def test_a_sweep_has_a_grid_plots_and_each_run(self):
        script = """const failing = all("h2");
            document.querySelector(".grid .holds").click();
            return [all(".grid button"), all("polyline").length, failing, all("h2")]"""
        grid, lines, failing, chosen = self.page(
            script, "sweep", self.example("philosophers.pml"), "-DN=2..4", "-DFIX=0,1"
        )
        self.assertEqual((grid, lines), (["violated", "holds"] * 3, 4))
        self.assertIn("Counterexample for deadlock", failing)
        self.assertIn("The run with N=2 FIX=1", chosen)

    def test_audits_conformance_and_tests(self):
        script = 'return all("td, li")'
        self.assertIn("holds", self.page(script, "audit", self.example("audit/web_service.pml"), code=None))
        for name in "xy":
            self.write(f"{name}.aut", f'des (0, 2, 3)\n(0, "?a", 1)\n(1, "!{name}", 2)\n')
        self.assertEqual(self.page('return all(".witness li")', "conform", "y.aut", "x.aut"), ["?a", "!y"])
        self.trawl("testgen", "x.aut", "-o", "suite")
        self.assertIn("fail", self.page(script, "test", "suite", "--", PROGRAM, "mock", "y.aut"))

    def test_an_error_replaces_an_older_report(self):
        self.trawl("check", self.example("lock.pml"), "-DFIX", "--report", "report.html")
        self.assertIn(
            "m.pml:1", self.page('return all("p.error")', "check", self.write("m.pml", "init {"), code=2)[0]
        )


if __name__ == "__main__":
    unittest.main()
