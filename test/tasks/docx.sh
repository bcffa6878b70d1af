# shellcheck shell=bash
# Makes a document, edits its XML, repacks it and converts it to PDF. $1 is the skill.

node - <<'END'
const {Document, Packer, Paragraph} = require("docx");
const children = [new Paragraph({text: "Minutes", heading: "Heading1"}),
                  new Paragraph("The kettle is broken.")];
Packer.toBuffer(new Document({sections: [{children}]}))
  .then(data => require("fs").writeFileSync("draft.docx", data));
END
python3 "$1/scripts/office/unpack.py" draft.docx parts
sed -i s/broken/mended/ parts/word/document.xml
python3 "$1/scripts/office/pack.py" parts final.docx --original draft.docx
pandoc final.docx --to markdown
python3 "$1/scripts/office/soffice.py" --headless --convert-to pdf final.docx
pdftotext final.pdf - | grep mended
