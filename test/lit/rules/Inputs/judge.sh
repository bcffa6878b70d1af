# shellcheck shell=bash
# Sourced with the test's folder, which becomes the current one. It holds the
# home, skill and workspace, and is shown as /T in what `judge` prints.

root=$1
mkdir -p "$root"/{home,skill,work}
cd "$root" || exit 1
touch skill/SKILL.md

# judge 'MANIFEST' [OPTION...]: prints sjc's report, and then its exit status.
judge() {
  local status=0
  echo "${1//\/T\//$root/}" > skill/skilljail.yaml
  sjc skill --home home --workspace "${work:-work}" -o out "${@:2}" > report 2>&1 || status=$?
  sed "s|$root|/T|g" report
  echo "exit $status"
}

# fires RULE allow|ask|deny 'MESSAGE' 'MANIFEST' [OPTION...]: the rule has such a
# finding, and the exit status agrees with it.
fires() {
  judge "${@:4}" --format json | tee /dev/stderr > verdict
  grep -qF "\"rule\":\"$1\",\"decision\":\"$2\",\"message\":\"$3" verdict &&
    if [ "$2" = deny ]; then grep -qx 'exit 1' verdict; else grep -qx 'exit 0' verdict; fi
}

# passes 'MANIFEST' [OPTION...]: it compiles, and no rule fires.
passes() {
  judge "$@" --format json | tee /dev/stderr > verdict
  grep -qx 'exit 0' verdict && ! grep -q '"rule":"R' verdict
}

# declared CLASS: the line of a manifest that declares it.
declared() { echo "declare: [{class: $1, why: the test needs it}]"; }
