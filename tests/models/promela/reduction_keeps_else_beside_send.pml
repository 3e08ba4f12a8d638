// The receiver's local step decides whether `else` is open, so it may not be taken early.
// check => assertions=violated
chan c = [0] of { bit };
byte go;

active proctype s() { go == 1; if :: c!1 :: else -> assert(false) fi }
active proctype r() { byte x; go = 1; x++; end: c?x }
