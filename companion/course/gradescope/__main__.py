"""Mark the one submission in a Gradescope container.

`run_autograder` has already written a result that says that marking failed. This replaces
it, or else leaves it and prints a traceback, which only the instructor sees.
"""

import json
import re
import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from companion import files
from companion.course import run
from companion.course.authoring import variants
from companion.course.authoring.catalogue import Sets
from companion.course.authoring.data_files import INDIVIDUAL
from companion.course.gradebook import record
from companion.course.gradescope import memory, results_json
from companion.course.gradescope.senders import senders
from companion.course.intake import archive
from companion.course.layout import SETTINGS, open_course
from companion.course.lms import enrolment
from companion.course.people import roster
from companion.course.settings import parse
from companion.notebooks import (
    MAX_BYTES,
    Limits,
    cannot_confine,
    read_notebook,
    recognise,
)
from companion.sandbox.limits import MB

STUDENT, TEAM = "student", "those who handed in"
MAX_FILES, MAX_TOTAL = 1000, 4 * MAX_BYTES
UNCONFINED = (
    "Students' code cannot be confined here, so none was run. Mark with `companion "
    "grade` on your computer, or build the autograder with --unconfined: a student's "
    "code could then read the seed and write its own result."
)
SETTLE = (
    "Gradescope cannot hold work. Download it, mark it in your course with `companion "
    "grade`, settle it there, and enter its mark here by hand."
)
# The kernel ends a process that outgrows the container, which looks like a crash.
KILLED = re.compile(r"crashed Python|MemoryError|RESOURCE_EXHAUSTED")
OVER_LIMIT = re.compile(r"MB of memory")


def autograde(home: Path, *, confined: bool = True) -> results_json.Results:
    """The results for the work in `home`/submission."""
    if (obstacle := cannot_confine()) and confined:
        return results_json.not_marked(
            results_json.OUR_FAULT, f"{UNCONFINED} {obstacle}"
        )
    with TemporaryDirectory() as scratch:
        root, given = Path(scratch, "course"), Path(scratch, "given")
        shutil.copytree(home / "source" / "course", root)
        if refusal := _copy(home / "submission", given / STUDENT):
            return results_json.not_marked(refusal, refusal)
        try:
            if (root / variants.FOLDER).exists() or (root / INDIVIDUAL).exists():
                _enrol(root, home)
        except ValueError as doubt:
            return results_json.not_marked(results_json.UNKNOWN, str(doubt))
        return _mark(given, root, confined=not obstacle)


def _enrol(root: Path, home: Path) -> None:
    """Make those who handed a paper in the team that the work's folder is named after."""
    people = enrolment.load(root)
    team = senders(home, people)
    students = people.students.values()
    roster.save(root, [replace(s, teams=(TEAM,) * (s.id in team)) for s in students])
    with (root / SETTINGS).open("a", encoding="utf-8") as settings:
        settings.write(f'\naliases.{STUDENT} = "{TEAM}"\n')


def _copy(submission: Path, to: Path) -> str:
    """Returns words for the student if there is nothing to mark, or far too much."""
    paths = [path for path in submission.rglob("*") if path.is_file()]
    size = sum(min(path.stat().st_size, MAX_BYTES) for path in paths)
    if len(paths) > MAX_FILES or size > MAX_TOTAL:
        return (
            f"You handed in over {MAX_FILES:,} files or {MAX_TOTAL // MB} MB. Hand in "
            "only your notebook, and any file that it needs."
        )

    def copy(source: str, target: str) -> None:
        """A huge file is refused by its size, so a hollow one of that size will do."""
        if (length := Path(source).stat().st_size) <= MAX_BYTES:
            shutil.copyfile(source, target)
        else:
            with Path(target).open("wb") as file:
                file.truncate(length)

    if paths:
        shutil.copytree(submission, to, symlinks=True, copy_function=copy)
        with archive.entries(to) as found:
            if found:
                return ""
    return "There is no notebook in what you handed in. Hand in your .ipynb file."


def _mark(given: Path, root: Path, *, confined: bool) -> results_json.Results:
    text = (root / SETTINGS).read_text(encoding="utf-8")
    settings, container = parse(text), memory.container_mb()
    wanted = settings.limits.get("memory_mb", Limits().memory // MB)
    allowed = memory.fitted(wanted, container)
    text = re.sub(r"(?m)^limits\.memory_mb.*", "", text)
    files.write(root / SETTINGS, f"{text}\nlimits.memory_mb = {allowed}\n")
    room = (
        f"The container has {container:,} MB, so a step may take {allowed:,g} MB of the "
        f"course's {wanted:,g}."
    )
    print(room, "Code is confined." if confined else "Code is NOT confined.")
    more = f"{room} If that is the cause, raise it in Autograder Settings and regrade."

    [name] = settings.sets
    summary = run.grade(given, root, confined=confined, workers=1)
    result = next(result for result in summary.results if result.status != "missing")
    with open_course(root) as course:
        is_paper = Sets(course).is_paper(name)
        shown = partial(results_json.sealed, name) if is_paper else dict
        if result.status == "held":
            at_intake = result.submission and result.submission.hold
            if at_intake and (
                words := _fault_in_files(given / STUDENT, Sets(course), name)
            ):
                return results_json.not_marked(words, result.reason)
            if is_paper and "course settle" in result.reason:
                more = SETTLE
            why = f"{result.reason}\n{more}"
            return shown(results_json.not_marked(results_json.OUR_FAULT, why))
        marking = record.load(run.survey(course).assignments[name], result.notebook)
    assert marking

    doubts, advice = dict(marking.doubts), [*result.flags]
    said = " ".join([*marking.notes, *(c.html for c in marking.checks.values())])
    if KILLED.search(said) or (allowed < wanted and OVER_LIMIT.search(said)):
        for exercise, check in marking.checks.items():
            if check.earned < check.points:
                doubts.setdefault(
                    exercise, "It may have lost marks for want of memory."
                )
        advice += [more] if doubts else []
    return shown(results_json.marked(name, marking, doubts, advice))


def _fault_in_files(folder: Path, sets: Sets, name: str) -> str:
    """What the student can put right. The reason for a hold is worded for instructors."""
    good, faults = [], []
    with archive.entries(folder) as found:
        notebooks = [entry for entry in found if ".ipynb" in entry.path.lower()]
        for entry in notebooks or found:
            try:
                recognise(read_notebook(entry.read()), [sets.load(name)])
                good.append(entry.path)
            except ValueError as fault:
                faults.append(f"{entry.path}: {fault}")
    if not good:
        return f"{' '.join(faults[:3])} Put that right, and hand in again."
    if len(notebooks) > 1:
        return (
            "There are several notebooks. Hand in again, with only the one that counts."
        )
    return ""


if __name__ == "__main__":
    home = Path(sys.argv[1])
    found = autograde(home, confined="--unconfined" not in sys.argv)
    files.write(home / "results" / "results.json", json.dumps(found, indent=1))
