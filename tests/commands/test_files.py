"""What a command may write: its own earlier results, and no other file, however that is reached."""

import os
import shutil
import signal
import subprocess
import unittest

from harness import PROGRAM, ROOT, CommandTest, environment, wait_until

SKELETON = ("export", "sanitary.ft", "--to", "bpel", "--task", "DoRequest")


class FileTest(CommandTest):
    def setUp(self):
        super().setUp()
        for topic in ("travel", "sanitary", "contract"):
            shutil.copytree(ROOT / "examples" / topic, self.folder, dirs_exist_ok=True)
        self.example("lock.pml")
        self.write("shop.pml", (ROOT / "examples/shop/shop.pml").read_bytes())

    def files(self):
        paths = (path for path in self.folder.rglob("*") if self.cache not in (path, *path.parents))
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def refused(self, *words, **settings):
        """The command is refused, and no file has come, gone or changed."""
        before = self.files()
        run = self.trawl(*words, code=2, **settings)
        self.assertEqual(self.files(), before, words)
        return run.err

    def shell(self, line):
        done = subprocess.run(
            ["sh", "-c", line, PROGRAM], cwd=self.folder, env=environment(self.cache), capture_output=True
        )
        return done.returncode


class Outputs(FileTest):
    def test_no_output_replaces_a_file_of_the_user(self):
        commands = [
            *(("check", "lock.pml", option) for option in ("--json", "--junit", "--report")),
            ("check", "agency.pml", "--assert", "travel.msc", "--scenario"),
            ("monitor", "travel.msc", "--scenarios"),
            ("sweep", "lock.pml", "-D", "N=1,2", "--csv"),
            ("export", "sale.erop", "--to", "promela", "-o"),
            ("export", "travel.msc", "--to", "cpp", "-o"),
            ("export", "travel.msc", "--to", "svg", "-o"),
            ("export", "lock.pml", "--to", "aut", "-o"),
            ("export", "lock.pml", "--to", "dot", "-o"),
            (*SKELETON, "-o"),
        ]
        self.write("mine.aut", 'des (0, 1, 2)\n(0, "a", 1)\n')
        self.write("log.json", (self.folder / "travel.jsonl").read_bytes())
        for command in commands:
            for victim in ("shop.pml", "travel.scn", "log.json", "agency.bpel", "mine.aut"):
                self.assertIn("not replaced", self.refused(*command, victim))

    def test_an_error_report_replaces_only_an_earlier_result(self):
        self.refused("check", "--json", "do_request.bpel", "--junit", "agency.bpel")
        self.refused("check", "lock.pml", "--json", "travel.jsonl", "--no-such-option")
        self.trawl("check", "lock.pml", "--json", "r.json", code=10)
        self.refused("replay", "lock.pml", "r.json", "--json", "r.json")
        self.refused("replay", "lock.pml", "r.json", "--json", "r.json", "--no-such-option")
        self.trawl("check", "lock.pml", "--junit", "shop.pml", "--json", "r.json", code=2)
        self.assertNotIn("verdict", self.read_json("r.json"))

    def test_an_input_is_known_by_any_name(self):
        # It is empty, so its content does not protect it.
        self.write("sub/empty.h", "")
        self.write("m.pml", '#include "sub/empty.h"\ninit { skip }\n')
        os.link(self.folder / "sub/empty.h", self.folder / "hard")
        (self.folder / "soft").symlink_to("sub/empty.h")
        (self.folder / "door").symlink_to("sub")
        for name in ("sub/empty.h", "sub/../sub/empty.h", "hard", "soft", "door/empty.h"):
            self.assertIn("is read", self.refused("check", "m.pml", "--json", name))
        self.refused("check", "m.pml", "--report", "soft", ranks=2)
        self.refused("monitor", "travel.msc", "hard", "--json", "soft")
        for name in ("soft", "/dev/stdin"):
            self.assertEqual(self.shell(f'"$0" monitor travel.msc --json {name} <hard'), 2)
        self.assertEqual((self.folder / "soft").read_text(), "")

    def test_status_keeps_the_result_of_a_job(self):
        shutil.copytree(ROOT / "tests/commands/fixtures/job-1", self.folder / "job")
        self.trawl("check", self.write("m.pml", "init { skip }"), "--json", "job/result.json")
        self.write("job/exit-code", "0\n")
        self.assertIn("is read", self.refused("status", "job", "--json", "job/result.json"))

    def test_two_outputs_do_not_share_a_file(self):
        (self.folder / "dangling").symlink_to("o")
        (self.folder / "ck").mkdir()
        for words in (
            ("check", "lock.pml", "--json", "o", "--report", "./o"),
            ("check", "lock.pml", "--json", "o", "--junit", "dangling"),
            ("check", "lock.pml", "--json", "o", "--checkpoint", "o/"),
            ("check", "lock.pml", "--json", "ck/check", "--checkpoint", "ck"),
            ("testgen", "shop.pml", "-o", "ck", "--json", "ck/manifest.json"),
            ("export", "lock.pml", "--to", "dot", "-o", "o", "--json", "o"),
            (*SKELETON, "-o", "p.bpel", "--json", "p.wsdl"),
        ):
            self.assertIn("would write the same file", self.refused(*words))
        self.assertEqual(self.shell('"$0" check lock.pml --json out >out'), 2)
        self.trawl("check", "lock.pml", "--json", "/dev/null", "--report", "/dev/null", code=10)
        self.trawl("check", "lock.pml", "--json", "dangling", code=10)
        self.assertEqual(self.read_json("o")["verdict"], "violated")

    def test_a_second_run_replaces_the_first(self):
        for *words, name in (
            ("check", "lock.pml", "--json", "a"),
            ("check", "lock.pml", "--junit", "b"),
            ("check", "lock.pml", "--report", "c"),
            ("sweep", self.example("philosophers.pml"), "-D", "N=2,3", "--csv", "d"),
            ("monitor", "travel.msc", "travel.jsonl", "--scenarios", "e"),
            ("export", "sale.erop", "--to", "promela", "-o", "f"),
            (*SKELETON, "-o", "g"),
            *(("export", "lock.pml", "--to", kind, "-o", "graph." + kind) for kind in ("aut", "dot")),
            *(("export", "travel.msc", "--to", k, "-o", k) for k in ("cpp", "java", "svg", "mermaid", "dot")),
        ):
            code = self.trawl(*words, name, code=None).code
            self.assertIn(code, (0, 10), words)
            first = (self.folder / name).stat().st_ino
            self.trawl(*words, name, code=code)
            self.assertNotEqual((self.folder / name).stat().st_ino, first, words)

    def test_an_edited_export_stays(self):
        self.trawl(*SKELETON, "-o", "p.bpel")
        self.trawl("export", "lock.pml", "--to", "aut", "-o", "g.aut")
        for name in ("p.bpel", "p.wsdl"):
            text = (self.folder / name).read_text()
            for edited in (text.replace("\n", "\n<!-- mine -->\n", 1), text + "<!-- mine -->\n"):
                self.write(name, edited)
                self.assertIn(name, self.refused(*SKELETON, "-o", "p.bpel"))
            self.write(name, text.replace("\n", "\r\n"))
            self.trawl(*SKELETON, "-o", "p.bpel")
        self.write("g.aut", (self.folder / "g.aut").read_text().replace("locked", "shut"))
        self.refused("export", "lock.pml", "--to", "aut", "-o", "g.aut")

    def test_a_file_that_was_not_named_stays(self):
        self.write("new.wsdl", "mine")
        self.refused(*SKELETON, "-o", "new.bpel")
        code = ("export", "travel.msc", "--to", "cpp", "--tests", "travel.scn", "-o", "out/")
        self.trawl(*code)
        next((self.folder / "out").glob("*.hpp")).write_text("mine")
        next((self.folder / "out").glob("*.cpp")).unlink()
        self.refused(*code)


