#!/bin/sh
# Finds the packages of dependencies.txt that this machine lacks.
#
#   dependencies.sh check GROUP...     lists them, and fails if there are any
#   dependencies.sh install GROUP...   installs them with apt-get
set -eu

action=$1
shift
missing=
while read -r group package proof; do
  case " $* " in *" $group "*) ;; *) continue ;; esac
  [ -e "/${proof#/}" ] || command -v "$proof" >/dev/null || missing="$missing $package"
done <"$(dirname "$0")/dependencies.txt"
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root="sudo "
if [ "$action" = check ] || ! command -v apt-get >/dev/null; then
  echo "Missing packages ($*). On Debian 12: ${as_root}apt-get install$missing" >&2
  exit 1
fi

echo "Installing the missing packages with ${as_root}apt-get:$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086  # a list of words
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
