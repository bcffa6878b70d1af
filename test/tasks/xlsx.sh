# shellcheck shell=bash
# Makes a workbook, and has its formulas computed. $1 is the skill.

python3 - <<'END'
from openpyxl import Workbook

book = Workbook()
for row in [19], [23], ["=SUM(A1:A2)"]:
    book.active.append(row)
book.save("sums.xlsx")
END
python3 "$1/scripts/recalc.py" sums.xlsx 120
python3 - <<'END'
from openpyxl import load_workbook

assert load_workbook("sums.xlsx", data_only=True).active["A3"].value == 42
END
