# For the skill xlsx of anthropics/skills.
fs: {write: [$WORKSPACE]}
exec: {allow: [python3, soffice], shell: true}
