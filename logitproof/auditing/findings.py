"""What an audit finds."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from textwrap import indent
from typing import Any, Literal

from logitproof.presenting.wording import plural

Kind = Literal["wrong", "unstable"]
Cause = Literal["value", "not finite", "raises", "shape", "changes its arguments"]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    cause: Cause
    target: str
    message: str
    inputs: Mapping[str, Any]  # the sizes, then the symbols, as numbers and nested lists
    expected: Any = None
    got: Any = None
    suggestion: str = ""  # the likely slip, or the source of a stable form

    def __str__(self) -> str:
        return "\n".join(
            [self.evidence, *([indent(self.suggestion.rstrip(), "  ")] if self.suggestion else [])]
        )

    @property
    def evidence(self) -> str:
        rows = {
            "at": ", ".join(f"{name} = {value}" for name, value in self.inputs.items()) or None,
            "expected": self.expected,
            "got": self.got,
        }
        lines = (f"  {label:<9}{value}" for label, value in rows.items() if value is not None)
        return "\n".join([f"{self.kind}: {self.message}", *lines])


@dataclass(frozen=True, repr=False)
class Audit:
    function: str
    targets: tuple[str, ...]
    dtype: str
    findings: tuple[Finding, ...]
    compared: int  # the inputs at which the function met the truth

    @property
    def ok(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        return self.ok

    def to_json(self) -> str:
        """JSON has no NaN or infinity, so those are written as strings."""
        return json.dumps(
            json.loads(json.dumps({"ok": self.ok, **asdict(self)}), parse_constant=str), indent=2
        )

    def __repr__(self) -> str:
        outcome = plural(len(self.findings), "finding") if self.findings else "ok"
        lines = [
            f"{self.function} against {', '.join(self.targets)} in {self.dtype}: {outcome} "
            f"({plural(self.compared, 'input')})"
        ]
        # The unstable findings of a target share one stable form, so it is shown after the last.
        last = {finding.suggestion: finding for finding in self.findings}
        for finding in self.findings:
            text = str(finding) if last[finding.suggestion] is finding else finding.evidence
            lines.append(f"{finding.target} is {text}" if len(self.targets) > 1 else text)
        return "\n".join(lines)
