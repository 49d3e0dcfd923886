"""Finds the binary and runs its `eval` commands."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

StrPath = str | os.PathLike[str]
# A flag is left out if its value is None or False, and stands alone if it is True.
Options = Mapping[str, object]

_JSON_VERSION = 1
_COULD_NOT_RUN = 2


class SluiceError(RuntimeError):
    """The binary is missing, or a command could not run."""


def find_binary() -> Path:
    """The one that `SLUICE_BINARY` names, else the one installed with this module, else PATH's."""
    if named := os.environ.get("SLUICE_BINARY"):
        return Path(named).absolute()
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("sluice-sast") or []:
            if file.name in ("sluice", "sluice.exe") and Path(file.locate()).is_file():
                return Path(file.locate()).resolve()
    # `pip install --target` puts it here, and records another place.
    beside = str(Path(__file__).parent.parent / "bin")
    if found := shutil.which("sluice", path=beside) or shutil.which("sluice"):
        return Path(found).absolute()
    raise SluiceError("cannot find the sluice binary; name it in SLUICE_BINARY")


def status(step: str, options: Options) -> int:
    """Runs a step, whose progress goes to standard error, and gives its exit status."""
    return _run(step, options, (), stderr=None).returncode


def output(step: str, options: Options, operands: Sequence[StrPath] = ()) -> str:
    """Runs a step that has to work, and gives what it printed."""
    ended = _run(step, options, operands, stderr=subprocess.PIPE)
    if not 0 <= ended.returncode < _COULD_NOT_RUN:
        cause = ended.stderr.strip() or f"status {ended.returncode}"
        raise SluiceError(f"`sluice eval {step}` failed: {cause}")
    print(ended.stderr, end="", file=sys.stderr)
    return ended.stdout


def document(step: str, options: Options, operands: Sequence[StrPath] = ()) -> dict[str, Any]:
    """The same for a step that prints JSON."""
    printed: dict[str, Any] = json.loads(output(step, options, operands))
    if printed.get("version", _JSON_VERSION) > _JSON_VERSION:
        raise SluiceError(f"{find_binary()} is newer than this module; upgrade the module")
    return printed


def _run(
    step: str, options: Options, operands: Sequence[StrPath], stderr: int | None
) -> subprocess.CompletedProcess[str]:
    flags = [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, value in options.items()
        if value is not None and value is not False
    ]
    command: list[StrPath] = [find_binary(), "eval", step, *flags, "--", *operands]
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            check=False,
        )
    except OSError as cause:
        raise SluiceError(f"cannot run {command[0]}: {cause}") from cause
