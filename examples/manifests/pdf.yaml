# For the skill pdf of anthropics/skills.
fs: {write: [$WORKSPACE]}
exec: {allow: [python3, qpdf, pdfinfo, pdftoppm, pdftotext], shell: true}
