// While `ticker` stands before its assignment, timeout is false and `sleeper` cannot move. So the run in
// which only `ticker` moves is fair, and merging must not skip that state.
// check --property wakes --fair => violated says="merging is off"
// check --property wakes --fair --no-reduce => violated
bool awake;

active proctype ticker() { bit phase; do :: timeout -> phase = !phase od }
active proctype sleeper() { timeout; awake = true }
ltl wakes { <> awake }
