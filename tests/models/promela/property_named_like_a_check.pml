// check => error=4 says="built-in"
bit b;
active proctype p() { b = 1 }
ltl deadlock { <> b }
