"""The files that go to the service, and those that come from it."""

import base64
import os
import shutil
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from .types import Difference

Source = str | os.PathLike[str] | bytes | IO[bytes]
"""A path, a file's content, or a file that is open for reading bytes."""


@dataclass(frozen=True)
class File:
    """A file that the service has made."""

    content: bytes = field(repr=False)
    format: str
    warnings: list[str]
    """Substituted fonts, and whatever else the file lacks."""
    page_count: int | None
    differences: list[Difference] | None = None
    """Of a comparison that was asked to `list` them."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it whole or not at all, so that a full disk spares the old file."""
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            target.write_bytes(self.content)
            return
        draft = target.with_name(f".{uuid.uuid4().hex}")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(self.content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def take(source: Source) -> tuple[str, bytes | Path]:
    """Return its name, which may be empty, and its content or a regular file's path."""
    if isinstance(source, bytes):
        return "", source
    content: bytes | Path
    if isinstance(source, str | os.PathLike):
        path, content = source, Path(source)
        if not content.is_file():
            content = content.read_bytes()
    else:
        path, content = getattr(source, "name", ""), source.read()
    name = Path(path).name if isinstance(path, str | os.PathLike) else ""
    # A name on disk need not be UTF-8, and JSON must be.
    return name.encode(errors="replace").decode(), content


def read(content: bytes | Path) -> bytes:
    return content if isinstance(content, bytes) else content.read_bytes()


def inline(source: Source) -> dict[str, str]:
    name, content = take(source)
    return {"name": name, "base64": base64.b64encode(read(content)).decode()}
