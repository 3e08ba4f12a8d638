// The atomic is local, but once a run stays in it nobody else moves. So it must not be put first.
// check --property even => violated
// check --property even --no-reduce => violated
bit odd;

active proctype flipper() { odd = 1; odd = 0 }
active proctype spinner() { bit b; atomic { skip; do :: b = !b :: break od } }
ltl even { <> [] !odd }
