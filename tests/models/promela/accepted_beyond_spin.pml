// SPIN refuses each of these, although its meaning is plain.
// check => holds
byte double, linux;
chan a = [1] of { bit }, b = [1] of { bit };

active proctype p() {
  byte one = 1, same = one;
  goto inside;
inside:
  d_step { double = 1; linux = same };
  byte late[2] = { 4, 5 };
  assert(late[1] == 5 && linux == 1 && a != b)
}
