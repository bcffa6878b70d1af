# For a skill that installs a project's packages and runs its build.
fs: {write: [$WORKSPACE]}
net: {allow: [$NPM_REGISTRY]}
exec: {allow: [npm], shell: true, built: [$WORKSPACE/node_modules]}
