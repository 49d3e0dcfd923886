"""One packaged source tree."""

import shutil
import tarfile
from pathlib import Path
from typing import Any

from ._binary import StrPath


class Codebase:
    """An entry of the manifest, with its task's record."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self.task_id: str = entry["task_id"]
        self.benchmark: str = entry["benchmark"]
        self.side: str = entry["side"]
        self.tarball_path: Path = Path(entry["tarball"]).absolute()
        self.bytes: int = entry["bytes"]
        self.file_count: int = entry["file_count"]
        self.status: str = entry["status"]
        self.source_root: str = entry["source_root"]
        self.task: dict[str, Any] = entry["task"]
        self.ground_truth: dict[str, Any] = self.task["ground_truth"]
        self._name: str = entry["name"]

    def download(self, dest_dir: StrPath, extract: bool = False) -> Path:
        """Copies the tarball into a directory, and gives the copy's path.

        With `extract` it gives instead a directory beside the copy, whose one folder is the source.
        """
        directory = Path(dest_dir)
        directory.mkdir(parents=True, exist_ok=True)
        copy = directory / self.tarball_path.name
        shutil.copyfile(self.tarball_path, copy)
        if not extract:
            return copy
        with tarfile.open(copy) as archive:
            archive.extractall(directory / self._name, filter="data")
        return directory / self._name

    def __repr__(self) -> str:
        return f"<Codebase {self.task_id} ({self.side}), {self.bytes} bytes>"
