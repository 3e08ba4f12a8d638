// A sender that loses control stays in front of the `fi` that ends its atomic. SPIN counts 8 states.
// check --no-reduce => holds states=8
chan c = [0] of { bit };

active proctype s() { atomic { skip; if :: c!1 fi } }
active proctype r() { c?1; skip }
