// Beside a claim _nr_pr is one higher, as in SPIN. Assertions and errors are judged without that.
// check => holds says="needs the claim of small to count"
// check --property small => holds assertions=holds
// check --property small -DREAL => assertions=violated says="assert(g == 0) fails"
byte g;

active proctype p() {
  assert(_nr_pr == 1);
#ifdef REAL
  g = 1;
  assert(g == 0)
#endif
}

ltl small { [] (g < 2) }
