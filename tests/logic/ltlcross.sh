#!/bin/sh
# Cross-checks the translator and the HOA reader against Spot on random formulas.
# Usage: tests/logic/ltlcross.sh [COUNT [SEED]], with the target ltl2hoa built and Spot's programs in PATH.
# To get Spot: micromamba create -p DIR -c conda-forge spot; then append DIR/bin to PATH.
set -eu
count=${1:-2000}
seed=${2:-1}
ours=${TRAWL_BUILD:-build}/bin/ltl2hoa
SPOT_TMPDIR=$(mktemp -d)
export SPOT_TMPDIR
trap 'rm -rf "$SPOT_TMPDIR"' EXIT
formulas=$SPOT_TMPDIR/formulas

# SPIN's notation has no xor and no M. Simplifying is left to the translators.
randltl -n "$count" --seed "$seed" --tree-size 8..24 --simplify=0 --ltl-priorities xor=0,M=0 a b c d >"$formulas"
# Not `ltl2tgba -B`, which in Spot 2.16 loses words of !(GXX(c | GXGFc) U X(a & c)).
ltlcross -F "$formulas" --timeout 60 --fail-on-timeout --quiet \
  "$ours %s >%O" \
  "ltl2tgba --low --any -S %f | $ours --read /dev/stdin >%O" \
  'ltl2tgba %f >%O'
echo "$(wc -l <"$formulas") formulas and their negations: no difference"
