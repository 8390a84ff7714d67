# Turns the groups of flags in `c0n --help` into the man page's OPTIONS.

function escaped(text) {
  gsub(/-/, "\\-", text)
  return text
}

/^[A-Z].*:$/ { print ".SS " substr($0, 1, length($0) - 1) }

match($0, /^ +(-., )?--[^ ]+ +/) {
  names = substr($0, 1, RLENGTH)
  help = substr($0, RLENGTH + 1)
  gsub(/^ +| +$/, "", names)
  sub(/=/, "=\\fI", names)
  print ".TP\n\\fB" escaped(names) "\\fR\n\\&" escaped(help)
}
