"""Random Promela programs whose workers are alike, or alike but for one planted statement."""

from __future__ import annotations

import random
from dataclasses import dataclass

# In these, ME is the worker's index, from 0, and OWN its channel. Each statement leaves the state space finite.
DECLARATIONS = {
    "owner": "WIDE owner = NOBODY;",
    "flag": "bool flag[N];",
    "next": "byte next[N] = NOBODY;",
    "knows": "typedef Row { bool of_[N] }; Row knows[N];",
    "cell": "typedef Cell { bit busy; WIDE to = NOBODY }; Cell cell[N];",
    "line": "chan line = [2] of { bit, byte };",
    "meet": "chan meet = [0] of { byte };",
    "box": "chan box[N] = [1] of { byte };",
    "asks": "chan asks = [1] of { chan };",
    "count": "byte count;",
}

STATEMENTS = [
    "atomic { owner == NOBODY -> owner = ME }",
    "owner = ME",
    "owner == ME -> owner = NOBODY",
    "assert(owner == ME || owner == NOBODY)",
    "peer = owner",
    "owner = peer",
    "owner < N -> count = 1",
    "flag[ME] = !flag[ME]",
    "flag[ME] = true; assert(count < 2)",
    "peer != NOBODY -> flag[peer] = false",
    "owner != NOBODY && flag[owner] -> count = 0",
    "flag[owner] = true",
    "ALL(flag[@]) -> count = 2",
    "assert(ANY(!flag[@]))",
    "SUM(flag[@]) == 1 -> owner = ME",
    "ALL((ME == @ || !flag[@])) -> flag[ME] = true",
    "d_step { count = 0; for (k : 0 .. N - 1) { if :: flag[k] -> count++ :: else fi } }; assert(count < N)",
    "atomic { for (k : 0 .. N - 1) { flag[k] = (k == ME) } }",
    "d_step { k = 0; do :: k < N -> assert(next[k] != ME || flag[k]); k++ :: k >= N -> break od }",
    "d_step { count = 1; for (k in flag) { count = count && flag[k] } }",
    "d_step { for (k in flag) { if :: flag[k] -> assert(next[k] == NOBODY) :: else -> count = 1 / count fi } }",
    "atomic { select (peer : 0 .. N - 1) }; next[ME] = peer",
    "select (peer : 0 .. LAST); peer != ME -> owner = peer",
    "next[ME] = owner",
    "next[ME] != NOBODY -> next[ME] = next[next[ME]]",
    "owner = (next[ME] == NOBODY -> ME : next[ME])",
    "peer != NOBODY -> knows[ME].of_[peer] = true",
    "owner != NOBODY -> knows[owner].of_[ME] = !knows[ME].of_[owner]",
    "d_step { for (k : 0 .. N - 1) { for (j : 0 .. N - 1) { assert(k == j || !knows[k].of_[j] || !knows[j].of_[k]) } } }",
    "d_step { for (k : 0 .. N - 1) { knows[ME].of_[k] = flag[k] } }",
    "atomic { cell[ME].busy = 1; cell[ME].to = owner }",
    "cell[ME].to != NOBODY -> cell[cell[ME].to].busy = 0",
    "seen[ME] = 1; owner != NOBODY -> seen[owner] = 1; assert(ANY(!seen[@]))",
    "line!1, ME",
    "line?_, peer",
    "line??1, eval(ME) -> count = 1",
    "line?[1, eval(ME)] -> line?1, owner",
    "meet!ME",
    "meet?peer; owner = peer",
    "peer != NOBODY -> box[peer]!ME",
    "box[ME]?peer",
    "d_step { ALL(empty(box[@])) -> for (k : 0 .. N - 1) { if :: k != ME -> box[k]!ME :: else fi } }",
    "asks!OWN; OWN?peer",
    "asks?reply; reply!ME",
    "timeout -> owner = NOBODY",
    "count < 2 -> count++; assert(count < 3)",
    "{ flag[ME] = true; flag[ME] = false } unless { owner != NOBODY && owner != ME }",
]

ASYMMETRIES = [
    "owner = 0",
    "ME == LAST -> count = 2",
    "assert(ME != 1 || !flag[0])",
    "flag[LAST] -> owner = ME",
    "flag[0] && flag[1] -> count = 1",
    "owner -> flag[ME] = true",
    "!peer -> count = 1",
    "owner = 256",
    "owner != NOBODY && owner < ME -> assert(flag[ME])",
    "ME < 1 -> flag[ME] = true",
    "2 <= ME -> flag[ME] = true",
    "flag[(ME + 1) % N] = true",
    "owner == ME -> owner++",
    "owner = N - 1 - ME",
    "count = ME; assert(count != 1 || flag[ME])",
    "parity = ME; flag[ME] = parity",
    "next[ME] = flag[ME]",
    "line!!1, ME",
    "line?1, 0",
    "line!1, len(line)",
    "box[0]!ME",
    "asks!box[1]",
    "owner != NOBODY -> flag[owner + 1] = true",
    "few[ME] = 1; assert(few[ME])",
    "select (peer : 0 .. N - 1); owner = peer",
    "atomic { select (peer : 1 .. N - 1) }; owner = peer",
    "d_step { select (peer : 0 .. LAST) }; owner = peer",
    "if :: peer = 0 :: flag[ME] -> peer = 1 fi; owner = peer",
    "for (k : 0 .. N - 1) { flag[k] = true }",
    "d_step { for (k : 1 .. N - 1) { flag[k] = true } }",
    "d_step { for (k : 0 .. N - 1) { if :: flag[k] -> owner = k :: else fi } }",
    "d_step { for (k : 0 .. N - 1) { if :: flag[k] -> owner = k; break :: else fi } }",
    "d_step { count = 0; for (k : 0 .. N - 1) { flag[k] = (count == 0); count++ } }",
    "d_step { for (k : 0 .. N - 1) { flag[k] = !flag[ME] } }",
    "d_step { for (k : 0 .. N - 1) { count = flag[k] } }; assert(count == 0)",
    "d_step { for (k : 0 .. N - 1) { for (j : 0 .. N - 1) { knows[k].of_[j] = !knows[j].of_[k] } } }",
    "d_step { j = 0; for (k : 0 .. N - 1) { flag[k] = j; j = 1 } }",
    "atomic { for (k : 0 .. N - 1) { line!1, k } }",
    "atomic { for (k : 0 .. N - 1) { box[k]!ME } }",
    "atomic { for (k : 0 .. N - 1) { flag[k] -> count = 1 } }",
    "ANY((flag[@] && flag[next[@]])) -> count = 1",
    "_nr_pr == N -> count = 2",
    "worker@again -> count = 1",
    "_last == ME -> count = 1",
]

