// The bad index must not swallow the write before it, which the other process can see.
// check --keep-going => assertions=violated errors=violated
byte g;

active proctype p() { byte a[2], i = 1; i++; g = 1; a[i] = 1 }
active proctype q() { assert(g == 0) }
