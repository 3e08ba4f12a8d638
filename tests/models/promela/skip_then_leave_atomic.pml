// The jump out of the atomic is a step of its own, so this skip does not lead back to itself.
// check => holds
active proctype p() {
again:
  atomic { skip; goto again }
}