class Suites(FileTest):
    ENDLESS = 'active proctype p() { do :: printf("a\\n") :: printf("b\\n") od }\n'

    def test_the_old_suite_outlasts_a_generation_that_fails(self):
        for layout, ranks in (("jsonl", 1), ("text", 1), ("jsonl", 2)):
            words = ("testgen", "shop.pml", "-o", "s", "--format", layout)
            self.trawl(*words, ranks=ranks)
            before = self.files()
            self.trawl(*words, "--max-states", "3", code=11, ranks=ranks)
            self.assertEqual(self.files(), before)
        self.trawl("test", "s", "--", PROGRAM, "mock", "shop.pml")

    def test_the_old_suite_outlasts_a_signal_while_the_new_is_written(self):
        self.trawl("testgen", "shop.pml", "-o", "s")
        self.write("m.pml", self.ENDLESS)
        before = self.files()
        for number, code in ((signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 11)):
            stale = set((self.folder / "s").glob(".*"))
            process = self.start("testgen", "m.pml", "--criterion", "traces", "--depth", "23", "-o", "s")
            wait_until(lambda: set((self.folder / "s").glob(".*")) - stale, "the draft")
            process.send_signal(number)
            self.finish(process, code)
            self.assertLessEqual(before.items(), self.files().items())
        self.assertEqual(self.files(), before)

    def test_a_suite_replaces_only_its_own_files(self):
        self.write("s/tests.jsonl", "mine")
        self.write("s/shop-999.spn", "mine")
        self.trawl("testgen", "shop.pml", "-o", "s", "--max-states", "3", code=11)
        for layout in ("text", "jsonl", "jsonl"):
            self.trawl("testgen", "shop.pml", "-o", "s", "--format", layout)
        self.assertEqual(
            sorted(os.listdir(self.folder / "s")),
            ["manifest.json", "part-00000.jsonl", "shop-999.spn", "tests.jsonl"],
        )
        self.refused("testgen", "shop.pml", "-o", "s", "--merge")
        self.write("s/shop-0.spn", "mine")
        self.refused("testgen", "shop.pml", "-o", "s", "--format", "text", ranks=2)


unittest.main()
