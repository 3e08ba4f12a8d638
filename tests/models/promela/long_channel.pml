// A buffer of more than 255 messages, of signed and narrow fields, reached through a variable.
// check --no-reduce => holds
chan c = [300] of { short, bit }, other = [1] of { byte, int };

proctype p(chan via) {
  short i, v; bit low;
  for (i : 1 .. 300) { via!!-i, i }
  assert(full(via));
  via??eval(-7), low; via?v, _;
  assert(low == 1 && v == -300 && len(via) == 298)
}
init { run p(c) }
