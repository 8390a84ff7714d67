# Completion of c0n for bash. The flags and their choices are asked of c0n itself, so they cannot go out of date.

_c0n() {
  local c0n=$1 word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} choices
  # bash cuts --emit=asm into three words.
  if [[ $word == = ]]; then
    word=
  elif [[ $flag == = ]]; then
    flag=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  case $flag in
    --emit | --target | --cpu | --standard | --runtime | --warning | --print-after | --disable-pass | --diagnostics | -r)
      choices=$("$c0n" "$flag" '?' 2>&1 | sed -n 's/,//g; s/.*the choices are //p')
      mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
      return ;;
    -L | --library-path)
      mapfile -t COMPREPLY < <(compgen -d -- "$word")
      return ;;
    -o | --output | -a | --argument)
      mapfile -t COMPREPLY < <(compgen -f -- "$word")
      return ;;
  esac

  if [[ $word == -* ]]; then
    choices=$("$c0n" --help | sed -En 's/^ +(-., )?(--[a-z-]+=?).*/\2/p')
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
  else
    mapfile -t COMPREPLY < <(compgen -d -- "$word"; compgen -f -- "$word" | grep -E '\.([cho][01]|c0n|o|a|so)$')
  fi
}

complete -o filenames -F _c0n c0n
