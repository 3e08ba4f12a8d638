"""`trawl lsp`, through the protocol and through Neovim."""

import json
import random
import re
import subprocess
import unittest

from harness import PROGRAM, ROOT, CommandTest, environment, require_programs
from lsp_client import LspClient, Refused, covered, edited, offset_of

HEADER = """#ifndef N
#define N 2 /* the nodes */
#endif
#define READY(k) (nodes[k].term > 0 && count < N)
mtype = { ask, reply };
typedef Node { byte term; bool up }
typedef Message { byte term }
// How many have asked.
byte count;
Node nodes[N];
inline bump(node) { node.term++; i = 0 }
"""
MODEL = """#include "a part.h"
chan net = [1] of { mtype, Message };
proctype server(chan in) {
  byte i; Message m;
idle:
  in?ask(m) -> bump(nodes[m.term]);
#ifdef LOSSY
  count--;
#endif
  printf("é😀 count"); count++;
  for (i in nodes) { skip }
  goto idle
}
active proctype client() {
  byte i, own; Message m;
  run server(net);
  bump(nodes[0]);
  net!ask(m);
  own = READY(0)
}
ltl answered { <> (server@idle && client:own >= 0) }
"""


class ServerTest(CommandTest):
    def serve(self, *options):
        self.server = self.start("lsp", *options)
        return LspClient(self.server, self.folder)

    def project(self):
        self.write("a part.h", HEADER)
        self.write("m.pml", MODEL)
        client = self.serve()
        self.assertEqual(client.type("m.pml", MODEL), [])
        return client

    def lines(self, locations):
        return [
            ("h" if one["uri"].endswith(".h") else "m", one["range"]["start"]["line"] + 1)
            for one in locations
        ]


class Diagnostics(ServerTest):
    def test_unsaved_text_gets_all_its_mistakes_with_ranges(self):
        self.write("m.pml", "init { skip }")
        client = self.serve()
        text = 'byte count;\r\ninit { printf("é😀"); cuont++;\r\n  assert(count > ;\r\n  if :: count = 1 -> skip fi }'
        found = [(covered(text, one["range"]), one["severity"]) for one in client.type("m.pml", text)]
        self.assertEqual(found, [("cuont", 1), ("(", 1), ("=", 2)])
        self.assertEqual(client.type("m.pml", "init { skip }"), [])

    def test_an_unsaved_include_is_read_through_its_model(self):
        client = self.project()
        self.assertEqual(client.type("a part.h", HEADER), [])
        own = client.type("a part.h", HEADER.replace("bool up", "bool up[M]").replace("ask,", "request,"))
        client.settle()
        self.assertEqual([one["message"] for one in own], ["'M' is not declared"])
        self.assertIn("'ask' is not declared", client.diagnostics[client.uri("m.pml")][0]["message"])
        client.notify("textDocument/didClose", textDocument={"uri": client.uri("a part.h")})
        client.wait_for(lambda _: not any(client.diagnostics.values()))

    def test_an_include_that_is_opened_alone_finds_its_model(self):
        self.write("m.pml", 'byte x;\n#include "parts/p.pml"\ninit { run p() }')
        self.write("parts/p.pml", "")
        self.assertEqual(self.serve().type("parts/p.pml", "proctype p() { x++ }"), [])

    def test_options_and_other_languages(self):
        self.write("lib/size.h", "byte a[N];")
        client = self.serve("-DN=2", "-I", "lib")
        self.assertEqual(client.type("m.pml", '#include "size.h"\ninit { a[1]++ }'), [])
        for pattern in ["*.erop", "*.uio", "*.msc", "*.scn", "*.ft", "*.bpel"]:
            with self.subTest(pattern):
                path = min(
                    (ROOT / "examples").rglob(pattern)
                )  # Of the assertions, a file with only a bind block.
                text = path.read_text(encoding="utf-8")
                self.assertEqual([one for one in client.type(str(path), text) if one["severity"] == 1], [])
                (error,) = client.type(str(path), text + "\n)(")
                self.assertGreaterEqual(error["range"]["start"]["line"], text.count("\n"))
                self.assertIsNone(client.at("hover", str(path), 0))


