#!/bin/bash
# Runs each program under checks/, and compares its output and ending with what they are on Linux.
#
# Only real hardware can show a missing fence, so those that use threads run $ROUNDS times. $RUNNER, if set, is a
# command that runs each program.
cd "$(dirname "$0")" || exit
export RUNNER C0N_THREADS=8
ulimit -c 0

fault_of() {
  bash ./command 2>/dev/null
  local status=$?
  [ $status -le 128 ] || status=SIG$(kill -l $((status - 128)))
  [ "$status" = "$(cat status)" ] || echo "it ended with $status, not $(cat status)"
  [ -f stdout ] || return
  diff stdout got-stdout | head
  grep -av '^qemu: uncaught' got-stderr | diff stderr - | head
}

passed=0 failed=0
for check in checks/*; do
  rounds=1
  ! grep -qE 'parallel|spawn|thread' "$check"/*.c[01]* || rounds=${ROUNDS:-10}
  fault=
  while ((rounds-- > 0)) && [ -z "$fault" ]; do fault=$(cd "$check" && fault_of); done
  if [ -z "$fault" ]; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    printf 'FAIL %s\n%s\n' "$check" "$fault"
  fi
done
echo "self-check: $passed passed, $failed failed"
[ $failed = 0 ]
