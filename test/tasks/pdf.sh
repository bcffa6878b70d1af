# shellcheck shell=bash
# Makes, fills, merges and renders forms, with every script of the skill. $1 is the skill.

python3 - <<'END'
from reportlab.pdfgen.canvas import Canvas

for name in "form", "paper":
    page = Canvas(f"{name}.pdf", pagesize=(300, 200))
    page.drawString(20, 160, "Guest")
    page.line(20, 150, 280, 150)
    page.rect(20, 120, 10, 10)
    if name == "form":
        page.acroForm.textfield(name="guest", x=80, y=155, width=150, height=20)
    page.showPage()
    page.save()
END
echo '[{"field_id": "guest", "page": 1, "value": "Ada"}]' >values.json
cat >boxes.json <<'END'
{"pages": [{"page_number": 1, "pdf_width": 300, "pdf_height": 200}],
 "form_fields": [{"page_number": 1, "description": "guest", "entry_text": {"text": "Grace"},
   "label_bounding_box": [20, 28, 60, 44], "entry_bounding_box": [80, 25, 230, 45]}]}
END

python3 "$1/scripts/check_fillable_fields.py" form.pdf
python3 "$1/scripts/extract_form_field_info.py" form.pdf fields.json
python3 "$1/scripts/fill_fillable_fields.py" form.pdf values.json filled.pdf
python3 "$1/scripts/extract_form_structure.py" paper.pdf structure.json
python3 "$1/scripts/check_bounding_boxes.py" boxes.json
python3 "$1/scripts/fill_pdf_form_with_annotations.py" paper.pdf boxes.json annotated.pdf
qpdf --stream-data=uncompress --empty --pages filled.pdf annotated.pdf -- merged.pdf
mkdir pages
python3 "$1/scripts/convert_pdf_to_images.py" merged.pdf pages
python3 "$1/scripts/create_validation_image.py" 1 boxes.json pages/page_2.png boxes.png
pdftotext merged.pdf - | grep -e Ada -e Grace
grep -q guest fields.json
