// The receive fails, so the sender never gets to the statement that is merged into its send.
// check --keep-going => errors=violated unreached=8,9,10,12
chan c = [0] of { byte };

active proctype sender() {
  byte x = 1;
  c!x;
  x++;
  c!x
}

active proctype receiver() { byte a[2], i = 2; c?a[i] }
