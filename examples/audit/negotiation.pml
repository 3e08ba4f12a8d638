/* A purchaser and a supplier agree on a price. After Anderson, Hansen and Lowry, "Dependability Auditing with
   Model Checking" (2005). As it stands, the supplier may stay silent, and then both wait. The variants:

   -DHALF_REPAIRED  only the purchaser's wait has a timeout
   -DREPAIRED       both have one. With it, one of these brings in a new fault:
       -DANY_PRICE  -DENDLESS  -DLATE_ACCEPT
   -DRELIABLE       the supplier is never silent */

#define LIMIT 20

mtype = { Request, Offer, Counter, Accept, Reject, Abort };

chan to_supplier = [1] of { mtype, byte };
chan to_purchaser = [1] of { mtype, byte };

active proctype purchaser() {
  byte price;
  to_supplier!Request, 0;
  do
  :: to_purchaser?Offer, price ->
     if
#ifdef ANY_PRICE
     :: to_supplier!Accept, price; break
#else
     :: price <= LIMIT -> to_supplier!Accept, price; break
#endif
     :: to_supplier!Reject, price
     :: price > 10 -> to_supplier!Counter, price - 10
     fi
  :: to_purchaser?Accept, price -> break
  :: to_purchaser?Abort, _ -> goto over
#if defined(LATE_ACCEPT)
  :: timeout -> to_supplier!Accept, price; goto over
#elif defined(REPAIRED) || defined(HALF_REPAIRED)
  :: timeout -> goto over
#endif
  od;
  assert(price <= LIMIT);
over:
  skip
}

active proctype supplier() {
  byte price, rounds;
  to_supplier?Request, _;
  do
  :: to_purchaser!Abort, 0; break
  :: rounds < 3 ->
#ifndef ENDLESS
     rounds++;
#endif
     if :: price = 10 :: price = 20 :: price = 30 fi;
     if
     :: to_purchaser!Offer, price
#ifndef RELIABLE
     :: skip
#endif
     fi;
     if
     :: to_supplier?Accept, _ -> break
     :: to_supplier?Reject, _
     :: to_supplier?Counter, price ->
        if
        :: to_purchaser!Accept, price; break
        :: skip
        fi
#ifdef REPAIRED
     :: timeout -> break
#endif
     fi
  od
}
