byte x;

active proctype count() {
  do
  :: x < 200 -> x++
  :: x == 200 -> x = 0
  od
}
