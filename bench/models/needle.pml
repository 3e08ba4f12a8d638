// Eight dials of 64 positions, which turn freely: 64^8, or 2.8e14, states. The assertion fails when four of
// them show a combination, in one state of 16 million, and at least 150 steps from the start.
byte dial[8];

active [8] proctype turn() {
  do
  :: d_step {
       dial[_pid] = (dial[_pid] + 1) % 64;
       assert(!(dial[1] == 41 && dial[3] == 23 && dial[4] == 57 && dial[6] == 29))
     }
  od
}
