// Dropping `noise` changes which way through the cycle is listed for an exit; the trace must still replay.
// check => assertions=violated
byte x;

active proctype p() {
  byte noise;
  atomic { skip; do :: noise = (noise + 1) % 4 :: x = (x + 1) % 3 :: break od };
  assert(x != 2)
}
