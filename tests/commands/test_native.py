"""Compiling models: the switch in mid-search, the cache, and compilers that fail."""

import os
import signal
import unittest
from pathlib import Path

from harness import CommandTest, counters, wait_until

EMBEDDED = "int x;\nactive proctype p() {\n  c_code { now.x = %s; };\n  assert(x != 42)\n}\n"


class Native(CommandTest):
    def setUp(self):
        super().setUp()
        self.small = self.write("small.pml", counters(2, 4))

    def compiler(self, body):
        """A $CC that preprocesses as usual, and runs `body` when it is to compile."""
        self.write("fake-cc", f'#!/bin/sh\ncase " $* " in *" -shared "*) {body} ;; esac\nexec cc "$@"\n')
        (self.folder / "fake-cc").chmod(0o755)
        return {"CC": str(self.folder / "fake-cc")}

    def backend(self, *words, **settings):
        return self.judge("check", *words, **settings).json["searches"][0]["backend"]

    def libraries(self):
        return list((self.cache / "native").glob("*.so"))

    def test_a_cached_library_is_used_at_once(self):
        env = self.compiler("echo >>compiled")
        self.assertEqual(self.backend(self.small, "--backend", "native", env=env), "native")
        self.assertEqual(self.backend(self.small, env=env), "native")
        self.assertEqual(self.backend(self.small, "--backend", "interpreter", env=env), "interpreter")
        self.assertEqual((self.folder / "compiled").read_text(), "\n")
        self.assertEqual((self.cache / "native").stat().st_mode & 0o777, 0o700)

    def test_a_long_search_switches_on_every_rank(self):
        model = self.write("large.pml", counters(6, 12))
        for ranks in (1, 2):
            run = self.judge(
                "check",
                model,
                "--threads",
                "1",
                "--store",
                "flat",
                ranks=ranks,
                env={"TRAWL_CACHE": f"cache-{ranks}"},
            )
            self.assertEqual(run.counts(), [(12**6, 6 * 12**6)])
            self.assertEqual(run.json["searches"][0]["backend"], "native")

    def test_remembered_steps_need_no_compiler(self):
        env = self.compiler("echo >>compiled")
        words = ("--safety", "--keep-going", "--stepping", "remembered")
        self.assertEqual(
            self.backend(self.write("large.pml", counters(6, 8)), *words, env=env), "interpreter"
        )
        self.assertFalse((self.folder / "compiled").exists())

    def test_only_the_hot_part_of_a_large_model_is_compiled_and_only_once(self):
        cold = "".join(f"if :: x == {i} -> y = {i % 7} :: else -> y++ fi;\n" for i in range(1000))
        model = self.write(
            "cold.pml",
            "int x, y;\nactive proctype p() {\n"
            f"do :: d_step {{ x < 2000000000 -> x++; for (y: 1..100) {{ skip }} }} :: x < 0 -> break od;\n{cold}}}\n"
            "ltl rises { [] (x >= 0) }\nltl ends { [] (x <= 2000000000) }\n",
        )
        env = self.compiler('tee -a sources | cc "$@"; exit')
        words = ("check", model, "--no-reduce", "--store", "flat")
        process = self.start(*words, "--property", "rises", env=env)
        wait_until(self.libraries, "a compiled part")
        process.send_signal(signal.SIGINT)
        self.finish(process, 11)
        compiled = (self.folder / "sources").read_text()
        self.assertIn(compiled.count("static int tw_l"), range(1, 50))
        second = self.judge(*words, "--property", "ends", "--max-states", "1000", env=env, code=11)
        self.assertEqual(second.json["searches"][0]["backend"], "native")
        self.assertEqual((self.folder / "sources").read_text(), compiled)

    def test_the_compiler_is_killed_when_the_search_is_over(self):
        env = self.compiler("echo $$ >compiler-id; exec sleep 600")
        self.assertEqual(
            self.backend(
                self.write("huge.pml", counters(12, 100)), "--store", "flat", "--time", "2s", code=11, env=env
            ),
            "interpreter",
        )
        self.assertFalse(Path("/proc", (self.folder / "compiler-id").read_text().strip()).exists())

    def test_a_failing_compiler_warns_or_fails(self):
        env = self.compiler("echo broken >&2; exit 1")
        run = self.judge(
            "check",
            self.write("huge.pml", counters(12, 100)),
            "--store",
            "flat",
            "--time",
            "2s",
            code=11,
            env=env,
        )
        self.assertIn("interpreted", run.err)
        for ranks in (1, 2):
            self.assertIn(
                "broken",
                self.trawl("check", self.small, "--backend", "native", code=70, env=env, ranks=ranks).err,
            )

    def test_a_damaged_library_is_compiled_again(self):
        self.backend(self.small, "--backend", "native")
        [library] = self.libraries()
        whole = library.stat().st_size
        os.truncate(library, whole // 2)
        self.assertEqual(self.backend(self.small, "--backend", "native"), "native")
        self.assertEqual(library.stat().st_size, whole)

    def test_a_cache_that_others_can_write_is_not_used(self):
        env = self.compiler("echo >>compiled")
        self.backend(self.small, "--backend", "native", env=env)
        (self.cache / "native").chmod(0o777)
        self.assertIn(
            "only you can write", self.trawl("check", self.small, "--backend", "native", env=env).err
        )
        self.assertEqual((self.folder / "compiled").read_text(), "\n\n")

    def test_the_cache_is_bounded_and_spares_other_files(self):
        (self.cache / "native").mkdir(parents=True, mode=0o700)
        for number in range(1100):
            os.utime(self.folder / self.write(f"cache/native/{number:032x}.so", "old"), (number, number))
        os.utime(self.folder / self.write("cache/native/notes.txt", "mine"), (0, 0))
        self.backend(self.small, "--backend", "native")
        self.assertEqual(len(self.libraries()), 1000)
        self.assertTrue((self.cache / "native" / "notes.txt").exists())
        self.assertTrue((self.cache / "native" / f"{1099:032x}.so").exists())

    def test_embedded_c_needs_consent_each_time(self):
        model = self.write("c.pml", EMBEDDED % "6 * 7")
        self.assertIn("--allow-c", self.trawl("check", model, code=2).err)
        self.judge("check", model, "--allow-c", code=10, ranks=2)
        self.assertIn("--allow-c", self.trawl("replay", model, "result.json", code=2).err)
        self.assertIn("x = 42", self.trawl("replay", model, "result.json", "--allow-c", code=10).out)

    def test_a_fault_in_embedded_c_is_bad_input(self):
        error = self.judge("check", self.write("c.pml", EMBEDDED % "nonesuch"), "--allow-c", code=2).json[
            "error"
        ]
        self.assertEqual((error["file"], error["line"]), ("c.pml", 3))
        self.assertIn("nonesuch", error["message"])


unittest.main()
