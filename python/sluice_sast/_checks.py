"""Checks for the authors of SARIF and of proofs of concept."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from . import _binary
from ._binary import StrPath
from ._documents import Document, as_file


@dataclass(frozen=True)
class Issue:
    code: str
    message: str
    severity: Literal["error", "warning"]


@dataclass(frozen=True)
class SarifReport:
    """It is true if the SARIF can be scored, which warnings do not prevent."""

    valid: bool
    issues: list[Issue]
    finding_count: int
    rule_count: int

    def __bool__(self) -> bool:
        return self.valid


@dataclass(frozen=True)
class PoCResult:
    attempted: bool
    passed: bool
    """By the proof's own `success`, which confirms nothing in a scorecard."""
    exit_code: int | None
    duration_s: float
    error: str | None
    output: str


def validate_sarif(sarif: Document) -> SarifReport:
    """Whether this SARIF can be scored."""
    with as_file(sarif) as path:
        return _check("validate-sarif", path)


def validate_file(path: StrPath) -> SarifReport:
    """Whether the SARIF in this file can be scored."""
    return validate_sarif(Path(path))


def validate_poc(spec: Document) -> tuple[bool, list[Issue]]:
    """Whether this proof of concept is well formed, and what is wrong with it."""
    with as_file(spec) as path:
        report = _check("validate-poc", path)
    return report.valid, report.issues


def validate_poc_file(path: StrPath) -> tuple[bool, list[Issue], dict[str, Any] | None]:
    """The same for a file, with the proof itself if it is well formed."""
    valid, issues = validate_poc(Path(path))
    return valid, issues, json.loads(Path(path).read_bytes()) if valid else None


def run_poc(spec: Document, codebase_dir: StrPath) -> PoCResult:
    """Tries a proof on a copy of a directory, inside bubblewrap and without a network."""
    with as_file(spec) as path:
        result = _binary.document("run-poc", {}, [path, codebase_dir])
    return PoCResult(**{field.name: result[field.name] for field in fields(PoCResult)})


def _check(step: str, path: Path) -> SarifReport:
    checked = _binary.document(step, {"format": "json"}, [path])
    issues = [Issue(it["code"], it["message"], it["severity"]) for it in checked["issues"]]
    return SarifReport(checked["valid"], issues, checked["finding_count"], checked["rule_count"])
