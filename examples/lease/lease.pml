/* A lock service that grants leases, and a store that only the lease's holder should write to.
 *
 * A client may stall for any time, so the service takes a lease back when it has expired.
 *   -DFENCE     each lease has a number, and the store refuses one that is older than a number it has seen
 *   -DLEASES=k  the service grants only k leases
 */
#ifndef N
#define N 2
#endif
#define NOBODY 255

#ifdef LEASES
#define MAY_GRANT (issued < LEASES)
#else
#define MAY_GRANT true
#endif

#ifdef FENCE
#define IS_CURRENT(lease) (lease >= newest)
#else
#define IS_CURRENT(lease) true
#endif

mtype = { Acquire, Release };
chan service = [0] of { mtype, byte };  /* a request, and its client */
chan granted[N] = [1] of { int };
chan store = [N] of { int };            /* writes on their way, each with its lease */

byte holder = NOBODY;
int issued;   /* the number of the latest lease */
int newest;   /* the lease of the latest write */
bool stale;   /* a write has replaced a newer one */

active [N] proctype Client() {
  int lease;
end:
  do
  :: service!Acquire, _pid;
end_waiting:
     granted[_pid]?lease;
writing:
     atomic { store!lease; lease = 0 }
     service!Release, _pid
  od
}

active proctype Service() {
  byte client;
  bool waits[N];
end:
  do
  :: atomic { service?Acquire, client; waits[client] = true; client = 0 }
  :: atomic { service?Release, client; holder = (holder == client -> NOBODY : holder); client = 0 }
  :: expire: atomic { holder != NOBODY -> holder = NOBODY }
  :: grant: atomic {
       holder == NOBODY && MAY_GRANT && (exists c in 0..N-1: waits[c]) ->
       do
       :: waits[client] -> break
       :: exists c in 0..N-1: c > client && waits[c] -> client++
       od;
       waits[client] = false; holder = client; issued++; granted[client]!issued; client = 0
     }
  od
}

active proctype Store() {
  int lease;
end:
  do
  :: write: atomic {
       store?lease;
       if
       :: IS_CURRENT(lease) -> stale = stale || lease < newest; newest = lease
       :: else
       fi;
       lease = 0
     }
  od
}

ltl in_order { [] !stale }
