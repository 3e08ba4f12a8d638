// Scratch within one step is left out of the state. A value that a later step reads is not.
// check --no-reduce => holds states=3
// check --no-reduce -DLATER => assertions=violated says="stays in the state"
hidden byte h;
byte x;

active proctype p() {
  if :: d_step { h = 1; x = h - 1 } :: d_step { h = 2; x = h - 2 } fi;
#ifdef LATER
  assert(h == 1)
#endif
}
