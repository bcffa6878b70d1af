# shellcheck shell=bash
# Makes slides, and a sheet of their thumbnails. $1 is the skill.

node - <<'END'
const deck = new (require("pptxgenjs"))();
for (const title of ["Sow", "Water", "Reap"])
  deck.addSlide().addText(title, {x: 1, y: 1, w: 6, h: 2, fontSize: 60});
deck.writeFile({fileName: "deck.pptx"});
END
python3 "$1/scripts/thumbnail.py" deck.pptx
test -s thumbnails.jpg
