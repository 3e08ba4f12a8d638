// The pair's steps are ample sets that form a cycle, so the first search never lets the writer move.
// check --property low => violated
// check --property never_0 => violated
chan c = [1] of { bit };
byte x;
active proctype writer() { x = 1; x = 2 }
active proctype source() { do :: c!1 od }
active proctype sink() { do :: c?_ od }
ltl low { [] (x == 1 -> [] (x < 2)) }
never { do :: true :: x == 2 -> break od; accept: do :: true od }