class Names(ServerTest):
    def test_definitions_go_through_includes_macros_and_inlines(self):
        client = self.project()
        client.type("a part.h", HEADER)
        for name, where, wanted in [
            ("m.pml", '"); co$unt++', [("h", 9)]),
            ("m.pml", "nodes[m.$term]", [("h", 7)]),
            ("m.pml", "$READY", [("h", 4)]),
            ("m.pml", "goto idle$", [("m", 5)]),
            ("m.pml", "server@$idle", [("m", 5)]),
            ("m.pml", "client:$own", [("m", 15)]),
            ("m.pml", "net!ask($m)", [("m", 15)]),
            ("m.pml", "a $part.h", [("h", 1)]),
            ("a part.h", "nodes[k].$term", [("h", 6)]),
            ("a part.h", "node.$term++", [("h", 6)]),
            ("a part.h", "$node.term++", [("h", 11)]),
            ("a part.h", "$i = 0", [("m", 4), ("m", 15)]),
        ]:
            self.assertEqual(self.lines(client.at("definition", name, where)), wanted, where)

    def test_references_hover_and_outline(self):
        client = self.project()
        found = client.at("references", "m.pml", "$count++", context={"includeDeclaration": False})
        self.assertEqual(self.lines(found), [("h", 4), ("m", 8), ("m", 10)])
        self.assertIn(
            "// How many have asked.\nbyte count;",
            client.at("hover", "m.pml", "$count++")["contents"]["value"],
        )
        self.assertIn("jumps", client.at("hover", "m.pml", "$goto")["contents"]["value"])
        outline = client.request("textDocument/documentSymbol", textDocument={"uri": client.uri("m.pml")})
        self.assertEqual(
            {one["name"]: [child["name"] for child in one["children"]] for one in outline},
            {"net": [], "server": ["in", "i", "m", "idle"], "client": ["i", "own", "m"], "answered": []},
        )

    def test_completion_knows_its_place_in_half_typed_text(self):
        client = self.project()

        def offered(typed):
            client.type("m.pml", MODEL.replace("own = READY(0)", typed))
            return {item["label"] for item in client.at("completion", "m.pml", f"(m);\n  {typed}$")}

        self.assertEqual(offered("assert(nodes[i + 1]."), {"term", "up"})
        self.assertEqual(offered("server@"), {"idle"})
        self.assertEqual(offered("run s"), {"server", "client"})
        self.assertEqual(offered("// a comm"), set())
        self.assertEqual(offered("byte fresh"), set())
        plain = offered("if :: READY(o")
        self.assertLessEqual({"own", "count", "N", "bump", "timeout"}, plain)
        self.assertFalse({"idle", "up", "k"} & plain)

    def test_every_rename_keeps_the_model(self):
        """The real front end is the judge. Each name in turn gets a new one, and the states stay the same."""
        client = self.project()
        texts = {"m.pml": MODEL, "a part.h": HEADER}
        client.type("a part.h", HEADER)
        check = ["check", "m.pml", "--safety", "--keep-going", "--no-reduce", "--backend=interpreter"]
        variants: list[list[str]] = [[], ["-DLOSSY"]]
        before = [self.judge(*check, *defines, code=None).counts() for defines in variants]
        renamed = 0
        for name in texts:
            for number in range(len(re.findall(r"[A-Za-z_]\w*", texts[name]))):
                word = list(re.finditer(r"[A-Za-z_]\w*", texts[name]))[number]
                if word[0].startswith("new"):
                    continue
                try:
                    changes = client.at("rename", name, word.start(), newName=f"new{renamed}")["changes"]
                except Refused:
                    continue
                renamed += 1
                for file in texts:
                    texts[file] = edited(texts[file], changes.get(client.uri(file), []))
                    client.type(file, texts[file])
        for name, text in texts.items():
            self.write(name, text)
        self.assertEqual([self.judge(*check, *defines, code=None).counts() for defines in variants], before)
        self.assertEqual(renamed, 24, texts)
        self.assertIn('printf("é😀 count")', texts["m.pml"])

    def test_a_rename_reaches_other_models_of_an_include(self):
        self.write("other.pml", '#include "a part.h"\ninit { count++ }')
        client = self.project()
        changes = client.at("rename", "m.pml", "$count++", newName="total")["changes"]
        self.assertEqual(set(changes), {client.uri(name) for name in ("m.pml", "a part.h", "other.pml")})

    def test_a_rename_that_could_change_the_model_is_refused(self):
        client = self.serve()
        for text, new, why in [
            ("byte $g; init { byte i }", "i", "taken"),
            ("byte $g; init { g++ }", "len", "keyword"),
            ("byte $g; init { g++ }", "two words", "not a name"),
            ("inline f(v) { v = i }\ninit { byte $i, j; f(j) }", "v", "change its meaning"),
            ("#define V(n) x##n\nbyte $x1; init { V(1)++ }", "y", "##"),
            ("byte $g; init { c_code { now.g++; } }", "h", "not known"),
            ("#define UNUSED i++\nproctype p() { byte i }\ninit { byte $i }", "j", "not known"),
        ]:
            client.type("m.pml", text.replace("$", ""))
            with self.subTest(text), self.assertRaisesRegex(Refused, why):
                client.at("rename", "m.pml", text.index("$"), newName=new)


