#!/usr/bin/env python3
"""Drafts a changelog section from the commits since the last tag."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

CHANGELOG, DRAFT = Path("CHANGELOG.md"), Path("CHANGELOG_NEW.md")
BREAKING, OTHER = "Breaking changes", "Other changes"
HEADINGS = {"feat": "Features", "fix": "Fixes", "perf": "Performance"}
LEFT_OUT = {"chore", "ci", "test", "style", "build"}
SUBJECT = re.compile(r"(?P<kind>[a-z]+)(?:\((?P<scope>[^)]+)\))?(?P<breaking>!)?: +(?P<text>.+)")


def git(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["git", *arguments], capture_output=True, encoding="utf-8",
                          errors="replace")


def commits(since: str | None) -> list[list[str]]:
    """The date, short hash and subject of each, newest first."""
    start = since or git("describe", "--tags", "--abbrev=0").stdout.strip()
    log = git("log", "-z", "--no-merges", "--format=%cs %h %s", "--end-of-options",
              f"{start}..HEAD" if start else "HEAD", "--")
    if log.returncode != 0:
        sys.exit(log.stderr.strip())
    if not log.stdout:
        sys.exit(f"there are no commits since {start}")
    return [entry.split(" ", 2) for entry in log.stdout.split("\0") if entry]


def section(version: str, history: list[list[str]]) -> str:
    groups: dict[str, list[str]] = {name: [] for name in [BREAKING, *HEADINGS.values(), OTHER]}
    for _, commit, subject in history:
        heading = OTHER
        if parts := SUBJECT.fullmatch(subject):
            if parts["kind"] in LEFT_OUT and not parts["breaking"]:
                continue
            heading = BREAKING if parts["breaking"] else HEADINGS.get(parts["kind"], OTHER)
            subject = f"{parts['scope']}: {parts['text']}" if parts["scope"] else parts["text"]
        groups[heading].append(f"- {subject} ({commit})\n")
    return f"## {version} ({history[0][0]})\n" + "".join(
        f"\n### {heading}\n\n{''.join(entries)}" for heading, entries in groups.items() if entries)


def add_to_changelog(version: str, text: str) -> None:
    old = CHANGELOG.read_text(encoding="utf-8") if CHANGELOG.exists() else "# Changelog\n"
    if re.search(rf"^## {re.escape(version)}\s", old, re.M):
        sys.exit(f"{CHANGELOG} already has a section for {version}")
    preface, *releases = re.split(r"^(?=## )", old, maxsplit=1, flags=re.M)
    DRAFT.write_text("\n".join([preface.rstrip() + "\n", text, *releases]), encoding="utf-8")
    DRAFT.replace(CHANGELOG)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", help="the name of the release")
    parser.add_argument("--since", metavar="REVISION", help="where to start (the last tag)")
    parser.add_argument("--write", action="store_true", help=f"also add it to {CHANGELOG}")
    options = parser.parse_args()
    try:
        text = section(options.version, commits(options.since))
        if options.write:
            add_to_changelog(options.version, text)
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    print(text, end="")


if __name__ == "__main__":
    main()
