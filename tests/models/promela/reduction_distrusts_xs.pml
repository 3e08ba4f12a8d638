// `xs` is wrong here, and the order of the two sends matters.
// check => assertions=violated
chan c = [2] of { byte };

active [2] proctype s() { xs c; c!_pid }
active proctype r() { byte first; c?first; assert(first == 0) }
