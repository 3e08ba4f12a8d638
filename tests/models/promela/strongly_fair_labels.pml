// A lossy line to each of two peers. Only fairness for each line apart gets a message to both.
// check --property both --fair => violated
// check --property both --fair --strongly-fair delivered => violated
// check --property both --fair --strongly-fair 'delivered(to)' => holds says="needed for 2 combinations"
// check --property both --strongly-fair 'delivered(to)' => violated
// check --property one --fair --strongly-fair delivered => holds
// check --property one --strongly-fair lost => says="the model has no label 'lost'"
// check --property one --strongly-fair 'delivered(nobody)' => says="'nobody' is not declared"
// check --property one --strongly-fair 'delivered + 1' => says="expected LABEL or LABEL(EXPR)"
chan net[2] = [1] of { bit };
bit heard[2];
inline send(to) {
  if
  :: delivered: net[to]!1
  :: true
  fi
}
active proctype sender() { byte peer; do :: send(peer); peer = 1 - peer od }
active [2] proctype receiver() { end: do :: net[_pid - 1]?heard[_pid - 1] od }
ltl both { <> (heard[0] && heard[1]) }
ltl one { <> (heard[0] || heard[1]) }
