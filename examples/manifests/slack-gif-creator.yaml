# For the skill slack-gif-creator of anthropics/skills.
fs: {write: [$WORKSPACE]}
exec: {allow: [python3], shell: true}
