/* A travel agency for travel.msc, to which agency.msc binds it. The faulty variants:

   -DHASTY    the agent may answer after one airline's bid
   -DSTUCK    a hotel may never answer
   -DTICKS=4  the agent takes this many times 10 s; three are in time
   -DDITHER   it may think for ever, while no time passes */

#ifndef TICKS
#define TICKS 0
#endif

mtype = { Flight, Hotel };

chan request = [0] of { byte, byte, byte };   /* route, seats, city */
chan response = [0] of { byte, byte, byte };
chan ask[4] = [1] of { byte, byte };
chan bids = [4] of { mtype, byte, byte, byte };

/* Two airlines, then two hotels. */
active [4] proctype bidder() {
  byte what, seats;
  ask[_pid]?what, seats;
  if
  :: _pid < 2 -> bids!Flight, what, seats, _pid + 1
  :: _pid >= 2 -> bids!Hotel, what, 0, _pid - 1
#ifdef STUCK
  :: _pid == 3
#endif
  fi
}

active proctype agent() {
  byte route, seats, city, flights, hotels, ticks;
  request?route, seats, city;
  ask[0]!route, seats;
  ask[1]!route, seats;
  ask[2]!city, 0;
  ask[3]!city, 0;
  do
  :: bids?Flight, _, _, _ -> flights++
  :: bids?Hotel, _, _, _ -> hotels++
  :: ticks < TICKS -> printf("tick\n"); ticks++
  :: flights == 2 && hotels == 2 && ticks == TICKS -> break
#ifdef HASTY
  :: flights == 1 && hotels == 2 -> break
#endif
#ifdef DITHER
  :: printf("thinking\n")
#endif
  od;
  response!route, seats, city
}

active proctype customer() {
  request!3, 1, 3;
  response?_, _, _
}
