# shellcheck shell=bash
# Sourced with the test's folder, which becomes the current one. It holds the
# home, skill and workspace, and is shown as /T in what `opt` prints.

root=$1
mkdir -p "$root"/{home,skill,work}
cd "$root" || exit 1

# program PATH [LINE...]: an executable file, by default a shell script.
program() {
  mkdir -p "$(dirname "$1")"
  if [ $# -eq 1 ]; then set -- "$1" '#!/bin/sh'; fi
  printf '%s\n' "${@:2}" > "$1"
  chmod 755 "$1"
}

# link PATH TARGET
link() {
  mkdir -p "$(dirname "$1")"
  ln -s "$2" "$1"
}

# opt [NAME=VALUE...] 'RULES' [OPTION...]: runs the passes up to
# resolve-programs with only those variables. /T stands for the test's folder.
opt() {
  local variables=(PATH=/usr/bin:/bin)
  while [[ $1 =~ ^[A-Za-z_]+= ]]; do
    variables+=("${1//\/T\//$root/}")
    shift
  done
  local options=("${@:2}")
  echo "policy @p { ${1//\/T\//$root/} }" |
    env -i "${variables[@]}" "$(command -v sj-opt)" --home="${home:-$root/home}" \
      --skill="$root/skill" --workspace="${work:-$root/work}" --expand-variables \
      --canonicalize-paths --resolve-programs "${options[@]//\/T\//$root/}" 2>&1 |
    sed "s|$root|/T|g"
  return "${PIPESTATUS[1]}"
}

# refused ...: the same, where it must fail.
refused() { ! opt "$@"; }
