"""What the image is made of: this Python, these libraries' versions, and this package.

Nothing of any course is in it, and nor is the book with its solved notebooks.
"""

import hashlib
import os
import re
import sys
from importlib import metadata

from companion.sandbox.confinement import PACKAGE
from companion.sandbox.containers.engine import ContainerError

BASE, MORE = "COMPANION_BASE_IMAGE", "COMPANION_LIBRARIES"
PYTHON = "{}.{}".format(*sys.version_info)  # pickled code suits only one such version
LABEL = "bayes-companion"
LEFT_OUT = {"_content", "__pycache__"}
REQUIREMENT = re.compile(r"([\w.-]+) *(?:\[(.*?)\])?")
EXTRA = re.compile(r"""extra *== *["'](.*?)["']""")

# The libraries come first, so that a new version of the package alone is built quickly.
# All is compiled now, as nothing can be written later.
DOCKERFILE = """\
FROM {base}
LABEL {label}=sandbox
COPY requirements.txt versions.txt /opt/
RUN python3 -m pip install --quiet --no-cache-dir --target /tmp/uv uv \\
 && /tmp/uv/bin/uv pip install --quiet --system --no-cache \\
    --requirements /opt/requirements.txt --constraints /opt/versions.txt \\
 && rm -r /tmp/uv \\
 && (python3 -m compileall -qq -j 0 -x '/tests?/' /usr/local/lib || true)
COPY companion /opt/lib/companion
RUN python3 -m compileall -q /opt/lib && chmod -R a+rX /opt/lib
ENV PYTHONPATH=/opt/lib HOME=/tmp
"""


def files() -> dict[str, bytes]:
    """The folder that the engine builds from."""
    base = os.environ.get(BASE) or f"python:{PYTHON}-slim"
    if not re.fullmatch(r"\w[\w.:/@-]*", base):
        raise ContainerError(f"{BASE} is {base!r}, which is not the name of an image.")
    wanted = [*_needs("bayes-companion"), *_more()]
    texts = {
        "Dockerfile": DOCKERFILE.format(base=base, label=LABEL),
        "requirements.txt": "\n".join(wanted),
        "versions.txt": "\n".join(versions(wanted)),
    }
    found = {name: text.encode() for name, text in texts.items()}
    for path in PACKAGE.rglob("*"):
        parts = path.relative_to(PACKAGE).parts
        is_hidden = any(part.startswith(".") for part in parts)
        if path.is_file() and LEFT_OUT.isdisjoint(parts) and not is_hidden:
            found["/".join(["companion", *parts])] = path.read_bytes()
    return found


def tag(files: dict[str, bytes]) -> str:
    """A name that changes with anything in the image, so a stale one is never used."""
    digest = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()
    return f"localhost/{LABEL}-sandbox:{digest[:16]}"


def versions(requirements: list[str]) -> list[str]:
    """The installed version of all that these lead to, as `name==version`.

    They are only constraints, so one that Linux does not need is not installed.
    """
    pins, seen, waiting = set(), set(), [*requirements]
    while waiting:
        match = REQUIREMENT.match(waiting.pop())
        if not match or match[0] in seen:
            continue
        seen.add(match[0])
        if found := _installed(match[1]):
            pins.add(f"{found.name}=={found.version.partition('+')[0]}")
            waiting += _needs(match[1], re.findall(r"[\w.-]+", match[2] or ""))
    return sorted(pins)


def _installed(name: str) -> metadata.Distribution | None:
    """Not one of setuptools' own copies, which importing it adds to the path."""
    path = [folder for folder in sys.path if not folder.endswith("_vendor")]
    return next(iter(metadata.distributions(name=name, path=path)), None)


def _needs(name: str, extras: list[str] | None = None) -> list[str]:
    return [
        text
        for text in metadata.requires(name) or []
        if not (only_for := EXTRA.findall(text)) or {*only_for} & {*(extras or ())}
    ]


def _more() -> list[str]:
    """Other libraries that the instructor lets students use."""
    names = sorted(os.environ.get(MORE, "").replace(",", " ").split())
    for name in names:
        is_name = re.fullmatch(r"\w[\w.-]*", name)
        if not (is_name and _installed(name)):
            raise ContainerError(
                f"{MORE} has {name!r}, which is not the name of an installed library. "
                "Install it beside the companion, so that the image has the same version."
            )
    return names
