"""Find Docker or Podman. The commands that we need are the same in both."""

import os
import shutil
import subprocess
from pathlib import Path

CHOICE = "COMPANION_CONTAINER"  # names an engine, and asks for it even on Linux
ENGINES = ("docker", "podman")
PATIENCE = 120  # seconds for an engine to answer, as it may have to wake


class ContainerError(ValueError):
    """Containers cannot be used. The message says why, and what to do."""


def find() -> str:
    """The program of the first engine that is running."""
    chosen, troubles = os.environ.get(CHOICE), []
    for program in filter(None, map(shutil.which, [chosen] if chosen else ENGINES)):
        try:
            ask(program, "info")
            return program
        except ContainerError as error:
            troubles.append(f"{name(program)} does not answer ({error}).")
    if troubles:
        raise ContainerError(
            f"{' '.join(troubles)} Start Docker Desktop, or run `podman machine start`."
        )
    if chosen:
        raise ContainerError(
            f"{CHOICE} is {chosen!r}, and there is no such program. Set it to docker or "
            "podman, or unset it."
        )
    raise ContainerError(
        "Install Docker or Podman, and students' code will run in a container."
    )


def name(program: str) -> str:
    return Path(program).stem.capitalize()


def ask(
    program: str, *arguments: str, timeout: float | None = PATIENCE, lines: int = 1
) -> str:
    """What a command prints. If it fails, the error holds its last `lines`."""
    try:
        done = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise ContainerError(f"It said nothing for {timeout:g} seconds") from None
    except OSError as error:
        raise ContainerError(str(error)) from None
    if done.returncode:
        raise ContainerError(last_words(f"{done.stdout}\n{done.stderr}", lines))
    return done.stdout


def last_words(log: str, lines: int = 1) -> str:
    """The end of an engine's complaint, less its pointer to its own help."""
    said = [line.strip()[:300] for line in log.splitlines()]
    said = [line for line in said if line and "--help'" not in line]
    return "\n".join(said[-lines:]) or "It gave no reason"
