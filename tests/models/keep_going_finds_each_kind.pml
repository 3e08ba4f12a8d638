// The first violation ends the search and leaves the others open, unless it is told to go on.
// check --no-reduce => assertions=violated deadlock=unknown errors=unknown steps=2
// check --keep-going => assertions=violated deadlock=violated errors=violated
// check --ignore assertion --ignore deadlock => errors=violated says="keep_going_finds_each_kind.pml:12"
byte x, a[2];

active proctype p() {
  x = 1;
  assert(x == 0);
  x = 2;
  if
  :: a[x] = 1
  :: x = 3; x == 0
  fi
}
