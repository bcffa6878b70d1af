"""What a command did, and the jail's report of what it refused."""

import re
from dataclasses import dataclass
from typing import NamedTuple

_HEADING = re.compile(r"skilljail: '.*' was refused (more than )?\d+ things?\.")
_ROW = re.compile(r"^  (read|write|exec|connect|resolve|accept) +(\S.*?)  +(\S.*)$", re.M)


class Refusal(NamedTuple):
    operation: str
    target: str
    reason: str


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    def __str__(self) -> str:
        return f"status {self.status}\n--- stdout\n{self.stdout}\n--- stderr\n{self.stderr}"

    @property
    def refusals(self) -> list[Refusal]:
        heading = _HEADING.search(self.stderr)
        rows = _ROW.findall(self.stderr[heading.end():]) if heading else []
        return [Refusal(*row) for row in rows]

    def succeeded(self) -> "Result":
        assert self.status == 0, str(self)
        return self

    def clean(self) -> "Result":
        """It succeeded, and the jail had nothing to say."""
        assert "skilljail:" not in self.stderr, str(self)
        return self.succeeded()

    def failed(self, message: str) -> "Result":
        """The command ran and failed, with stderr matching the regular expression."""
        assert self.status not in (0, 125), str(self)
        assert re.search(message, self.stderr), f"expected /{message}/\n{self}"
        return self

    def refused(self, operation: str, target: str, reason: str = "") -> "Result":
        """The report has a row whose target and reason contain these texts.

        `operation` may give alternatives, as in "read|write".
        """
        assert any(row.operation in operation.split("|") and target in row.target
                   and reason in row.reason for row in self.refusals), \
            f"no report of: {operation} {target} {reason}\n{self}"
        return self
