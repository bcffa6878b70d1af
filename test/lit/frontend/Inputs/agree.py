"""Checks that the JSON Schema and sjc give each manifest the verdict that is written before it.

usage: agree.py SCHEMA SKILL CASES, where a case is a line of `valid YAML` or `invalid YAML`.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import yaml

schema_file, skill, cases = sys.argv[1:]
schema = json.loads(Path(schema_file).read_text())
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)


def errors_of(manifest):
    Path("case.yaml").write_text(manifest)
    command = ["sjc", skill, "--manifest", "case.yaml", "-o", "out", "--format", "json"]
    findings = json.loads(subprocess.run(command, capture_output=True).stdout)["findings"]
    return [finding for finding in findings if finding["rule"] == "R0"]


wrong = []
lines = [line for line in Path(cases).read_text().splitlines() if line]
for line in lines:
    verdict, _, manifest = line.partition(" ")
    expected = {"valid": True, "invalid": False}[verdict]
    if validator.is_valid(yaml.safe_load(manifest)) != expected:
        wrong.append(f"the schema disagrees: {line}")
    if (not errors_of(manifest)) != expected:
        wrong.append(f"sjc disagrees: {line}")


def names_in_cure(manifest, lead):
    return set(re.sub(f"^{lead}", "", errors_of(manifest)[0]["notes"][-1]).split(", "))


# sjc lists what it knows when it meets something else, so nothing can be added to one side alone.
definitions = schema["definitions"]
sections = definitions["manifest"]["properties"]
for manifest, lead, names in [
    ("qqqqqq: 1", "the keys here are: ", sections),
    *((f"{key}: {{qqqqqq: 1}}", "the keys here are: ", section["properties"])
      for key, section in sections.items() if "properties" in section),
    ("declare: [{class: qqqqqq, why: eight or more}]", "the classes are ",
     definitions["declaration"]["properties"]["class"]["enum"]),
]:
    if names_in_cure(manifest, lead) != set(names):
        wrong.append(f"the names differ for {manifest}")

if wrong:
    sys.exit("\n".join(wrong))
print(f"{len(lines)} manifests agree")
