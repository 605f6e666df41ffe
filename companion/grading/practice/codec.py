"""A tree of plain data as one line of text. It is no pickle, and can hold no code.

The leaves are arrays, numbers, text and None. The branches are tuples, lists, frozensets,
dicts, pandas tables, and the dataclasses and NamedTuples of this package, which are all
that reading builds. The text is "VERSION:" and then, in base64, `wire`'s format compressed
by zlib.
"""

import base64
import dataclasses
import io
import re
import zlib
from importlib import import_module
from typing import Any

import numpy as np

from companion.sandbox import wire

VERSION = 1
MAX_CHARACTERS = 12 * 2**20
MAX_READ = 40 * 2**20  # characters. Only the papers of a whole class come near it
MAX_UNPACKED = 64 * 2**20
COLLECTIONS = {kind.__name__: kind for kind in (tuple, list, frozenset)}
MODULE = re.compile(r"companion(\.[a-z]\w*)+")  # and so never `__main__`

AFRESH = "Copy its cell from a fresh download of the notebook."
DAMAGED = f"The notebook's practice data is damaged. {AFRESH}"
NEWER = (
    "The notebook's practice data was made by a newer version of the companion. "
    "Upgrade yours."
)
OTHER = (
    "The notebook's practice data was made by another version of the companion. "
    "Install the version that your course uses."
)


class NotPlain(ValueError):
    """A value is code, or is of a type that cannot be written."""


class TooLarge(ValueError):
    """The text would be over the limit."""


def encode(tree: Any, limit: int = MAX_CHARACTERS) -> str:
    """The same tree always gives the same text, of at most `limit` characters."""
    data = to_bytes(tree)
    if len(data) <= MAX_UNPACKED and wire.LENGTHS.unpack_from(data)[0] <= wire.MAX_JSON:
        text = f"{VERSION}:{base64.b64encode(zlib.compress(data)).decode()}"
        if len(text) <= limit:
            return text
    raise TooLarge(f"it is too large for the limit of {limit / 2**20:g} MB")


def decode(text: str) -> Any:
    """The tree. Raises `ValueError`, in words for a student, if there is none."""
    version, _, body = text.partition(":")
    if not re.fullmatch("[1-9][0-9]{0,5}", version):
        raise ValueError(DAMAGED)
    if int(version) > VERSION:
        raise ValueError(NEWER)
    try:
        if len(text) > MAX_READ:
            raise TooLarge
        inflater = zlib.decompressobj()
        data = inflater.decompress(base64.b64decode(body, validate=True), MAX_UNPACKED)
        if not inflater.eof:  # only then has its checksum been tested
            raise EOFError
    except (ValueError, EOFError, zlib.error):
        raise ValueError(DAMAGED) from None
    return from_bytes(data)


def copied[T](tree: T) -> T:
    """The tree as it will be once it has been stored and read again."""
    return from_bytes(to_bytes(tree))


def to_bytes(tree: Any) -> bytes:
    """The tree in `wire`'s format, not yet compressed."""
    stream = io.BytesIO()
    wire.write(stream, _written(tree))
    return stream.getvalue()


def from_bytes(data: bytes) -> Any:
    """Undo `to_bytes`. Raises `ValueError`, as `decode` does."""
    try:
        written = wire.read(io.BytesIO(data), MAX_UNPACKED)
    except (ValueError, EOFError):
        raise ValueError(DAMAGED) from None
    try:
        return _built(written)
    except Exception as error:  # it is whole, so its classes are not the ones here
        raise ValueError(OTHER) from error


def is_plain(tree: Any) -> bool:
    """Whether `encode` can write it."""
    try:
        _written(tree)
    except NotPlain:
        return False
    return True


def _written(value: Any) -> Any:
    """A leaf as it is, and anything else as a list that begins with what it is."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is np.ndarray or isinstance(value, np.generic):
        if not wire.DTYPES.fullmatch((array := np.asarray(value)).dtype.str):
            raise NotPlain(f"an array of {array.dtype} is not plain data")
        return array if kind is np.ndarray else ["scalar", array]
    if kind.__name__ == "DataFrame" and kind.__module__.startswith("pandas"):
        if [*value.index] != [*range(len(value))] or not value.columns.is_unique:
            raise NotPlain("a table with an index of its own is not plain data")
        return ["table", _written({name: _column(value[name]) for name in value})]
    if kind is frozenset:
        return ["frozenset", *sorted(map(_written, value), key=repr)]
    if kind in (tuple, list):
        return [kind.__name__, *map(_written, value)]
    if kind is dict:
        return ["dict", *([_written(k), _written(v)] for k, v in value.items())]
    if (names := _fields(kind)) is None or kind.__qualname__ != kind.__name__:
        raise NotPlain(f"a {kind.__name__} is not plain data")
    fields = {name: _written(getattr(value, name)) for name in names}
    return ["record", kind.__module__, kind.__name__, fields]


def _built(written: Any) -> Any:
    match written:
        case None | bool() | int() | float() | str() | np.ndarray():
            return written
        case ["scalar", np.ndarray() as array]:
            return array[()]
        case ["table", columns]:
            return _table(_built(columns))
        case ["dict", *pairs]:
            return {_built(key): _built(value) for key, value in pairs}
        case ["record", str(module), str(name), dict(fields)] if MODULE.fullmatch(
            module
        ):
            kind = vars(import_module(module))[name]
            if isinstance(kind, type) and _fields(kind) is not None:
                return kind(**{key: _built(value) for key, value in fields.items()})
        case [str(name), *items] if name in COLLECTIONS:
            return COLLECTIONS[name](map(_built, items))
    raise NotPlain


def _column(column: Any) -> Any:
    """An array, a list of text, or the categories, codes and order of a categorical."""
    if column.dtype.name == "category":
        return [*column.cat.categories], column.cat.codes.to_numpy(), column.cat.ordered
    return [*column] if column.dtype.kind == "O" else column.to_numpy()


def _table(columns: dict[str, Any]) -> Any:
    import pandas as pd

    for name, column in columns.items():
        if isinstance(column, tuple):
            categories, codes, ordered = column
            columns[name] = pd.Categorical.from_codes(codes, categories, ordered)
    return pd.DataFrame(columns)


def _fields(kind: type) -> list[str] | None:
    """What one of our dataclasses or NamedTuples is made from. None for another type."""
    if not MODULE.fullmatch(kind.__module__):
        return None
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind) if field.init]
    names = getattr(kind, "_fields", None) if issubclass(kind, tuple) else None
    return None if names is None else [*names]
