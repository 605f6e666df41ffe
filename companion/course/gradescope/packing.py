"""Build the zip that Gradescope takes.

The zip carries this package, pins for what it depends on, and a course of one set.
"""

import io
import json
import re
import shlex
import zipfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from companion import content, files
from companion.course.authoring import variants
from companion.course.authoring.catalogue import Sets
from companion.course.gradescope import results_json
from companion.course.layout import SEED, SETTINGS, TEMPLATES, Course
from companion.course.lms import enrolment
from companion.course.people import roster

SPARE_SECONDS = 45  # Gradescope gives 0, and no words, to a run that it has to end

# What `run_autograder` says by itself, when Python cannot.
FAILURES = {
    "failed": results_json.not_marked(
        results_json.OUR_FAULT,
        "The autograder failed or was ended. The cause is in its output, if it had time "
        "to print one. Mend it, or raise the memory in Autograder Settings, and regrade.",
    ),
    "slow": results_json.not_marked(
        results_json.TOO_SLOW,
        "It was stopped just short of the timeout that the autograder was built for. "
        "Give it more CPU and memory in Autograder Settings, and regrade.",
    ),
    "killed": results_json.not_marked(
        results_json.OUT_OF_MEMORY,
        "The autograder was killed, which usually means that the container is too "
        "small. Raise its memory in Autograder Settings, and regrade.",
    ),
}


def build(
    course: Course, name: str, out: Path, *, confined: bool = True, minutes: int = 10
) -> None:
    """Write the zip. It holds the secret seed, any private exercises and any variants.

    `minutes` is the assignment's timeout on Gradescope. It stops itself in good time.
    """
    if not 1 <= minutes <= 40:
        raise ValueError("Gradescope's timeout is at most 40 minutes, and at least 1.")
    if obstacle := (sets := Sets(course)).obstacle(name):
        raise ValueError(obstacle)
    is_paper = sets.is_paper(name)
    failures = {
        key: shlex.quote(json.dumps(results_json.sealed(name, r) if is_paper else r))
        for key, r in FAILURES.items()
    }
    seconds = 60 * minutes - SPARE_SECONDS
    packed = {
        script: TEMPLATES.get_template(f"{script}.txt")
        .render(failures, confined=confined, seconds=seconds)
        .encode()
        for script in ("setup.sh", "run_autograder")
    }
    packed["requirements.txt"] = "".join(f"{pin}\n" for pin in _pins()).encode()
    for path in filter(Path.is_file, content.PACKAGE.rglob("*")):
        inner = path.relative_to(content.PACKAGE)
        if not {"_content", "__pycache__"} & set(inner.parts):
            packed[f"lib/companion/{inner.as_posix()}"] = path.read_bytes()
    for path in content.problem_sets():
        packed[f"lib/companion/_content/exercises/{path.stem}/{path.name}"] = (
            path.read_bytes()
        )

    modules = course.settings.private.get(name, [])
    own = {f"{i}_{Path(module).name}": module for i, module in enumerate(modules)}
    for inner_name, module in own.items():
        packed[f"course/{inner_name}"] = (course.root / module).read_bytes()
    lines = ["version = 1", f'sets = ["{name}"]']
    lines += [
        f"limits.{key} = {value}" for key, value in course.settings.limits.items()
    ]
    lines += [f"private.{name} = {json.dumps([*own])}"] if own else []
    packed[f"course/{SETTINGS}"] = "\n".join(lines).encode()
    packed[f"course/{SEED}"] = str(course.seed).encode()
    release = course.notebook("release", name)
    packed[f"course/release/{name}/{release.name}"] = release.read_bytes()
    for inner_name, path in sets.data(name).shared.items():
        for step in ("source", "release"):
            packed[f"course/{step}/{name}/{inner_name}"] = path.read_bytes()
    for own_files in (folders := sets.data(name).folders).values():
        for path in own_files.values():
            packed[f"course/{path.relative_to(course.root).as_posix()}"] = (
                path.read_bytes()
            )
    packed |= _class_of(course, name) if is_paper or folders else {}

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for inner_name, data in sorted(packed.items()):
            info = zipfile.ZipInfo(inner_name)
            info.create_system = 3  # Unix, so that the scripts stay executable
            info.external_attr = (0o100755 if data[:2] == b"#!" else 0o100644) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    files.write(out, buffer.getvalue())


def _class_of(course: Course, paper: str) -> dict[str, bytes]:
    """Every variant, and the ids by which to find its student. Names stay behind."""
    students = enrolment.load(course.root).students.values()
    known = (text for student in students for _, text in student.person.ids)
    if not any("@" in text or any(map(str.isdigit, text)) for text in known):
        raise ValueError(
            "Gradescope knows a student by their email address and student ID, and the "
            "roster seems to have neither. Give `companion course roster` a table with "
            "a column for one of them."
        )
    with TemporaryDirectory() as scratch:
        roster.save(Path(scratch), [replace(s, name="", teams=()) for s in students])
        packed = {f"course/{roster.ROSTER}": Path(scratch, roster.ROSTER).read_bytes()}
    for student in variants.students(course, paper):
        path = variants.path(course, paper, student)
        packed[f"course/{path.relative_to(course.root).as_posix()}"] = path.read_bytes()
    return packed


def _pins() -> list[str]:
    """The versions that marks are given with here. What only Linux has stays loose."""
    pins = []
    for text in metadata.requires("bayes-companion") or []:
        if "extra ==" not in text and (match := re.match(r"([\w.-]+)(\[.*\])?", text)):
            found = [d.version for d in metadata.distributions(name=match[1])]
            pins.append(f"{match[0]}=={found[0]}" if found else text)
    return pins
