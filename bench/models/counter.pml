// A million levels of one state each: the worst shape for a search that works level by level.
int i;

active proctype count() {
end:
  do
  :: d_step { i < 1000000 -> i++ }
  od
}
