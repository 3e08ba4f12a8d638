// The alternating bit protocol over links that lose messages: every item arrives once, and in order.
// Try: trawl simulate examples/alternating_bit.pml --show messages

#ifndef ITEMS
#define ITEMS 3
#endif

mtype = { data, ack };
chan forward = [1] of { mtype, bit, byte };
chan backward = [1] of { mtype, bit };

active proctype sender() {
  byte item;
  bit turn, seen;
  do
  :: item == ITEMS -> break
  :: else ->
     if
     :: forward!data, turn, item
     :: skip  // lost
     fi;
     if
     :: backward?ack, seen ->
        if
        :: seen == turn -> item++; turn = 1 - turn
        :: else
        fi
     :: timeout  // send it again
     fi
  od
}

active proctype receiver() {
  byte item, delivered;
  bit turn, expected;
end:
  do
  :: forward?data, turn, item ->
     if
     :: turn == expected ->
        assert(item == delivered);
        printf("delivered %d\n", item);
        delivered++;
        expected = 1 - expected
     :: else  // a copy of the item before
     fi;
     if
     :: backward!ack, turn
     :: skip  // lost
     fi
  od
}