class Verdicts(ServerTest):
    def check(self, client):
        return client.ask("workspace/executeCommand", command="trawl.check", arguments=[client.uri("m.pml")])

    def notes(self, client):
        found = client.diagnostics[client.uri("m.pml")]
        return {(one["range"]["start"]["line"] + 1, one["severity"], one["message"]) for one in found}

    def test_verdicts_and_unreached_code_are_for_the_unsaved_text(self):
        client = self.serve()
        text = "byte x;\ninit { if :: x > 0 ->\n  x = 7\n  :: else fi;\n  atomic { x++;\n    assert(x == 1);\n    x-- } }\nltl low { [] (x < 5) }"
        client.type("m.pml", text)
        self.assertEqual(client.answer(self.check(client))["verdict"], "holds")
        self.assertLessEqual({(3, 4, "never executed: x = 7"), (8, 3, "low: holds")}, self.notes(client))
        self.assertEqual(client.type("m.pml", text.replace("== 1", "== 2")), [])
        self.assertEqual(client.answer(self.check(client))["verdict"], "violated")
        failure = f"assertions: violated: assert(x == 2) fails at {self.folder}/m.pml:6"
        self.assertIn((6, 1, failure), self.notes(client))
        client.type(
            "m.pml", "bit a;\nactive proctype p() { a }\nactive proctype q() { end: a }\ninit {\n  a }"
        )
        client.answer(self.check(client))
        self.assertEqual({line for line, severity, _ in self.notes(client) if severity == 1}, {2, 5})

    def test_no_verdict_is_given_for_files_that_the_server_cannot_follow(self):
        self.write("part.h", "init { skip }")
        client = self.serve()
        self.assertEqual(client.type("m.pml", '#define PART "part.h"\n#include PART'), [])
        with self.assertRaisesRegex(Refused, "cannot tell"):
            client.answer(self.check(client))

    def test_a_check_ends_when_the_text_changes(self):
        client = self.serve()
        client.type("m.pml", "int a, b;\nactive proctype p() { do :: a++ :: b++ od }")
        running = self.check(client)
        self.assertEqual(len(client.at("definition", "m.pml", "$a++")), 1)
        client.notify(
            "textDocument/didChange",
            textDocument={"uri": client.uri("m.pml")},
            contentChanges=[{"text": "init { skip }"}],
        )
        with self.assertRaisesRegex(Refused, "has changed"):
            client.answer(running)

    def test_embedded_c_never_runs(self):
        client = self.serve()
        mark = self.folder / "ran"
        text = f'c_code {{ __attribute__((constructor)) static void f(void) {{ fopen("{mark}", "w"); }} }}\ninit {{ skip }}'
        self.assertEqual(client.type("m.pml", text), [])
        with self.assertRaisesRegex(Refused, "embedded C"):
            client.answer(self.check(client))
        self.assertFalse(mark.exists())
        self.trawl("check", self.write("m.pml", text), "--allow-c")
        self.assertTrue(mark.exists())


