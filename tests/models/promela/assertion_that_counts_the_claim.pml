// As in SPIN, the assertion fails only while there is a claim.
// check --safety => holds
// check => assertions=violated
byte g;

active proctype p() { assert(_nr_pr == 1) }

ltl small { [] (g < 2) }
