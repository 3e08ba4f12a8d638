/* Its only cycle has 100,000 steps, and so has the lasso that violates the formula. */
int angle;

active proctype Wheel() {
  do
  :: angle = (angle + 1) % 100000
  od
}

ltl rests { <> [] (angle != 0) }
