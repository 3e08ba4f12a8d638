// SPIN packs a bit in a message only beside other fields.
// check => holds
chan lone = [1] of { bit };
chan pair = [1] of { bit, bit };
active proctype p() {
  byte three = 3, x, y;
  lone!three; lone?x;
  assert(x == 3);
  pair!three, three; pair?x, y;
  assert(x == 1 && y == 1)
}
