// The spinner's local steps must not hide that the worker is able to move.
// check --property done --fair => holds
// check --property done => violated
bit finished;

active proctype worker() { finished = 1 }
active proctype spinner() { byte x; do :: x == 0 -> x = 1; if :: x = 0 :: x = x - 1 fi od }
ltl done { <> finished }
