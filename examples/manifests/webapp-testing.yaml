# For the skill webapp-testing of anthropics/skills. The server and the browser share the jail.
fs: {write: [$WORKSPACE]}
exec: {allow: [python3, node, chromium], shell: true}
