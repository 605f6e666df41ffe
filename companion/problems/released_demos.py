"""Know a cell that only draws results by its code, whichever release it came from.

A student's workbook is never overwritten, and may be older or newer than the course.
"""

import hashlib
import json
from functools import cache

from companion import content

# The `digest` of each such cell that a release had, and today's problem sets lack.
FORMER = """
ac1fe077da6b 319c8a8e2613 bd334b631008 002ef1a36968 4b6c5ffdb52e 7a6c3e50b9f5
940043765b4c 9bcfb134a8e4 7b2ade934061 f1d292504516 a45bc134f7d8 87afd8c65a45
da3879182a37 1a85506e463d a182445c6194 4a4476c473a9 cea44f7aa56a 03864aec9398
4d787236a7bd 4fb33d756a6a 66a3186e808b 13d8eefd96cf 477d9a077b99 b0971534af9c
c4bf6a973dcb 450d8ae3b958 2bf191d46c27 3ea3ba32f4a6 8a30d8b2a3dc b263977d6809
37f113f4fbea 12eb520073e4 40149d01ea7f b4b323a626e9 e05e5464e2cf 8d5a89eb0102
3a7c376e5982 25b8934b26e5 ba05c2ae6940 c20081c0f2a1 c336645ccb21 aab4a79b4ec2
"""


def is_released_demo(source: str) -> bool:
    """Whether this is such a cell, unchanged but for its spaces."""
    return digest(source) in _digests()


def digest(source: str) -> str:
    """A short hash of a cell without its spaces."""
    text = "".join(source.split()).encode(errors="replace")
    return hashlib.sha256(text).hexdigest()[:12]


def demos() -> list[str]:
    """The code of each cell tagged `demo` in today's problem sets."""
    return [
        "".join(cell["source"])
        for path in content.problem_sets()
        for cell in json.loads(path.read_bytes())["cells"]
        if "demo" in cell["metadata"].get("tags", [])
    ]


@cache
def _digests() -> set[str]:
    return {*FORMER.split(), *map(digest, demos())}
