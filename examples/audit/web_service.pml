/* A registry lends two private lines to the agents that serve three customers. After Anderson, Hansen and Lowry,
   "Dependability Auditing with Model Checking" (2005). The faulty variants:

   -DSWAPPED     the registry sends Done where it should receive it
   -DNO_REFUSAL  it takes requests only while it has a line, so it never answers Busy
   -DSTUCK       it takes a request, and then waits for a line */

mtype = { Request, Hold, Grant, Deny, Busy, Done };

chan desk = [0] of { mtype, chan };
chan replies[3] = [0] of { mtype, chan };
chan lines[2] = [0] of { mtype };
chan pool = [2] of { chan };
byte finished;

active [3] proctype customer() {
  chan line;
  desk!Request, replies[_pid];
  do
  :: replies[_pid]?Hold, _
  :: replies[_pid]?Deny, _ -> break
  :: replies[_pid]?Busy, _ ->
     printf("all lines are busy\n");
     break
  :: replies[_pid]?Grant, line -> line!Done; break
  od;
  finished++
}

proctype agent(chan line; chan client) {
  if
  :: client!Hold, line
  :: skip
  fi;
  if
  :: client!Deny, line
  :: client!Grant, line; line?Done
  fi;
  desk!Done, line
}

active proctype registry() {
  chan client, line;
  pool!lines[0];
  pool!lines[1];
end:
  do
#if defined(NO_REFUSAL)
  :: nempty(pool) ->
end_ready:
     if
     :: desk?Request, client -> pool?line; run agent(line, client)
     :: desk?Done, line -> pool!line
     fi
#elif defined(STUCK)
  :: desk?Request, client -> pool?line; run agent(line, client)
#else
  :: desk?Request, client ->
     if
     :: pool?line -> run agent(line, client)
     :: empty(pool) -> client!Busy, desk
     fi
#endif
#ifdef SWAPPED
  :: desk!Done, line ->
#else
  :: desk?Done, line ->
#endif
     pool!line
  od
}

ltl all_finish { <> (finished == 3) }
ltl pool_refills { <> [] (len(pool) == 2) }
