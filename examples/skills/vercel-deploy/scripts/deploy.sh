#!/bin/sh
# Installs, builds and deploys the project in the current folder, and prints its address.
set -eu

fail() {
  echo "deploy.sh: $1" >&2
  exit 1
}

case "$*" in
  "" | --prod) ;;
  *) fail "usage: deploy.sh [--prod]" ;;
esac
[ -f package.json ] || fail "there is no package.json in $PWD"
[ -n "${VERCEL_TOKEN:-}" ] || fail "VERCEL_TOKEN is not set"
command -v vercel >/dev/null || fail "the vercel CLI is not installed"

# The packages' own scripts have no use for the token.
token=$VERCEL_TOKEN
unset VERCEL_TOKEN

if [ -f package-lock.json ]; then
  npm ci --no-audit --no-fund >&2
else
  npm install --no-audit --no-fund --no-package-lock >&2
fi
npm run build --if-present >&2
vercel deploy --yes --token "$token" "$@"
