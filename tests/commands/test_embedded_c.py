"""The headers of embedded C, and what it may expect of pan."""

import re
import subprocess
import unittest

from harness import CommandTest, require_programs

MODEL = (
    "c_decl {{\n\\#include {}\n}}\nbyte x;\ninit {{ c_code {{ now.x = VALUE; }}; assert(x == 1 + N - N) }}\n"
)

# Two threads hand over one item, in the form that Modex gives to pthreads.
THREADS = """
c_decl { \\#define SPIN_HEAP 16
}
c_state "char spin_heap[SPIN_HEAP]" "Global"
int spin_heap_n, lock, filled;
byte item, seen[2];
inline take() { atomic { c_expr { spin_mutex_free(&now.lock) }; c_code { spin_mutex_lock(&now.lock); } } }
active proctype producer() {
  c_code { now.seen[((P0 *)_this)->_pid] = UCHAR_MAX; spin_free(spin_malloc(BYTES)); };
#ifndef RACE
  take();
#endif
  item = 1;
  c_code { spin_cond_signal(&now.filled); };
  c_code { spin_mutex_unlock(&now.lock); }
}
active proctype consumer() {
  byte woken;
  take();
  if
  :: item == 0 ->
     do
     :: c_code { ((P1 *)_this)->woken = spin_cond_wait(&now.filled, &now.lock); };
        if :: woken -> break :: else -> take() fi
     od
  :: else
  fi;
  c_code { now.seen[((P0 *)_this)->_pid] = isdigit('1') && INT_MAX; spin_mutex_unlock(&now.lock); };
  assert(item == 1 && seen[0] == 255 && seen[1] == 1)
}
"""


class Structures(CommandTest):
    def test_c_copies_and_clears_fields_that_it_does_not_name(self):
        start = "typedef Message { byte kind; byte register }\nMessage a, b;\n"
        for code, wrong in (
            ("now.b = now.a;", "b.register == 0"),
            ("memset(&now.a, 0, sizeof now.a);", "a.register"),
        ):
            with self.subTest(code):
                self.write(
                    "m.pml", f"{start}init {{ a.register = 1; c_code {{ {code} }}; assert({wrong}) }}\n"
                )
                self.assertIn("assertion", self.trawl("check", "m.pml", "--allow-c", code=10).out)


class Headers(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("m.pml", MODEL.format('"outer.h"'))
        self.write("outer.h", '#pragma once\n#define INNER "inner.h"\n#include INNER\n')
        self.define(1)

    def define(self, value, folder="."):
        self.write(
            f"{folder}/inner.h", f"static int value(void) {{ return {value}; }}\n#define VALUE value()\n"
        )

    def check(self, *words, model="m.pml", **settings):
        return self.judge("check", model, "-DN=1", "--allow-c", *words, **settings)

    def test_the_cache_sees_a_change(self):
        self.write("m.pml", MODEL.format("<inner.h>"))
        for variable in ("CPATH", "C_INCLUDE_PATH"):
            for value, code in ((1, 0), (2, 10)):
                self.define(value, "far")
                self.check(code=code, env={variable: str(self.folder / "far")})

    def test_a_checkpoint_sees_a_change(self):
        self.check("--checkpoint", "saved")
        self.check("--checkpoint", "saved", model=self.write("moved/other.pml", MODEL.format('"outer.h"')))
        self.define(2)
        self.assertIn("another model", self.check("--checkpoint", "saved", code=2).err)

    def test_a_sweep_sees_a_change(self):
        for value, code in ((1, 0), (2, 10)):
            self.define(value)
            self.trawl("sweep", "m.pml", "-D", "N=1..2", "--allow-c", "--checkpoint", "saved", code=code)

    def test_a_prepared_model_keeps_its_headers(self):
        self.check("--prepared", "kept")
        self.define(2)
        (self.folder / "outer.h").unlink()
        run = self.check("--prepared", "kept", "--invariant", "x < 9", code=2)
        self.assertIn("outer.h", run.err)
        run = self.check(
            "--prepared", "kept", "--backend", "native", env={"TRAWL_CACHE": str(self.folder / "new")}
        )
        self.assertRegex(run.err, "inner.h: warning: this file has changed")

    def test_they_are_found_beside_the_model_and_read_in_the_compilers_order(self):
        self.write(
            "sub/type.h", "#pragma once\ntypedef struct { int n; } Box;\n#define FILL now.x = now.box.n + 1\n"
        )
        text = """c_code { \\#include "type.h" }
            c_decl {
            \\#ifdef ABSENT
            \\#include "absent.h"
            \\#endif
            \\#include "type.h"
            \\#include <math.h>
            }
            c_state "Box box" "Global"
            byte x;
            init { c_code { FILL; }; assert(x == N && c_expr { M_PI > 3 }) }"""
        self.check(model=self.write("sub/m.pml", text))

    def test_mistakes_have_their_place(self):
        for text, place in [
            ('c_decl {\n\n\\#include "absent.h"\n}\ninit { skip }', "m.pml:3:"),
            ('c_decl {\n\\#include "outer.h"\nsyntax error;\n}\ninit { skip }', "m.pml:3:"),
            ("init { c_code {\n  nowhere_defined();\n} }", "m.pml:2: error: .*'nowhere_defined'"),
        ]:
            with self.subTest(text):
                self.assertRegex(self.check(model=self.write("m.pml", text), code=2).err, place)

    def test_a_function_named_like_the_c_librarys_is_the_models_own(self):
        text = "c_code { __attribute__((noinline)) void step(void) { now.x++; } int advance = 2; }\nbyte x;\n"
        text += "init { c_code { step(); now.x += advance; }; assert(x == 2 + N) }\n"
        self.check(model=self.write("m.pml", text))


class Modex(CommandTest):
    def test_threads_have_pans_states(self):
        self.write("m.pml", THREADS)
        for defines in (["-DBYTES=4"], ["-DBYTES=4", "-DRACE"]):
            line = ["spin", *defines, "-o1", "-o2", "-o3", "-run", "-O0", "-DNOREDUCE", "m.pml"]
            report = subprocess.run(line, cwd=self.folder, capture_output=True, text=True, check=True).stdout
            self.assertIn("errors: 0", report)
            for backend in ("interpreter", "native"):
                run = self.judge("check", "m.pml", *defines, "--allow-c", "--no-reduce", "--backend", backend)
                self.assertEqual(run.counts()[0][0], int(re.findall(r"(\d+) states, stored", report)[0]))

    def test_a_full_heap_is_an_error(self):
        run = self.judge("check", self.write("m.pml", THREADS), "-DBYTES=16", "--allow-c", code=10)
        self.assertIn("spin_heap is full at m.pml:9", run.property("errors")["message"])


require_programs("spin")
unittest.main()
