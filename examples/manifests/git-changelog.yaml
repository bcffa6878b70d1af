# For a skill that reads the history, edits files and commits them.
fs: {write: [$WORKSPACE]}
exec: {allow: [git], shell: true}
