import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _own_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def toy(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """A copy of the toy benchmark, as the working directory."""
    directory = Path(shutil.copytree(EXAMPLES / "eval", tmp_path / "toy 名"))
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture
def shop(tmp_path: Path) -> Path:
    """A copy of the example project, outside any repository."""
    return Path(shutil.copytree(EXAMPLES / "shop", tmp_path / "shop"))
