"""Decide whether containers are needed, build their image, and try it."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from companion.sandbox.confinement import cannot_confine
from companion.sandbox.containers import engine, recipe
from companion.sandbox.containers.engine import ContainerError
from companion.sandbox.limits import HEADROOM, MB, Limits

NOBODY = "65534:65534"
RESERVED = 2048 * MB  # for the libraries, and the files that a notebook is given

type Say = Callable[[str], object]


@dataclass(frozen=True)
class Image:
    """One that is built, and what its containers were found to have.

    Attributes:
        program: The engine's.
        confines: Whether Landlock and seccomp work inside. If not, the container is the
            only barrier, so none may serve a second notebook.
        cores: Those of the engine's virtual machine, which may have fewer than we do.
        memory: Likewise, the bytes that are free there.
    """

    program: str
    tag: str
    confines: bool = False
    cores: int = 1
    memory: int = 0

    def workers(self, limits: Limits) -> int:
        return max(1, min(self.cores, self.memory // limits.memory))

    def command(self, call: str, limits: Limits, *options: str) -> list[str]:
        """Runs a function of `relay` in a new container, which shares nothing with us."""
        # Backstops, beyond the limits at which the meter stops a step.
        memory = int(HEADROOM * (limits.memory + limits.disk)) + RESERVED
        return [
            *(self.program, "run", "--rm", "--interactive", "--pull=never"),
            *("--network=none", "--read-only", "--tmpfs=/tmp", f"--user={NOBODY}"),
            *("--cap-drop=all", "--security-opt=no-new-privileges"),
            *(f"--memory={memory}", f"--pids-limit={4 * limits.threads}"),
            "--log-driver=none",  # or the engine would keep every reply on disk
            "--entrypoint=python3",
            *(*options, self.tag, "-Pc"),
            f"from companion.sandbox.containers import relay; relay.{call}()",
        ]


def image_if_needed(say: Say = str) -> Image | None:
    """None if the kernel can confine. Raises `ContainerError` if nothing can."""
    reason = None
    if not (os.environ.get(engine.CHOICE) or (reason := cannot_confine())):
        return None
    try:
        program = engine.find()
    except ContainerError as error:
        raise ContainerError(f"{reason or ''} {error}".strip()) from None
    image = _tried(program, _built(program, say))
    say(
        f"Students' code runs in {engine.name(program)}, with no network."
        + " Its kernel has no Landlock, so each notebook gets a new container, which is "
        "slower." * (not image.confines)
    )
    return image


def _built(program: str, say: Say) -> str:
    tag = recipe.tag(files := recipe.files())
    with suppress(ContainerError):
        engine.ask(program, "image", "inspect", tag)
        return tag
    say(
        f"Building an image in {engine.name(program)}. The first time, that needs the "
        "network and some minutes."
    )
    with TemporaryDirectory(prefix="companion-") as folder:
        for name, data in files.items():
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        try:
            engine.ask(program, "build", "--tag", tag, folder, timeout=None, lines=12)
        except ContainerError as error:
            raise ContainerError(
                f"{engine.name(program)} could not build the image. See that it has the "
                f"network and 5 GB of disk. Its last words were:\n{error}"
            ) from None
    return tag


def _tried(program: str, tag: str) -> Image:
    try:
        said = engine.ask(*Image(program, tag).command("describe", Limits()))
        found = json.loads(engine.last_words(said))
    except ValueError as error:
        raise ContainerError(
            f"{engine.name(program)} could not start a container ({error})."
        ) from None
    if (python := found.pop("python")) != recipe.PYTHON:
        raise ContainerError(
            f"The image has Python {python}, and must have {recipe.PYTHON} as we do. Set "
            f"{recipe.BASE} to one that has."
        )
    return Image(program, tag, **found)