class Robustness(ServerTest):
    def test_wrong_messages_get_errors_and_the_server_goes_on(self):
        client = self.serve()
        for body, code in [(b"{", -32700), (b"[" * 100000, -32700), (b"7", -32600)]:
            client.send(body)
            with self.assertRaises(Refused) as caught:
                client.answer(None)
            self.assertEqual(caught.exception.code, code)
        for method, code in [("no/method", -32601), ("textDocument/hover", -32602)]:
            with self.assertRaises(Refused) as caught:
                client.request(method, textDocument=3)
            self.assertEqual(caught.exception.code, code)
        self.assertIsNone(client.request("shutdown"))
        client.notify("exit")
        self.finish(self.server, 0)
        self.assertIn("Content-Length", self.trawl("lsp", typed="hello\r\n\r\n", code=2).err)

    def test_broken_and_half_typed_text(self):
        """Every request is answered, and every range lies in the text."""
        self.write("a part.h", HEADER)
        whole = re.sub(r"(?m)^#.*\n", "", HEADER + MODEL).replace("[N]", "[2]")
        pieces = re.findall(r"\w+|\S", whole) + [
            "/*",
            '"',
            "'",
            "\n",
            "c_code",
            "\0",
            "😀",
            "\n#define ",
            "##",
        ]
        chance = random.Random(1)
        client = self.serve()
        for turn in range(300):
            text = MODEL if turn % 10 == 0 else whole
            for _ in range(chance.randint(1, 4)):
                at = chance.randrange(len(text) + 1)
                typed = " ".join(chance.choices(pieces, k=chance.randint(0, 3)))
                text = text[:at] + typed + text[at + chance.choice([0, 1, 10, 100, len(text)]) :]
            with self.subTest(text):
                for found in client.type("m.pml", text):
                    self.assertLessEqual(offset_of(text, found["range"]["end"]), len(text))
                for one in (
                    client.request("textDocument/documentSymbol", textDocument={"uri": client.uri("m.pml")})
                    or []
                ):
                    self.assertEqual(covered(text, one["selectionRange"]), one["name"])
                at = chance.randrange(len(text) + 1)
                for method in ("definition", "hover", "completion", "references"):
                    client.at(method, "m.pml", at)
                try:
                    edits = client.at("rename", "m.pml", at, newName="fresh")["changes"][client.uri("m.pml")]
                except Refused as refusal:
                    self.assertRegex(
                        str(refusal), "no declared name|cannot be renamed|not known|followed|its meaning"
                    )
                else:
                    self.assertEqual(len({covered(text, edit["range"]) for edit in edits}), 1)


class Editors(ServerTest):
    def test_neovim_with_the_settings_of_the_manual(self):
        require_programs("nvim")
        manual = (ROOT / "docs" / "editor.md").read_text(encoding="utf-8")
        self.write(
            "init.lua",
            re.findall(r"```lua\n(.*?)```", manual, re.DOTALL)[0].replace('{ "trawl",', f'{{ "{PROGRAM}",'),
        )
        self.write("a part.h", HEADER)
        self.write("m.pml", MODEL)
        script = ROOT / "tests" / "commands" / "fixtures" / "neovim.lua"
        homes = {
            f"XDG_{kind}_HOME": str(self.folder / "home") for kind in ("CACHE", "CONFIG", "DATA", "STATE")
        }
        run = subprocess.run(
            ["nvim", "--headless", "-n", "-i", "NONE", "-u", "init.lua", "m.pml", "-S", str(script)],
            cwd=self.folder,
            env=environment(self.cache, **homes),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=240,
        )
        self.assertEqual(run.returncode, 0, run.stderr)
        seen = self.read_json("seen.json")
        self.assertEqual(seen["mistake"], "cuont")
        self.assertEqual(seen["renamed"], '  printf("é😀 count"); total++;')
        self.assertEqual(seen["definition"], "byte total;")
        self.assertIn("deadlock: violated", " ".join(seen["verdicts"]))

    def test_the_grammar_colours_every_keyword(self):
        client = self.serve()
        client.type("m.pml", "init {  }")
        words = [item["label"] for item in client.at("completion", "m.pml", "{ $ }") if item["kind"] == 14]
        grammar = (ROOT / "editors" / "vscode" / "promela.tmLanguage.json").read_text(encoding="utf-8")
        patterns = [
            re.compile(json.loads(text))
            for text in re.findall(r'"(?:match|begin)": ("(?:\\.|[^"\\])*")', grammar)
        ]
        self.assertGreater(len(words), 60)
        self.assertEqual(
            [word for word in words if not any(pattern.fullmatch(word) for pattern in patterns)], []
        )


if __name__ == "__main__":
    unittest.main()
