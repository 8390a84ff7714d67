#!/bin/sh
# Routes a random board on one thread and then on all, and prints the speed-up.
set -eu
cd "$(dirname "$0")/../build"

awk 'function near(at) { at += int(rand() * 241) - 120; return at < 0 ? 0 : at > 999 ? 999 : at }
  BEGIN {
    srand(418); print 1000, 1000; print 600
    for (i = 0; i < 600; i++) { x = int(rand() * 1000); y = int(rand() * 1000); print x, y, near(x), near(y) }
  }' > board.txt
./c0n ../bench/wire_route.c0n -o wire_route

route() {
  echo "Routing 600 wires on $1 thread(s)"
  ./wire_route -f board.txt -n "$1" -g board.png 2> route.log || { cat route.log >&2; exit 1; }
  seconds=$(awk '{ print $NF }' route.log)
  echo "Time: $seconds s"
}
route 1
alone=$seconds
route "$(nproc)"
LC_ALL=C awk "BEGIN { printf \"Speed-up: %.2f. The routes are drawn in build/board.png.\n\", $alone / $seconds }"
