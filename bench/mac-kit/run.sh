#!/bin/bash
# Checks that c0n's programs work on this Mac, and then times them. All that it prints also goes to results.txt.
cd "$(dirname "$0")" || exit
xattr -dr com.apple.quarantine . 2>/dev/null
set -o pipefail
{
  sysctl -n machdep.cpu.brand_string hw.ncpu kern.osproductversion | paste -sd ' ' -
  ./self-check.sh && ./compare.sh "$@"
} 2>&1 | tee results.txt
