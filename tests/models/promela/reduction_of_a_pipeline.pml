// Each stage is alone at its ends of two channels, which shows only in the state. Unreduced there are 5,122 states.
// check => holds states=33
chan link[5] = [3] of { byte };

proctype stage(chan from, to) { byte v, n; do :: n < 3 -> from?v; to!v + 1; n++ :: else -> break od }
init {
  byte i;
  atomic { for (i : 0 .. 3) { run stage(link[i], link[i + 1]) } };
  link[0]!1; link[0]!2; link[0]!3
}
