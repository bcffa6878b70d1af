# shellcheck shell=bash
# Installs esbuild from a registry, again from the lock file, and builds with it.

cat >package.json <<'END'
{"name": "site", "version": "1.0.0",
 "scripts": {"build": "esbuild main.js --bundle --outfile=dist/main.js --log-level=warning"}}
END
echo 'export const answer = 6 * 7;' >answer.js
echo 'import {answer} from "./answer.js"; console.log(answer);' >main.js
npm install --save-dev esbuild
npm ci
npm run build
node dist/main.js | grep 42
