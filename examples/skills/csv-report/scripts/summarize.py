#!/usr/bin/env python3
"""Summarises each column of a CSV file, as Markdown."""

import argparse
import csv
import math
import statistics
import sys
from collections import Counter
from pathlib import Path


def read_rows(path: Path, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, strict=True)
        try:
            for row in filter(None, reader):
                if rows and len(row) != len(rows[0]):
                    raise csv.Error(f"{len(row)} cells, but the header has {len(rows[0])}")
                rows.append([cell.strip() for cell in row])
        except csv.Error as error:
            sys.exit(f"{path}:{reader.line_num}: {error}")
        except UnicodeDecodeError:
            sys.exit(f"{path}: the file is not UTF-8")
    if not rows:
        sys.exit(f"{path}: the file is empty")
    return rows


def as_numbers(cells: list[str]) -> list[float]:
    """Nothing, unless every cell is a finite number."""
    try:
        numbers = [float(cell) for cell in cells]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def table(title: str, header: list[str], rows: list[list[str]]) -> list[str]:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in cells) + " |"

    if not rows:
        return []
    return ["", f"## {title}", "", line(header), "|---" * len(header) + "|", *map(line, rows)]


def report(title: str, rows: list[list[str]]) -> str:
    numeric, textual = [], []
    for name, *cells in zip(*rows):
        filled = [cell for cell in cells if cell]
        start = [name, str(len(cells) - len(filled))]
        if numbers := as_numbers(filled):
            figures = [min(numbers), max(numbers), statistics.fmean(numbers),
                       statistics.median(numbers), math.fsum(numbers)]
            numeric.append(start + [f"{round(figure, 4):.15g}" for figure in figures])
        else:
            counts = Counter(filled)
            commonest = "; ".join(f"{value} ({count})" for value, count in counts.most_common(3))
            textual.append(start + [str(len(counts)), commonest])
    return "\n".join([
        f"# {title}", "", f"Rows: {len(rows) - 1}. Columns: {len(rows[0])}.",
        *table("Numbers", ["column", "blank", "min", "max", "mean", "median", "sum"], numeric),
        *table("Text", ["column", "blank", "distinct", "commonest"], textual), ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="a UTF-8 file whose first row names the columns")
    parser.add_argument("--delimiter", default=",", choices=list(",;|\t"), metavar="CHARACTER")
    parser.add_argument("--output", type=Path, help="write the report here instead of printing it")
    options = parser.parse_args()
    try:
        text = report(options.csv.name, read_rows(options.csv, options.delimiter))
        if options.output:
            options.output.write_text(text, encoding="utf-8")
        else:
            print(text, end="")
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")


if __name__ == "__main__":
    main()
