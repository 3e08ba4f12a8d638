// The send moves the block to a progress label, which the formula sees.
// check --no-reduce => f=violated
// check => f=violated
chan c = [1] of { byte };
byte g;

trace { end: c!0; progress: c!1 }

active proctype p() { g = 1 }
active proctype q() { c!0 }

ltl f { [] (g == 1 -> !np_) }
