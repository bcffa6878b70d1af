# For the skill pptx of anthropics/skills.
fs: {write: [$WORKSPACE]}
exec: {allow: [python3, node, soffice, pdftoppm], shell: true}
