# shellcheck shell=bash
# Accepts the tracked changes of a document. $1 is the skill.

node - <<'END'
const {DeletedTextRun, Document, InsertedTextRun, Packer, Paragraph, TextRun} = require("docx");
const change = {author: "Ada", date: "2024-01-02T03:04:05Z"};
const children = [new TextRun("We meet on "),
                  new DeletedTextRun({...change, id: 1, text: "Monday"}),
                  new InsertedTextRun({...change, id: 2, text: "Friday"})];
Packer.toBuffer(new Document({sections: [{children: [new Paragraph({children})]}]}))
  .then(data => require("fs").writeFileSync("tracked.docx", data));
END
python3 "$1/scripts/accept_changes.py" tracked.docx accepted.docx
# A change that is still tracked would be undone here.
pandoc --track-changes=reject accepted.docx --to plain | grep "We meet on Friday"
