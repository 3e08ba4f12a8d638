// Two processes hand control back and forth within one transition.
// check --no-reduce => errors=violated says="loops for ever"
chan ping = [0] of { bit }, pong = [0] of { bit };

active proctype a() { ping!1; atomic { do :: pong?_; ping!1 od } }
active proctype b() { atomic { do :: ping?_; pong!1 od } }
