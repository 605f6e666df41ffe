"""A wheel of the package that is running, for students who have no other way to get it.

An installed package has no pyproject.toml to build from. But a wheel is only a zip of
the files and their metadata, so this needs neither a clone nor a network.
"""

import hashlib
import io
import zipfile
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from companion import content, files, home

PATTERN = "bayes_companion-*.whl"
WHEEL = """\
Wheel-Version: 1.0
Generator: companion
Root-Is-Purelib: true
Tag: py3-none-any
"""


def write(folder: Path) -> Path:
    """Put the wheel in a folder, in place of any of another version."""
    installed = metadata.distribution(home.DISTRIBUTION)
    stem = f"bayes_companion-{installed.version}"
    packed = {name: path.read_bytes() for name, path in _contents()}
    about = {f"{stem}.dist-info/{k}": v.encode() for k, v in _about(installed).items()}
    packed |= about
    rows = [(name, _hash(data), len(data)) for name, data in packed.items()]
    record = f"{stem}.dist-info/RECORD"
    packed[record] = files.as_csv([*rows, (record, "", "")]).encode()

    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in packed.items():
            info = zipfile.ZipInfo(
                name
            )  # with no date, so that it is the same each time
            info.external_attr = 0o100644 << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    files.write(wheel := folder / f"{stem}-py3-none-any.whl", buffer.getvalue())
    for old in set(folder.glob(PATTERN)) - {wheel}:
        old.unlink()
    return wheel


def _contents() -> Iterator[tuple[str, Path]]:
    """Each file with its name in the wheel, as pyproject.toml lays them out."""
    for path in _within(content.PACKAGE):
        yield f"companion/{path.relative_to(content.PACKAGE).as_posix()}", path
    notebooks = [*content.problem_sets(), *content.solutions()]
    for path in [content.ROOT / "_config.yml", *_within(content.BOOK), *notebooks]:
        yield f"companion/_content/{path.relative_to(content.ROOT).as_posix()}", path


def _within(folder: Path) -> Iterator[Path]:
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        parts = path.relative_to(folder).parts
        if not any(p[0] == "." or p in ("__pycache__", "_content") for p in parts):
            yield path


def _about(installed: metadata.Distribution) -> dict[str, str]:
    """The package's own metadata, with the home that it has here."""
    licences = installed.metadata.get_all("License-File", [])
    names = ["METADATA", "entry_points.txt", *(f"licenses/{name}" for name in licences)]
    about = {name: installed.read_text(name) or "" for name in names}
    fields, _, readme = about["METADATA"].partition("\n\n")
    field = "Project-URL: Repository,"
    lines = [line for line in fields.splitlines() if not line.startswith(field)]
    lines += [f"{field} {found.url}"] if (found := home.find()) else []
    return about | {"METADATA": "\n".join([*lines, "", readme]), "WHEEL": WHEEL}


def _hash(data: bytes) -> str:
    digest = urlsafe_b64encode(hashlib.sha256(data).digest())
    return f"sha256={digest.decode().rstrip('=')}"
