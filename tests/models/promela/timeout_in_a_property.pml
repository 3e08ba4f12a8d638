// To a property, timeout is true where no process can move without it.
// check --ltl '[] (timeout -> x != 0)' => holds
// check --ltl '[] !timeout' => violated
// check --ltl '<> (timeout && x == 1)' => holds says="reads timeout"
byte x;
active proctype p() {
  x = 1;
  timeout;
  x = 2
}
