// A function may write any variable that C names, so its call races with `x = 1`. The rest is still reduced.
// check --allow-c => assertions=violated
// check --allow-c -DALONE --max-states 12 => holds
// check --allow-c -DALONE --max-states 40 --no-reduce => unknown
byte x, y[3];
c_code { static void twice(void) { now.x *= 2; } }
active proctype p() { c_code { twice(); }; assert(x != 2) }
#ifndef ALONE
active proctype q() { x = 1 }
#endif
active [3] proctype r() { y[_pid % 3] = 1; assert(y[_pid % 3] == 1) }
