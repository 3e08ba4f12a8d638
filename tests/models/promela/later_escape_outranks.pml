// Of two options that each open with an unless, SPIN takes only the later one's escape.
// check --no-reduce => holds states=5
// check => holds
byte w;
active proctype p() {
  if
  :: { w = 5 } unless { w == 0; w = 1 }
  :: { w = 6 } unless { w < 1; w = 2 }
  fi;
  assert(w == 2)
}
