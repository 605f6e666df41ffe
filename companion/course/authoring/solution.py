"""One student's worked solution, from their stored variant."""

import json
from collections.abc import Collection
from pathlib import Path

import nbformat

from companion.course import names
from companion.course.authoring import composing, papers, variants
from companion.course.layout import Course
from companion.course.lms import enrolment
from companion.course.people.identity import Directory
from companion.course.people.roster import Roster
from companion.grading.practice.pack import Pack
from companion.grading.varying import sealing
from companion.notebooks import cells, packs
from companion.notebooks import papers as paper_cells


def write(course: Course, paper: str, asked: str, out: Path) -> list[str]:
    """Write the notebook, which holds nobody else's paper. Returns what to say."""
    folder, released = variants.folder(course, paper), course.notebook("release", paper)
    if not (folder.exists() and released.exists()):
        raise ValueError(
            f"This course has no variants of {paper}. A paper gets them from `companion "
            f"course release {paper}`, and the solutions of a plain set are in source/."
        )
    if out.resolve().is_relative_to(course.root / "release"):
        raise ValueError(
            "Students are given what is in release/. Choose another place."
        )
    roster = enrolment.load(course.root)
    student = _student(course, paper, roster, asked)
    issued = variants.load(variants.path(course, paper, student))

    notebook = nbformat.read(released, 4)
    named = cells.named(notebook)
    pack = Pack.read(packs.lift(named[packs.ID]["source"])[1] or "")
    sealed, _ = papers.seal(
        course, paper, folder, roster, sealing.ways_in({student: [student]})
    )
    named[packs.ID]["source"] = packs.holding(sealed.encode(pack))
    lacking = _from_source(course, paper, named, but=issued.worked.keys())
    lacking += [
        s.name
        for s in issued.slots
        if s.kind == "code" and not issued.worked[s.name].solution
    ]
    for cell in notebook.cells:
        if cell.get("id") == paper_cells.WHO:
            typed = json.dumps(student, ensure_ascii=False)
            cell.source = paper_cells.OPENING.format(typed)
    preface = (
        "It is for one student's variant, with the rubrics. Keep it from the class."
    )
    paper_cells.solve(notebook, issued, preface)
    paper_cells.save(notebook, out)
    lines = [f"Wrote {out}, the solution for {student}."]
    if lacking:
        lines.append(f"No solution was written for {', '.join(lacking)}: left blank.")
    return lines


def _student(course: Course, paper: str, roster: Roster, asked: str) -> str:
    """By any id of theirs, or by their name. One who has left goes by their old id."""
    own = {id for id in roster.students if names.key(id) == names.key(asked)}
    if not own and variants.path(course, paper, asked).exists():
        return asked
    directory = Directory(roster.people)
    found = sorted(own or directory.by_id(asked) or directory.by_name(asked))
    if len(found) != 1:
        who = f"could be {names.listed(found)}" if found else "is not on the roster"
        raise ValueError(f"{asked!r} {who}. Give the student's id.")
    if not variants.path(course, paper, found[0]).exists():
        raise ValueError(
            f"{found[0]} has no variant yet. Run `companion course release {paper}`."
        )
    return found[0]


def _from_source(
    course: Course, paper: str, named: dict[str, cells.Cell], but: Collection[str]
) -> list[str]:
    """Fill in the answers that are the same for all. Returns those that have none."""
    source, lacking = course.notebook("source", paper), []
    solved = cells.named(nbformat.read(source, 4)) if source.exists() else {}
    for name, cell in solved.items():
        if cells.meta(cell).get("solution") and name in named and name not in but:
            if composing.UNSOLVED in cell["source"]:
                lacking.append(name)
            else:
                named[name]["source"] = cell["source"]
    return lacking
