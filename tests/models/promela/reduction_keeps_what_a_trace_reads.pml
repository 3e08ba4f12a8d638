// Whether the block allows the receive depends on a variable that the receiver never mentions.
// check --no-reduce => errors=violated
// check => errors=violated
chan c = [1] of { byte };
byte g;

trace { end: do :: c?eval(g) od }

active proctype p() { g = 1 }
active proctype q() { c!0; c?_ }
