// Dining philosophers. If all take their left fork first, all can wait for ever. With FIX=1 one of them
// starts on the right. Try: trawl sweep examples/philosophers.pml -D N=2..6 -D FIX=0,1
// check => deadlock=violated
// check -DFIX=1 => holds

#ifndef N
#define N 3
#endif
#ifndef FIX
#define FIX 0
#endif

bool taken[N];

inline take(fork) {
  atomic { !taken[fork] -> taken[fork] = true }
}

active [N] proctype philosopher() {
  byte first = (FIX && _pid == 0 -> 1 : _pid);
  byte second = (FIX && _pid == 0 -> 0 : (_pid + 1) % N);
  do
  :: take(first);
     take(second);
     printf("%d eats\n", _pid);
     taken[second] = false;
     taken[first] = false
  od
}
