"""Each pairing of a command, a language and an option gives its verdict, or is refused by name."""

import re
import unittest

from harness import ROOT, CommandTest

MODELS = {
    "promela": "examples/philosophers.pml",
    "aut": "tests/fuzz/seeds/machine.aut",
    "uio": "examples/shop.uio",
    "dot": "tests/fuzz/seeds/echo.dot",
    "erop": "examples/contract/sale.erop",
    "bpel": "examples/sanitary/agency.bpel",
    "ft": "examples/sanitary/sanitary.ft",
    "msc": "examples/travel/travel.msc",
}
COMMANDS = {
    "check": "M --max-states 200",
    "simulate": "M --steps 5 --seed 1",
    "export": "M --to aut --max-states 200",
    "audit": "M --max-states 200",
    "testgen": "M --count --max-states 200 --errors ignore",
    "mock": "M",
    "conform": "M M --depth 2 --errors ignore",
    "monitor": "M",
}
# Every other pairing that works exits with 0.
EXIT_CODES = {
    # The philosophers can deadlock.
    ("check", "promela"): 10,
    ("audit", "promela"): 10,
    # The contract has more than 200 states.
    **{(command, "erop"): 11 for command in ("check", "export", "audit", "testgen")},
    # These have traces of more than two steps.
    **{("conform", language): 11 for language in ("uio", "erop", "bpel")},
    # An empty log shows nothing.
    **{("monitor", language): 11 for language in MODELS},
}
# The options that change the exit code of `check`: this method does not decide all of the queries.
EXIT_CODES_WITH_OPTION = {("--method=snapshot", "ft"): 11}
# These have another form of the command.
OTHERWISE = {("check", "msc"), ("export", "msc"), ("export", "ft")}
# The options that only some languages have.
OWNERS = {
    "-DX=1": "promela",
    "-I.": "promela",
    "--allow-c": "promela",
    "--backend=native": "promela",
    "--category=1": "erop",
    "--timed": "erop",
    "--bound=1": "ft bpel",
    "--method=snapshot": "ft",
    "--queue=2": "bpel",
    "--no-faults": "bpel",
    "--fair": "promela aut uio dot bpel",
    "--shortest": "promela aut uio dot erop bpel",
    "--no-reduce": "promela aut uio dot erop bpel",
    "--safety": "promela aut uio dot erop bpel",
}


class Pairings(CommandTest):
    def attempt(self, command, language, *more):
        words = [str(ROOT / MODELS[language]) if word == "M" else word for word in COMMANDS[command].split()]
        return self.trawl(command, *words, *more, code=None)

    def test_each_language_has_the_commands_that_the_manual_lists(self):
        table = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
        for language in MODELS:
            listed = re.findall(rf"^\|[^|]*\|[^|]*`{language}`[^|]*\|[^|]*\|(.*)\|$", table, re.MULTILINE)[0]
            for command in COMMANDS:
                with self.subTest(command=command, language=language):
                    works = f"`{command}`" in listed and (command, language) not in OTHERWISE
                    run = self.attempt(command, language)
                    self.assertEqual(
                        run.code, EXIT_CODES.get((command, language), 0) if works else 2, run.err
                    )

    def test_an_option_of_another_language_is_refused_by_name(self):
        for option, owners in OWNERS.items():
            for language in MODELS.keys() - {"msc"}:
                with self.subTest(option=option, language=language):
                    run = self.attempt("check", language, option)
                    code = EXIT_CODES_WITH_OPTION.get(
                        (option, language), EXIT_CODES.get(("check", language), 0)
                    )
                    self.assertEqual(run.code, code if language in owners.split() else 2, run.err)
                    if run.code == 2:
                        self.assertIn(re.findall(r"--[\w-]+|-\w", option)[0], run.err)


if __name__ == "__main__":
    unittest.main()
