"""The harness's steps, and one tool's results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import _binary
from ._binary import Options, SluiceError, StrPath
from ._codebase import Codebase
from ._documents import Document, to_bytes

_SCORECARD = "scorecard"


class SastEval:
    """The benchmarks in a set of directories.

    `benchmark` is a list of keys with commas, and `limit` is the number of tasks of each. The steps
    give their exit status: 0, 1 if some task failed, or 2 if they could not run.
    """

    def __init__(
        self,
        benchmark: str | None = None,
        limit: int | None = None,
        corpus: StrPath = "corpus",
        tasks: StrPath = "tasks",
        imported: StrPath = "imported",
        results: StrPath = "results",
        reports: StrPath = "reports",
        codebases_dir: StrPath = "codebases",
    ) -> None:
        self.benchmark = benchmark
        self.limit = limit
        directories = {
            "corpus": corpus,
            "tasks": tasks,
            "imported": imported,
            "results": results,
            "reports": reports,
            "codebases": codebases_dir,
        }
        self._directories = {name: Path(path).absolute() for name, path in directories.items()}

    def download(
        self,
        *,
        full: bool = False,
        force: bool = False,
        cybergym_limit: int | None = None,
        all_: bool = False,
    ) -> int:
        """Downloads the corpora, at pinned revisions."""
        options = {"full": full, "force": force, "cybergym-limit": cybergym_limit}
        return self._step("download", {**options, **self._limits(all_)})

    def build(self) -> int:
        """Writes task records from the corpora."""
        return self._step("build", {})

    def fetch(
        self,
        *,
        tasks_filter: StrPath | None = None,
        cybergym_limit: int | None = None,
        all_: bool = False,
    ) -> int:
        """Gets the tasks' source trees."""
        directory = None if tasks_filter is None else Path(tasks_filter)
        options = {"tasks-filter": directory, "cybergym-limit": cybergym_limit}
        return self._step("fetch", {**options, **self._limits(all_)})

    def package(self) -> int:
        """Writes one tarball for each task."""
        return self._step("package", {"limit": self.limit})

    def prepare(self, *, full: bool = False, all_: bool = False) -> int:
        """Downloads, builds, fetches and packages."""
        return self._step("prepare", {"full": full, **self._limits(all_)})

    def codebases(self, *, all_sides: bool = False) -> Iterator[Codebase]:
        """Each packaged task's tree; with `all_sides`, also those after its fix and the like."""
        listed = _binary.document("list", {**self._workspace(), "limit": self.limit})
        codebases = map(Codebase, listed["codebases"])
        return (it for it in codebases if all_sides or it.side == "vulnerable")

    @contextmanager
    def results(self, tool: str) -> Iterator["ResultRun"]:
        """Where a tool's findings are saved and scored."""
        yield ResultRun(tool, self._workspace(), self._directories["reports"])

    def _step(self, step: str, options: Options) -> int:
        return _binary.status(step, {**self._workspace(), **options})

    def _limits(self, all_: bool) -> Options:
        return {"all": True} if all_ else {"limit": self.limit}

    def _workspace(self) -> Options:
        return {"benchmark": self.benchmark, **self._directories}


class ResultRun:
    """One tool's results. A step that cannot run raises `SluiceError`."""

    def __init__(self, tool: str, workspace: Options, reports: Path) -> None:
        self.tool = tool
        self._options = {**workspace, "tool": tool}
        places = _binary.document("list", self._options)
        self._tasks: dict[str, Any] = places["tasks"]
        self.raw_dir = Path(places["raw"])
        self.poc_dir = Path(places["pocs"])
        self.matched_dir = Path(places["matched"])
        self.exploits_dir = Path(places["exploits"])
        self.scorecard_path = reports / f"{_SCORECARD}.md"
        self.raw_dir.mkdir(parents=True, exist_ok=True)

    def save_sarif(self, sarif: Document, task_id: str, side: str = "vulnerable") -> Path:
        """Stores what the tool found in one of a task's trees."""
        paths = self._task(task_id)["sarif"]
        if side not in paths:
            raise SluiceError(f"{task_id} has no {side} tree, only: {', '.join(paths)}")
        return _save(sarif, Path(paths[side]))

    def save_poc(self, poc: Document, task_id: str) -> Path:
        """Stores a proof of concept for a task."""
        return _save(poc, Path(self._task(task_id)["poc"]))

    def match(self) -> Path:
        """Judges the findings against the labels, and gives `matched_dir`."""
        _binary.output("match", self._options)
        return self.matched_dir

    def exploit(self, *, run_pocs: bool = False) -> Path:
        """Gives each matched finding a verdict, in `exploits_dir`. Proofs run only on request."""
        _binary.output("exploit", {**self._options, "run-pocs": run_pocs})
        return self.exploits_dir

    def score(self) -> Path:
        """Writes `scorecard_path`, and beside it the same as `.json` and `.html`."""
        _binary.output("score", {**self._options, "name": _SCORECARD})
        return self.scorecard_path

    def _task(self, task_id: str) -> Any:
        if task_id not in self._tasks:
            raise SluiceError(f"there is no task `{task_id}` among the selected benchmarks'")
        return self._tasks[task_id]


def _save(document: Document, path: Path) -> Path:
    contents = to_bytes(document)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    return path
