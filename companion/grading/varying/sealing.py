"""Every student's paper in one notebook, each to be opened only with an id of theirs.

    id -> scrypt -> (label, mask);  locks[label] xor mask = key;  key -> envelope

So the notebook lists nobody, and its order tells nothing. It keeps no secret from one
who knows a classmate's id, and need not: a `Seen` holds no answer. The names of the
fields here are a stored format.
"""

import base64
import hashlib
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from companion.grading.practice import codec
from companion.grading.practice.pack import Pack
from companion.grading.varying.issued import Issued, Seen

LABEL, KEY = 12, 16  # bytes
WINDOW = 2**15  # how far back zlib can look
BARE = " "  # marks a number without its leading zeros. No spelling has a space


@dataclass(frozen=True)
class ClassPack(Pack):
    """The pack of a set that differs by student.

    Attributes:
        salt: Makes the hashes of this paper unlike those of any other.
        common: The pieces of a paper that is nobody's. An envelope's pieces are
            compressed against these, so that what all share is stored once.
        locks: A masked key for each way to type an id, by its label.
        envelopes: Each student's initials and paper, by the label of their key.
        advice: Which ids will do, in words.
    """

    salt: str
    common: tuple[np.ndarray, ...]
    locks: dict[str, str]
    envelopes: dict[str, tuple[np.ndarray, ...]]
    advice: str

    def open(self, typed: object) -> tuple[str, Seen]:
        """The owner's initials, and their paper. Raises `ValueError`, with advice."""
        if isinstance(typed, bool) or not isinstance(typed, str | Integral):
            typed = ""
        if not (text := spelling(str(typed))):
            raise ValueError(
                'Type your id between the quotes of `paper = my_paper("")`, and run '
                f"that cell again. {self.advice}"
            )
        for form in _forms(text):
            label, mask = _halves(slow_hash(form, self.salt))
            if label in self.locks:
                return self._opened(_xor(base64.b64decode(self.locks[label]), mask))
        raise ValueError(
            f"No paper here is for the id {str(typed)[:80]!r}. Look for a slip in it. "
            f"{self.advice} If it is right, and above all if you joined late, download "
            "the notebook again or ask your instructor."
        )

    def _opened(self, key: bytes) -> tuple[str, Seen]:
        pieces = []
        for number, sealed in enumerate(self.envelopes[_label(key)]):
            inflater = zlib.decompressobj(zdict=self.common[number].tobytes())
            data = _masked(sealed.tobytes(), key, number)
            pieces.append(codec.from_bytes(inflater.decompress(data)))
        (initials, seen), *exercises = pieces
        return initials, replace(seen, exercises=tuple(exercises))


@dataclass(frozen=True)
class OwnPack(Pack):
    """The pack of a self-learner's paper, which has no secrets from them."""

    issued: Issued
    number: int


class Sealer:
    """Gathers a class's papers, one at a time.

    Args:
        salt: See `ClassPack`.
        sample: A paper that is nobody's.
    """

    def __init__(self, salt: str, sample: Seen) -> None:
        self.salt = salt
        self.common = [piece[:WINDOW] for piece in _pieces("", sample)]
        self.locks: dict[str, str] = {}
        self.envelopes: dict[str, tuple[np.ndarray, ...]] = {}

    def add(self, hashes: Iterable[str], initials: str, seen: Seen) -> int:
        """Seal a paper under the `slow_hash` of each id. Returns its size in bytes."""
        pieces, hashes = _pieces(initials, seen), sorted(hashes)
        key = hashlib.sha256(b"".join([*map(str.encode, hashes), *pieces])).digest()
        key, sealed = key[:KEY], []
        for number, piece in enumerate(pieces):
            deflater = zlib.compressobj(9, zdict=self.common[number])
            data = deflater.compress(piece) + deflater.flush()
            sealed.append(np.frombuffer(_masked(data, key, number), np.uint8))
        self.envelopes[_label(key)] = tuple(sealed)
        for label, mask in map(_halves, hashes):
            self.locks[label] = base64.b64encode(_xor(key, mask)).decode()
        return sum(map(len, sealed))

    def around(self, pack: Pack, advice: str) -> ClassPack:
        """That pack, with the papers in the order of their labels."""
        return ClassPack(
            *(pack.name, pack.cells, pack.exercises),
            self.salt,
            tuple(np.frombuffer(piece, np.uint8) for piece in self.common),
            dict(sorted(self.locks.items())),
            dict(sorted(self.envelopes.items(), key=lambda item: item[0])),
            advice,
        )


def spelling(id: str) -> str:
    """An id without its case, its spaces, or anything unseen that was pasted with it."""
    text = unicodedata.normalize("NFKC", id).casefold()
    return "".join(c for c in text if unicodedata.category(c)[0] not in "CZ")


def ways_in(ids: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """For each student, the forms of their ids that could be nobody else's.

    >>> ways_in({"ann": ["Ann Lee", "007"], "bo": ["07"], "cy": ["042"]})
    {'ann': ['annlee', '007'], 'bo': ['07'], 'cy': ['042', ' 42']}
    """
    owners = defaultdict(set)
    for student, own in ids.items():
        for text in filter(None, map(spelling, own)):
            for form in _forms(text):
                owners[form].add(student)
    ways: dict[str, list[str]] = {student: [] for student in ids}
    for form, (student, *others) in owners.items():
        ways[student] += [] if others else [form]
    return ways


def slow_hash(form: str, salt: str) -> str:
    """It takes about 50 ms, so that trying every possible id is slow."""
    digest = hashlib.scrypt(
        form.encode(), salt=salt.encode(), n=2**14, r=8, p=1, dklen=LABEL + KEY
    )
    return digest.hex()


def _forms(text: str) -> list[str]:
    """Spreadsheets and Python's integers both lose a number's leading zeros."""
    return [text, BARE + text.lstrip("0")] if text.isdecimal() else [text]


def _pieces(initials: str, seen: Seen) -> list[bytes]:
    """Each is small enough for zlib to find its like in the sample's."""
    words = (initials, replace(seen, exercises=()))
    return [*map(codec.to_bytes, (words, *seen.exercises))]


def _halves(hashed: str) -> tuple[str, bytes]:
    return hashed[: 2 * LABEL], bytes.fromhex(hashed[2 * LABEL :])


def _label(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[: 2 * LABEL]


def _masked(data: bytes, key: bytes, number: int) -> bytes:
    return _xor(data, hashlib.shake_256(key + str(number).encode()).digest(len(data)))


def _xor(one: bytes, other: bytes) -> bytes:
    return (int.from_bytes(one) ^ int.from_bytes(other)).to_bytes(len(one))
