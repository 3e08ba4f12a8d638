// Neither search has a claim, so _nr_pr comes down to 1.
// check => non-progress=violated acceptance=violated assertions=holds
bit x;

proctype worker() { progress: skip }

init {
  run worker();
  _nr_pr == 1;
accept:
  do :: x = 1 - x od
}

ltl small { [] (x < 2) }
