// States longer than a buffer, growing inside an atomic that branches.
// check --no-reduce => holds
int big[40000];

proctype q(byte k) { int own[9000] = k; assert(own[8999] == k && big[k] == 1) }
init { atomic { run q(1); big[1] = 1; if :: run q(2); big[2] = 1 :: run q(3); big[3] = 1 fi } }
