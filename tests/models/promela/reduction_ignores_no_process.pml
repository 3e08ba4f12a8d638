// The spinner is always independent, and must not keep the other from moving.
// check => assertions=violated
// check --ltl "[] (g == 0)" --ignore assertion => violated
// check --ltl "<> [] (g == 0)" --ignore assertion => violated
byte g;

active proctype other() { g = 1; assert(g == 0) }
active proctype spinner() { byte x; do :: x < 3 -> x++ :: else -> x = 0 od }
