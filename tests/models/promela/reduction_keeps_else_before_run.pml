// `else` is open only until the receiver exists, so `run` may not be taken early.
// check => assertions=violated
chan c = [0] of { bit };

proctype r() { end: c?1 }
active proctype s() { if :: c!1 :: else -> assert(false) fi }
init { run r() }
