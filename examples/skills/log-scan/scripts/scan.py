#!/usr/bin/env python3
"""Groups the errors and warnings in log files, and lists the worst."""

import argparse
import gzip
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

LEVELS = ["FATAL", "CRITICAL", "ERROR", "WARN"]
PROBLEM = re.compile(rf"\b({'|'.join(LEVELS)})(?:ING)?\b[\]:\s]*(.*)")
# A word with a digit in it is a number, a time or an id.
VARYING = re.compile(r"\b[^\W\d]*\d\w*")


def log_files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        files += sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    return files


def problems(file: Path) -> Iterator[tuple[int, str, str]]:
    """The line number, level and shape of each problem."""
    with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if found := PROBLEM.search(line.decode(errors="replace")):
                shape = VARYING.sub("#", found[2].strip())
                yield number, found[1], "".join(c if c.isprintable() else " " for c in shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+", metavar="FILE-OR-FOLDER")
    parser.add_argument("--top", type=int, default=20, metavar="N", help="groups to show (20)")
    options = parser.parse_args()

    counts: Counter[tuple[str, str]] = Counter()
    first: dict[tuple[str, str], str] = {}
    files = log_files(options.paths)
    for file in files:
        try:
            for number, level, shape in problems(file):
                counts[level, shape] += 1
                first.setdefault((level, shape), f"{file}:{number}")
        except (OSError, EOFError) as error:
            sys.exit(f"cannot read {file}: {error}")

    print(f"Files: {len(files)}. Problems: {counts.total()}. Groups: {len(counts)}.")
    worst = sorted(counts, key=lambda group: (LEVELS.index(group[0]), -counts[group]))
    for level, shape in worst[:options.top]:
        print(f"{counts[level, shape]:6}  {level:8}  {shape}  [{first[level, shape]}]")


if __name__ == "__main__":
    main()
