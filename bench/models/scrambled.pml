// COUNT states, each with two words that look random. No diagram makes them small.
#ifndef COUNT
#define COUNT 40000001
#endif

int number, first, second;

inline go_to(next) {
  number = (next) % COUNT;
  first = (number ^ (number >> 11)) * 1640531527;
  second = (first ^ (first >> 15)) * 1274126177
}

active proctype walk() {
end:
  do
  :: d_step { go_to(2 * number) }
  :: d_step { go_to(2 * number + 1) }
  od
}
