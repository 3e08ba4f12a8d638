// The second worker gets pid 2 only if the first is not removed early.
// check => assertions=violated
init { run worker() }
active proctype worker() { assert(_pid < 2) }
