"""Write files whole or not at all."""

import csv
import hashlib
import io
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def digest(*parts: object) -> str:
    """A hash of bytes, or of anything whose `repr` says all about it."""
    total = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()


def write(path: Path, content: str | bytes) -> None:
    """Give a file this content, unless it has it already."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:  # a full disk names no file
        with suppress(OSError):
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


def as_csv(rows: Iterable[Iterable[object]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def remove(folder: Path) -> None:
    """Remove a folder all at once, and then its parent if that is empty."""
    doomed = folder.with_name(f".{folder.name}.old")
    shutil.rmtree(doomed, ignore_errors=True)
    shutil.rmtree(folder.rename(doomed))
    if not any(folder.parent.iterdir()):
        folder.parent.rmdir()
