# shellcheck shell=bash
# Bash completion for trawl. It reads `--help`, so it knows the commands and options of whichever trawl is typed.

_trawl() {
  local program=$1 word=$2 before=$3 words
  if ((COMP_CWORD == 1)); then
    words=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
  else
    local help
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0
    if [[ $word == -* ]]; then
      words=$(sed -n 's/^  \(-[-a-zA-Z,]*\).*/\1/p' <<<"$help" | tr , ' ')
    else
      words=$(awk -v option="$before" '$1 == option && $2 ~ /^[a-z_|-]+\|[a-z_-]+$/ { print $2 }' <<<"$help" | tr '|' ' ')
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _trawl trawl
