# For the skill docx of anthropics/skills.
fs: {write: [$WORKSPACE]}
exec: {allow: [python3, node, pandoc, soffice, pdftoppm, pdftotext], shell: true}
