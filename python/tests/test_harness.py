import json
import subprocess
from pathlib import Path

import pytest

from sluice_sast import SastEval, SluiceError, find_binary

NOTHING = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "mine"}}, "results": []}]}


def scan(directory: Path) -> str:
    command: list[Path | str] = [find_binary(), "scan", "--format=sarif", "--fail-on=never"]
    return subprocess.check_output(command, cwd=directory, encoding="utf-8")


def test_a_scanner_is_run_on_each_package_and_scored(toy: Path) -> None:
    harness = SastEval(benchmark="toy")
    assert harness.prepare() == 0
    with harness.results("mine") as run:
        for codebase in harness.codebases():
            (source,) = codebase.download("work", extract=True).iterdir()
            run.save_sarif(scan(source), codebase.task_id)
        assert len(list(run.match().glob("toy__*.json"))) == 6
        assert (run.exploit() / "toy__stock.json").is_file()
        scorecard = run.score()
    assert scorecard == toy / "reports/scorecard.md"
    by_module = json.loads(scorecard.with_suffix(".json").read_text())

    for step in ("run", "match", "exploit", "score"):
        subprocess.run([find_binary(), "eval", step, "--tool=sluice"], check=True)
    by_command = json.loads(scorecard.with_suffix(".json").read_text())
    ours, theirs = (it["tools"][0]["benchmarks"][0]["score"] for it in (by_module, by_command))
    assert ours == theirs > 0


def test_a_codebase_has_its_task_and_its_files(toy: Path) -> None:
    assert SastEval().package() == 0
    notes, stock = SastEval(limit=2).codebases()
    assert (notes.task_id, notes.benchmark, notes.status) == ("toy/notes", "toy", "ok")
    assert stock.ground_truth["vulnerable_files"] == ["app.py"]
    assert (stock.file_count, Path(stock.source_root).name) == (1, "stock")
    assert stock.download("copies").stat().st_size == stock.bytes
    extracted = stock.download(toy / "work", extract=True)
    assert extracted == toy / "work/toy__stock"
    source = (toy / "corpus/toy/stock/app.py").read_bytes()
    assert (extracted / "toy__stock/app.py").read_bytes() == source


def test_the_tree_after_a_fix_is_kept_apart(toy: Path) -> None:
    task = json.loads((toy / "tasks/toy.jsonl").read_text().splitlines()[1])
    task["other_trees"] = {"fixed": {"source_root": "corpus/toy/orders"}}
    (toy / "tasks/toy.jsonl").write_text(json.dumps(task))
    harness = SastEval()
    harness.package()
    assert [it.side for it in harness.codebases()] == ["vulnerable"]
    flawed, fixed = harness.codebases(all_sides=True)
    assert flawed.download("work", extract=True) != fixed.download("work", extract=True)
    with harness.results("mine") as run:
        assert run.save_sarif(NOTHING, fixed.task_id, fixed.side).name == "toy__stock.fixed.sarif"
        with pytest.raises(SluiceError, match="no base tree"):
            run.save_sarif(NOTHING, fixed.task_id, "base")


def test_results_are_taken_as_objects_text_or_paths(toy: Path) -> None:
    file = toy / "given.json"
    file.write_text(json.dumps(NOTHING))
    with SastEval(results=Path("--elsewhere")).results("mine") as run:
        for given in (NOTHING, "\n" + json.dumps(NOTHING), file, str(file)):
            saved = run.save_sarif(given, "toy/stock")
            assert json.loads(saved.read_text()) == NOTHING
        assert saved == toy / "--elsewhere/raw/mine/toy__stock.sarif"
        assert run.save_poc({}, "toy/notes") == run.poc_dir / "toy__notes.poc.json"


def test_directories_stay_put_when_the_caller_moves(
    toy: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    harness = SastEval()
    with harness.results("example") as run:
        monkeypatch.chdir(toy / "corpus")
        assert run.match() == toy / "results/matched/example"
        assert run.score().is_file()


@pytest.mark.usefixtures("toy")
def test_mistakes_are_never_silent(capfd: pytest.CaptureFixture[str]) -> None:
    assert SastEval(benchmark="typo").build() == 2
    assert "typo" in capfd.readouterr().err
    with pytest.raises(SluiceError, match="must be a file name"), SastEval().results("../up"):
        pass
    with SastEval().results("mine") as run:
        with pytest.raises(SluiceError, match="no task"):
            run.save_sarif(NOTHING, "../../toy/stock")
        with pytest.raises(SluiceError, match="sluice eval score"):
            run.score()


def test_a_missing_or_newer_binary_is_named(toy: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    binary = toy / "newer"
    monkeypatch.setenv("SLUICE_BINARY", str(binary))
    with pytest.raises(SluiceError, match="cannot run"):
        SastEval().build()
    binary.write_text("#!/bin/sh\necho '{\"version\": 2}'\n")
    binary.chmod(0o755)
    with pytest.raises(SluiceError, match="newer than this module"):
        SastEval().codebases()
