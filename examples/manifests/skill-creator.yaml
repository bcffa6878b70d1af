# For the skill skill-creator of anthropics/skills: enough to write and package a skill.
fs: {write: [$WORKSPACE]}
exec: {allow: [python3], shell: true}
