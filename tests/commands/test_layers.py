"""Folders include only downwards, and wrappers pass on every method."""

import re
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
            "src/engine/store/b.cpp": '"engine/bfs/search.hpp"',
            "src/jobs/check/a.cpp": '"lang/a/a.hpp"',
            "src/jobs/check/b.cpp": '"toolkits/a/a.hpp"',
            "src/jobs/check/c.cpp": '"jobs/audit/audit.hpp"',
            "src/toolkits/a/a.cpp": '"toolkits/b/b.hpp"',
            "src/toolkits/a.cpp": '"toolkits/b/b.hpp"',
        }
        for name, header in {**faults, "src/cli/a.cpp": '"base/files.hpp"'}.items():
            self.write(name, f"#include {header}\n")
        self.assertEqual(self.findings(self.folder), sorted(faults))

    def test_a_new_subfolder_may_stand_anywhere_but_in_a_circle(self):
        circle = {
            "src/engine/bfs/a.cpp": '"engine/new/a.hpp"',
            "src/engine/new/a.cpp": '"engine/store/a.hpp"',
        }
        for name, header in {**circle, "src/engine/cycles/a.cpp": '"engine/new/a.hpp"'}.items():
            self.write(name, f"#include {header}\n")
        self.assertEqual(self.findings(self.folder), [])
        closing = self.write("src/engine/store/a.cpp", '#include "engine/newer/a.hpp"\n')
        newer = self.write("src/engine/newer/a.cpp", '#include "engine/bfs/a.hpp"\n')
        self.assertEqual(self.findings(self.folder), sorted([*circle, closing, newer]))

    def test_a_job_may_not_pick_a_language_by_name(self):
        for name in ("src/jobs/check/a.cpp", "src/toolkits/a/a.cpp"):
            self.write(name, 'bool is_it = model.language->name == "a";\n')
        self.assertEqual(self.findings(self.folder), ["src/jobs/check/a.cpp"])


class Wrappers(unittest.TestCase):
    """A method with a default would compile without its wrapper, and quietly lose the inner model's answer."""

    @staticmethod
    def methods(header, name, pattern):
        text = re.sub(r"//.*|/\*.*?\*/", "", (ROOT / header).read_text(encoding="utf-8"))
        body = re.findall(rf"^class {name} [^;]*?{{(.*?)^}};", text, re.MULTILINE | re.DOTALL)[0]
        return set(re.findall(pattern, body))

    def test_each_virtual_method_is_overridden(self):
        for name in ("Stepper", "Model"):
            declared = self.methods("include/trawl/model.hpp", name, r"virtual [^~;(]*?(\w+)\(")
            wrapped = self.methods("src/model/wrapper.hpp", f"Wrapping{name}", r"(\w+)\([^;{]*\boverride\b")
            self.assertGreater(len(declared), 5)
            self.assertEqual(declared - wrapped, set(), f"missing in Wrapping{name}")


unittest.main()
