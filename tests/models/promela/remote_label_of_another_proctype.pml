// check => holds
active proctype p() { end_here: false }
active proctype q() { end: false }
active proctype w() { assert(p[0]@end_here && !p[1]@end_here && !p[9]@end_here) }
