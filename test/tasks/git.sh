# shellcheck shell=bash
# Makes a history in an empty repository, then writes a changelog from it and commits that.

export GIT_{AUTHOR,COMMITTER}_DATE=2024-01-02T03:04:05Z
for subject in "feat: add a basket" "fix: round prices" "feat: take vouchers" "docs: list flags"; do
  echo "$subject" >>notes.txt
  git add -A
  git commit -qm "$subject"
done
git log --format='%s (%h)' | sort | awk -F ': ' '$1 != kind { print "## " (kind = $1) } { print $2 }' |
  sed '/^#/!s/^/- /' >CHANGELOG.md
git add -A
git commit -m "docs: write the changelog"
git tag -a v1.0.0 -m "The first release"
git log --stat --decorate
git ls-files --stage
git status --short
