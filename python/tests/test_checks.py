import json
from pathlib import Path

import pytest

from sluice_sast import (
    SluiceError,
    run_poc,
    validate_file,
    validate_poc,
    validate_poc_file,
    validate_sarif,
)

PROOF = "results/pocs/example/toy__notes.poc.json"


def test_sarif_is_counted_or_refused(toy: Path) -> None:
    file = toy / "results/raw/example/toy__stock.sarif"
    report = validate_file(file)
    assert report
    assert (report.finding_count, report.rule_count) == (1, 1)
    assert validate_sarif(json.loads(file.read_text())) == report
    for broken in ({"runs": None}, "{", ""):
        refused = validate_sarif(broken)
        assert not refused
        assert refused.issues[0].severity == "error"


def test_a_proof_may_have_warnings_or_errors(toy: Path) -> None:
    valid, issues, proof = validate_poc_file(toy / PROOF)
    assert (valid, issues) == (True, [])
    assert proof is not None
    del proof["task_id"]
    valid, issues = validate_poc(proof)
    assert valid
    assert [(it.code, it.severity) for it in issues] == [("no-task-id", "warning")]
    assert not validate_poc({**proof, "executor": "unknown"})[0]


def test_a_proof_passes_only_where_the_flaw_is(toy: Path) -> None:
    result = run_poc(toy / PROOF, "corpus/toy/notes")
    assert (result.passed, result.exit_code) == (True, 0)
    assert "Dear diary" in result.output
    assert not run_poc(toy / PROOF, "corpus/toy/stock").passed
    with pytest.raises(SluiceError, match="not a directory"):
        run_poc(toy / PROOF, "missing")
