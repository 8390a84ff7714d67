#!/bin/bash
# compare.sh [BOARD...]
#
# Times the wire router beside OpenMP, the parallel constructs, and whole programs beside LLVM. The rivals are built
# here, so they need `xcode-select --install` and, for OpenMP, `brew install libomp`; a missing one shows as a dash.
# A figure is the best of $REPEATS runs. $RUNNER, if set, is a command that runs each of c0n's programs.
kit=$(cd "$(dirname "$0")" && pwd)
read -ra threads <<<"${THREADS:-1 2 4 8}"
read -ra runner <<<"${RUNNER:-}"
repeats=${REPEATS:-3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ $# -gt 0 ] || set -- "$kit"/boards/*.txt

# Without the developer tools, `clang` only opens a dialogue.
build() {
  xcode-select -p >/dev/null 2>&1 && "$@" 2>>"$kit/build-errors.txt"
}

wall_seconds() {
  local TIMEFORMAT=%3R
  { time "$@" >"$scratch/output" 2>/dev/null; } 2>&1
}

routing_seconds() {
  "$@" 2>&1 >"$scratch/output" | awk '/^Computation time/ { print $NF }'
}

best() {
  for ((run = 0; run < repeats; run++)); do "$@"; done | sort -n | head -1
}

# row LABEL TIMER RIVAL PROGRAM ARGUMENTS...
row() {
  local label=$1 timer=$2 rival=$3 program=$4 ours theirs
  shift 4
  ours=$(best "$timer" "${runner[@]}" "$program" "$@")
  if [ ! -x "$rival" ]; then
    printf '%-44s %9s %9s %7s\n' "$label" "$ours" - -
    return
  fi
  mv "$scratch/output" "$scratch/ours"
  theirs=$(best "$timer" "$rival" "$@")
  printf '%-44s %9s %9s %7s' "$label" "$ours" "$theirs" "$(awk "BEGIN { printf \"%.2f\", $ours / $theirs }")"
  cmp -s "$scratch/ours" "$scratch/output" && echo || echo '  THE OUTPUTS DIFFER'
}

heading() {
  printf '\n%-44s %9s %9s %7s\n' "$1" "c0n s" "$2 s" ratio
}

libomp=$(brew --prefix libomp 2>/dev/null)
build clang++ -std=c++17 -O3 -Xpreprocessor -fopenmp -I"$libomp/include" "$kit/route_omp.cpp" -L"$libomp/lib" -lomp \
  -o "$scratch/route_omp"
heading "wire router" OpenMP
for board in "$@"; do
  for mode in "-m W" "-m A -b 64"; do
    read -ra flags <<<"$mode"
    for count in "${threads[@]}"; do
      row "$(basename "$board" .txt) $mode -n $count" routing_seconds "$scratch/route_omp" "$kit/wire_route" \
        -f "$board" "${flags[@]}" -n "$count"
    done
  done
done

printf '\n%-18s' "constructs, ms"
printf ' %7s thr' "${threads[@]}"
echo
for count in "${threads[@]}"; do "${runner[@]}" "$kit/peers" "$count" 0.3; done | awk '
  !($1 in cells) { names[++count] = $1; checksum[$1] = $4 }
  { cells[$1] = cells[$1] sprintf(" %11.2f", $3 / 1e6) ($4 == checksum[$1] ? "" : " WRONG") }
  END { for (row = 1; row <= count; row++) printf "%-18s%s\n", names[row], cells[names[row]] }'

heading program LLVM
for text in "$kit"/programs/*.ll; do
  name=$(basename "$text" .ll)
  build clang -O3 -w "$text" "$kit/c0n-runtime.o" -o "$scratch/$name"
  row "$name" wall_seconds "$scratch/$name" "${text%.ll}"
done
