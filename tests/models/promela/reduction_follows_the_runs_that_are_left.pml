// init writes what the others read, so its steps are no ample sets. Yet each pair is independent of those to come.
// check --max-states 2000 => holds
// check --no-reduce --max-states 20000 => unknown
chan c[3] = [3] of { byte };
byte started;
proctype producer(chan out) { byte i; for (i : 1 .. 3) { out!i }; end: started == 9 }
proctype consumer(chan from) { byte i, v; for (i : 1 .. 3) { from?v; assert(v == i) }; end: started == 9 }
init { byte k; for (k : 0 .. 2) { run producer(c[k]); run consumer(c[k]); started++ } }
