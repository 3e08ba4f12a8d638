/* A first draft of the store in lease.pml, with three typing mistakes. */
chan store = [2] of { int };
int newest;
bool stale;

active proctype Store() {
  int lease;
  do
  :: store?lease;
     if
     :: lease < newst -> stale = true
     :: else -> newest = lease lease = 0
     fi;
     assert(!stale
  od
}
