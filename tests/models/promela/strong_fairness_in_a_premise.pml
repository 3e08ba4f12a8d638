// The first run that violates the conclusion stops in a state that breaks the assumption, so it does not count.
// check --ltl '([] <> (x == 1) -> [] <> (x == 2)) -> [] (x != 1)' => holds
// check --ltl '([] <> (x == 1) -> [] <> (x == 2)) -> [] (x != 3)' => violated
// check --ltl '([] <> (x == 2) -> [] <> (x == 1)) -> [] (x != 1)' => violated
byte x;
active proctype p() { if :: x = 1 :: x = 3 fi }
