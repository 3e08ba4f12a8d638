// Both faults lie on one merged step. The assertion's trace ends inside it, and the deadlock's after it.
// check --keep-going => assertions=violated deadlock=violated steps=1
// check --ignore assertion => deadlock=violated steps=3
byte g;

active proctype p() { byte x; assert(g == 1); x = 1; x++; g == x }
