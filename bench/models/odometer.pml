// Five counters that each go from 0 to TOP, in any order: (TOP + 1)^5 states, so that the count can be checked.
#ifndef TOP
#define TOP 63
#endif

byte digit[5];
#define done (digit[0] == TOP)

active [5] proctype wheel() {
end:
  do
  :: d_step { digit[_pid] < TOP -> digit[_pid]++ }
  od
}
