// A wait for all started processes to end cannot tell when each is removed. A look at the count can.
// check --max-states 20 => holds
// check -DLOOK => assertions=violated says="reads _nr_pr"
byte done;
proctype worker() { done++ }
init {
  pid before;
  before = _nr_pr;
  run worker(); run worker(); run worker();
#ifdef LOOK
  done == 3;
  assert(_nr_pr == before);
#endif
  before == _nr_pr;
  assert(done == 3)
}
