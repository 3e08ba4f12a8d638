// `idle` is blocked whenever `busy` has emptied the channel, so a fair run may starve it. Sends that are taken early
// would keep the channel full.
// check --property served --fair => violated
chan c = [2] of { bit };
bit got;
active proctype idle() { c?_; got = 1 }
active proctype busy() { do :: c?_ od }
active proctype source() { do :: c!1 od }
ltl served { <> got }
