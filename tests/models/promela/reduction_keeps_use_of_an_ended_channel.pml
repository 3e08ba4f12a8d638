// The second `run` gives the number of the first worker's channel to a new one. Before it, a use is an error.
// check => errors=violated says="ended with its process"
// check --no-reduce => errors=violated
// check -DASK => errors=violated says="ended with its process"
chan desk = [1] of { chan };

active proctype clerk() {
  chan back;
end:
  do
#ifdef ASK
  :: desk?back -> assert(len(back) == 0)
#else
  :: desk?back -> back!7
#endif
  od
}
proctype worker(bool idles) {
  chan tray = [2] of { byte };
  if :: idles -> end: false :: else -> desk!tray fi
}
init { run worker(false); _nr_pr == 2; run worker(true) }
