// check -DLIMIT=50000 => holds
// check -DLIMIT=70000 => errors=violated says="a d_step loops for ever"
int i;

active proctype p() {
  d_step { do :: i != LIMIT -> i = (i + 1) % 60000 :: else -> break od };
  assert(i == LIMIT)
}
