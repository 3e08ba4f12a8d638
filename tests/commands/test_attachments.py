"""Files that are kept with a model, such as the charts of --assert, open again in each stored format."""

import shutil
import unittest

from harness import ROOT, CommandTest

CHECK = "check agency.pml -DHASTY --assert travel.msc --assert agency.msc --prepared kept".split()


class Attachments(CommandTest):
    def require_the_charts_verdict(self):
        run = self.judge(*CHECK, code=10)
        self.assertEqual(run.verdicts()["TravelAgent"], "violated")
        self.assertEqual({text["kind"] for text in run.json["input"]["outside"]}, {"chart"})

    def test_format_1(self):
        shutil.copytree(ROOT / "tests/commands/fixtures/sources-1", self.folder / "kept")
        self.require_the_charts_verdict()

    def test_the_present_format(self):
        names = ["agency.pml", "travel.msc", "agency.msc"]
        for name in names:
            shutil.copy(ROOT / "examples/travel" / name, self.folder)
        self.require_the_charts_verdict()
        for name in names:
            (self.folder / name).unlink()
        self.require_the_charts_verdict()


unittest.main()
