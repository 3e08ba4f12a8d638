"""What observers see of an atomic sequence whose inner states have a cycle."""

from __future__ import annotations

import itertools
import unittest

from harness import CommandTest

ASK = 'printf("ask\\n")'
REPLY = 'printf("reply\\n")'
SPIN = "do :: b = !b :: break od"

THIRD_ASK_FAILS = """assertion Patience {
  event ask();
  task S;
  task M { state None; state One; state Two; final Done; }
  M(None > One) -> S(Init) : ask();
  M(One > Two) -> S(Init) : ask();
  M(Two > Done) -> S(Init) : ask() / { fail "asked three times"; };
  bind { "^ask$" => M -> S : ask(); }
}
"""


class AtomicCycles(CommandTest):
    def model(self, body: str) -> str:
        # `unused` is dead, so a reduced search sees other inner states than the replay does.
        return self.write(
            "model.pml",
            f"chan line = [1] of {{ bit }};\nactive proctype p() {{ bit b; byte unused; {body} }}\n",
        )

    def audit(self, body: str, pair: str = '"ask" -> "reply"') -> dict[str, str]:
        """The verdicts, which must not depend on the back end or on reductions."""
        self.write("model.audit", f"pair p: {pair}\n")
        found = []
        for backend, reduce in itertools.product(("interpreter", "native"), (["--quiet"], ["--no-reduce"])):
            run = self.judge(
                "audit", self.model(body), "model.audit", "--backend", backend, *reduce, code=None
            )
            found.append(run.verdicts())
            self.assertEqual(found[-1], found[0])
        for name in (name for name, verdict in found[0].items() if verdict == "violated"):
            self.trawl("replay", "model.pml", "result.json", "--property", name, code=10)
        return found[0]

    def test_ways_that_differ_only_in_events_are_kept(self) -> None:
        for choice in (f"if :: {ASK} :: skip fi", f"if :: skip :: {ASK} fi"):
            for inside in (f"{choice}; {SPIN}", f"{SPIN}; {choice}"):
                verdicts = self.audit(f"atomic {{ unused = 1; {inside} }}; {REPLY}")
                self.assertEqual(verdicts["unsolicited"], "violated", inside)

    def test_messages_count_as_events_too(self) -> None:
        body = f"atomic {{ if :: line!1; line?_ :: skip fi; {SPIN} }}; {REPLY}"
        self.assertEqual(self.audit(body, '"line!1" -> "reply"')["unsolicited"], "violated")

    def test_a_request_stays_open_while_a_run_stays_inside(self) -> None:
        verdicts = self.audit(f"atomic {{ {ASK}; {SPIN}; {REPLY} }}")
        self.assertEqual(
            [verdicts[name] for name in ("unsolicited", "answered", "termination")],
            ["holds", "violated", "violated"],
        )

    def test_events_on_the_cycle_are_followed_exactly(self) -> None:
        verdicts = self.audit(f"end: atomic {{ skip; do :: {ASK}; unused = 2; {REPLY} :: break od }}")
        self.assertEqual(
            [verdicts[name] for name in ("unsolicited", "answered", "termination")],
            ["holds", "holds", "violated"],
        )
        verdicts = self.audit(f"atomic {{ {ASK}; do :: {REPLY} :: break od }}")
        self.assertEqual(verdicts["unsolicited"], "violated")

    def test_a_chart_sees_every_number_of_turns(self) -> None:
        chart = self.write("patience.msc", THIRD_ASK_FAILS)
        model = self.model(f"atomic {{ skip; do :: unused = 1; {ASK} :: break od }}")
        self.assertEqual(
            self.judge("check", model, "--assert", chart, code=10).verdicts()["Patience"], "violated"
        )
        self.trawl("replay", model, "result.json", code=10)

    def test_a_line_that_never_ends_leaves_the_verdict_open(self) -> None:
        chart = self.write("patience.msc", THIRD_ASK_FAILS)
        model = self.model('atomic { skip; do :: printf("a") :: break od }')
        self.assertEqual(
            self.judge("check", model, "--assert", chart, code=11).verdicts()["Patience"], "unknown"
        )


if __name__ == "__main__":
    unittest.main()
