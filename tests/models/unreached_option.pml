// check => holds unreached=7,8 says="Never executed"
// check --no-reduce => holds unreached=7,8 states=4 transitions=3
byte x;

active proctype p() {
  if
  :: x == 1 ->
     x = 5
  :: else -> x = 2
  fi
}
