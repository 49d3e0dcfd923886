"""Score any scanner on public benchmarks. Each step is a run of `sluice eval`.

from sluice_sast import SastEval

harness = SastEval(benchmark="owasp", limit=20)
harness.prepare()
with harness.results("mytool") as run:
    for codebase in harness.codebases():
        run.save_sarif(scan(codebase.download("work", extract=True)), codebase.task_id)
    run.match()
    print(run.score().read_text())
"""

from ._binary import SluiceError, find_binary
from ._checks import (
    Issue,
    PoCResult,
    SarifReport,
    run_poc,
    validate_file,
    validate_poc,
    validate_poc_file,
    validate_sarif,
)
from ._codebase import Codebase
from ._harness import ResultRun, SastEval

__all__ = [
    "Codebase",
    "Issue",
    "PoCResult",
    "ResultRun",
    "SarifReport",
    "SastEval",
    "SluiceError",
    "find_binary",
    "run_poc",
    "validate_file",
    "validate_poc",
    "validate_poc_file",
    "validate_sarif",
]
