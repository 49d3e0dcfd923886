"""The three ways in which a caller may hand over JSON."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ._binary import StrPath

# An object, its JSON text, or the path of a file that holds it.
Document = Mapping[str, Any] | StrPath


def to_bytes(document: Document) -> bytes:
    if isinstance(document, Mapping):
        return json.dumps(dict(document)).encode()
    if isinstance(document, str) and document.lstrip("\ufeff \t\r\n")[:1] in ("{", "[", ""):
        return document.encode()
    return Path(document).read_bytes()


@contextmanager
def as_file(document: Document) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "document.json")
        path.write_bytes(to_bytes(document))
        yield path
