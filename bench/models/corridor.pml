// Many levels that are just wide enough to need a round between ranks each: their time is the cost of a round.
int i;
byte lane;

active proctype walk() {
  select (lane : 0 .. 127);
end:
  do
  :: d_step { i < 20000 -> i++ }
  od
}
