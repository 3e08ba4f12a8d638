// A cycle inside an atomic gives each exit once. One without a way out is an error.
// check --no-reduce -DEXIT=1 => holds states=7 transitions=6
// check -DEXIT=1 => holds
// check --no-reduce -DEXIT=0 => errors=violated says="loops for ever"
// check -DEXIT=0 => errors=violated
byte x;

active proctype p() {
  atomic { skip; do :: x = (x + 1) % 3 :: x = 0 :: EXIT -> break od }
}
