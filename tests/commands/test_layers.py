"""The check that folders include only downwards."""

import subprocess
import unittest

from harness import ROOT, CommandTest


class Layers(CommandTest):
    def findings(self, root):
        run = subprocess.run(
            [ROOT / "scripts" / "check-layers", root], capture_output=True, text=True, check=False
        )
        self.assertEqual(run.returncode, int(bool(run.stdout)), run.stderr)
        return sorted(line.split(":")[0] for line in run.stdout.splitlines())

    def test_the_sources_pass(self):
        self.assertEqual(self.findings(ROOT), [])

    def test_each_kind_of_fault_is_found(self):
        faults = {
            "include/trawl/a.hpp": '"base/files.hpp"',
            "src/base/a.cpp": '"model/replay.hpp"',
            "src/engine/store/a.cpp": "<mpi.h>",
            "src/engine/a.cpp": '"lang/promela/promela.hpp"',
            "src/lang/a/a.cpp": '"lang/b/b.hpp"',
            "src/model/a.cpp": '"../cli/a.hpp"',
        }
        for name, header in {**faults, "src/cli/a.cpp": '"base/files.hpp"'}.items():
            self.write(name, f"#include {header}\n")
        self.assertEqual(self.findings(self.folder), sorted(faults))


unittest.main()
