// Which labels count while a run stays inside an atomic: an `accept` on its cycle, and those at which other
// processes wait. The label in front of the atomic has been left behind.
// check --acceptance -DON_CYCLE=accept => violated
// check --acceptance -DON_CYCLE=accept --fair --no-reduce => violated
// check --acceptance -DIN_FRONT=accept => holds
// check --acceptance -DON_THE_WAY=accept => holds
// check --non-progress -DIN_FRONT=progress => violated
// check --non-progress -DIN_FRONT=progress --no-reduce => violated
// check --non-progress -DWAITING=progress => holds
bit b;

active proctype spinner() {
IN_FRONT:
  atomic { b = 0; ON_THE_WAY: b = 1; do :: b = !b; ON_CYCLE: b = !b :: break od }
}
active proctype waiter() { WAITING: false }