FORMULAS = [
    "[] <> (owner == NOBODY)",
    "<> [] (owner != NOBODY)",
    "[] (ANY(flag[@]) -> <> (count == 1))",
    "[] !(ALL(flag[@]))",
    "[] (flag[0] -> <> !flag[0])",
    "[] (owner == NOBODY -> X (count < 2))",
    "<> (count == 1)",
]
CLAIM = "never { do :: true :: owner != NOBODY -> break od; accept: do :: ANY(flag[@]) || count == 0 od }"


@dataclass
class Program:
    text: str
    workers: int
    planted: bool


def spell_out(text: str, workers: int) -> str:
    """Writes ALL(...), ANY(...) and SUM(...) as a chain with one operand for each index."""
    for name, operator in (("ALL(", " && "), ("ANY(", " || "), ("SUM(", " + ")):
        while (start := text.find(name)) >= 0:
            end = start + len(name)
            while text.count("(", start, end) > text.count(")", start, end):
                end += 1
            body = text[start + len(name) : end - 1]
            chain = operator.join(body.replace("@", str(index)) for index in range(workers))
            text = f"{text[:start]}({chain}){text[end:]}"
    return text


def starter(chance: random.Random, workers: int, own: str) -> tuple[str, str, str, str]:
    """What comes before the workers, their heading, their index, and what comes after them."""
    style = chance.randrange(5)
    watcher = "active proctype watcher() { end: do :: count == 1 -> count = 0 od }"
    if style == 0:
        return "", "active [N] proctype worker()", "_pid", chance.choice(["", watcher])
    if style == 1:
        return watcher, "active [N] proctype worker()", "(_pid - 1)", ""
    tail = chance.choice(["", "", "; _nr_pr == 1; assert(count != 1)"])
    if style == 2:
        runs = "; ".join(["run worker()"] * workers)
        return "", "proctype worker()", "(_pid - 1)", f"init {{ atomic {{ {runs} }}{tail} }}"
    loop = f"for (i : 0 .. N - 1) {{ run worker(i{', home[i]' if own == 'given' else ''}) }}"
    heading = f"proctype worker(byte id{'; chan given' if own == 'given' else ''})"
    return "", heading, "id", f"init {{ byte i; {f'atomic {{ {loop} }}' if style == 3 else loop}{tail} }}"


def symmetric_program(seed: int) -> Program:
    """Odd seeds have an asymmetry planted."""
    chance = random.Random(seed)
    workers = chance.choice([2, 3, 3])
    statements = chance.sample(STATEMENTS, chance.randint(2, 4))
    if seed % 2 == 1:
        statements[chance.randrange(len(statements))] = chance.choice(ASYMMETRIES)
    own = chance.choice(["mine", "given", "box[ME]"])
    before, heading, index, after = starter(chance, workers, own)
    if own == "given" and "given" not in heading:
        own = "mine"

    options = "".join(f"\n  :: {statement}" for statement in statements)
    shape = chance.randrange(4)
    if shape == 0:
        body = f"end: again: do{options}\n  od"
    elif shape == 1:
        body = f"again: do{options}\n  :: break\n  od"
    elif shape == 2:
        body = f"again: if{options}\n  fi;\n  if{options}\n  fi"
    else:
        body = "again: skip;\n  " + ";\n  ".join(statements) + ";\n  end: false"
    channel = "chan mine = [1] of { byte }; " if own == "mine" and "OWN" in body else ""
    lines = [
        f"#define N {workers}\n#define LAST {workers - 1}\n#define NOBODY 255",
        f"#define WIDE {chance.choice(['byte', 'byte', 'short', 'int'])}\n#define ME {index}\n#define OWN {own}",
        *DECLARATIONS.values(),
        "chan home[N] = [1] of { byte }; bool few[N - 1];",
        before,
        f"{heading} {{\n  {channel}byte peer = NOBODY, k, j; bit parity; bool seen[N]; chan reply;\n  {body}\n}}",
        after,
        CLAIM if chance.random() < 0.15 else f"ltl wanted {{ {chance.choice(FORMULAS)} }}",
    ]
    text = spell_out("\n".join(lines) + "\n", workers)
    if chance.random() < 0.2:
        # An initial state need not be symmetric.
        text = text.replace("owner = NOBODY;", "owner = 1;", 1)
    return Program(text, workers, seed % 2 == 1)
