// check => error=6 says="--allow-c"
// check --allow-c => holds
// check --allow-c -DFAULT => assertions=violated says="seen 7"
typedef Pair { byte low; short high[2] };
Pair g;
c_decl { typedef struct { int total; } Sum; int u8; }
c_state "Sum sum" "Global"
c_state "int calls" "Local p" "5"
c_track "&u8" "sizeof(int)"
c_code { static void add(int n) { now.sum.total += n; u8++; } }

active proctype p() {
  byte k;
  if :: k = 2 :: k = 7 fi;
  c_code { add(Pp->k); now.g.high[1] = -Pp->k; Pp->calls++; Printf("seen %d\n", Pp->k); };
  assert(c_expr { now.sum.total == Pp->k && u8 == 1 && Pp->calls == 6 } && g.high[1] == -k);
#ifdef FAULT
  assert(k != 7)
#endif
}
