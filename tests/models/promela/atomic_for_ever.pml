// A run may stay inside an atomic for ever. A property then sees the state before it, again and again.
// check --property finishes => violated says="never leaves the atomic sequence"
// check --property finishes --no-reduce => violated
// check --property finishes --fair => violated
// check --property finishes -DBOUNDED => holds
// check --property other_moves --fair => violated
// check --property other_moves --fair -DBOUNDED => holds
// check --property unseen => holds
// check --property no_pause => holds
// check --property by_claim => violated
// check --property by_claim -DBOUNDED => holds
// check --safety => holds
bool done, inside, moved;

active proctype spinner() {
  byte turns;
  atomic {
    inside = true;
    do
#ifdef BOUNDED
    :: turns < 3 -> turns++
#else
    :: turns = (turns + 1) % 3
#endif
    :: break
    od;
    inside = false
  };
  done = true
}
active proctype other() { moved = true }

ltl finishes { <> done }
ltl other_moves { <> moved }
ltl unseen { [] !inside }
// A run cannot stay for a while and then go on.
ltl no_pause { (<> done) -> X X X X done }
never by_claim { accept: do :: !done od }
