// Finished callees pile up only in the full model, unless something can tell when they go.
// check --max-states 30 => holds
// check --no-reduce => errors=violated says="(254 have finished, and wait to be removed)"
// check -DPID => assertions=violated says="reduction_removes_callees_promptly.pml:9 reads _pid"
proctype callee(chan back) {
  chan unused = [1] of { bit };
  back!0;
#ifdef PID
  assert(_pid < 3)
#endif
}
init { chan back = [1] of { bit }; do :: run callee(back); back?0 :: break od }
