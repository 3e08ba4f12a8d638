// What C leaves undefined has one meaning in both executors.
// check --no-reduce => holds
int least = 2147483647, minus = -1, wide = 33;
short s; unsigned u : 12; bit b;

active proctype p() {
  least++; minus = minus * 1; wide = wide + 0;
  assert(least < 0 && least / minus == least && least % minus == 0 && -least == least);
  assert(1 << wide == 2 && -8 >> wide == -4 && least - 1 > 0 && least * 2 == 0);
  s = 40000; u = -1; b = 6;
  assert(s == -25536 && u == 4095 && b == 0)
}
