// More successors than a buffer holds, from one step that loops but has no cycle.
// check --no-reduce => holds states=40001 transitions=40000
byte a, b;

active proctype p() { atomic { select (a : 0 .. 199); select (b : 0 .. 99) } }
