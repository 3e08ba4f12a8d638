// The proof needs fairness for every value, and there are marks for 31.
// check --backend interpreter -DN=20 --strongly-fair 'pick(v)' => holds
// check --backend interpreter -DN=40 --strongly-fair 'pick(v)' => unknown says="more than 31 combinations"
byte x;
active proctype p() { byte v; do :: atomic { select (v : 1 .. N); pick: x = v } od }
ltl reaches { <> (x == N) }
