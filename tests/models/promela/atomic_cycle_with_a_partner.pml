// Both ways out of the atomic end in the same state, but only by one does `helper` move. That one makes the
// cycle fair. (In a run that stays inside, `busy` stops changing, which satisfies the formula.)
// check --property served --fair => violated
// check --property served --fair --no-reduce => violated
// check --property served --fair -DALONE => holds
chan call = [0] of { bit };
bool stopped, busy;

active proctype caller() {
  bit b;
  do
  :: atomic {
       busy = !busy;
       do :: b = !b :: !b -> break od;
       if
       :: skip
#ifndef ALONE
       :: call!0
#endif
       fi
     }
  od
}
active proctype helper() { do :: stopped = true :: call?_ od }
ltl served { ([] <> busy && [] <> !busy) -> <> stopped }
