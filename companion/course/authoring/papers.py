"""Bring a set's variants up to date with the roster, and seal them for its notebook."""

import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from companion.course.authoring import locks, private, variants, varied
from companion.course.authoring.variants import SAMPLE
from companion.course.layout import Course
from companion.course.lms import enrolment
from companion.course.people.roster import Roster
from companion.grading.practice import codec
from companion.grading.practice.pack import Pack
from companion.grading.varying import sealing
from companion.grading.varying.issued import Issued
from companion.grading.varying.issuing import seed_for
from companion.inference.progress import is_watched, progress
from companion.notebooks import ProblemSet

MAX_STUDENTS = 2000


@dataclass
class Papers:
    """The papers of a class.

    Attributes:
        sample: A variant that is nobody's. It fixes the notebook's cells.
        notices: What the instructor should be told.
    """

    sample: Issued
    sealer: sealing.Sealer
    advice: str
    notices: list[str] = field(default_factory=list)

    def encode(self, pack: Pack) -> str:
        """The notebook's data."""
        return codec.encode(self.sealer.around(pack, self.advice), codec.MAX_READ)


def prepare(
    course: Course,
    author: varied.Author,
    taken: Collection[str],
    say: Callable[[str], object],
    redraw: bool,
) -> Papers:
    """Draw for those on the roster who have no variant or, to `redraw`, for all.

    `taken` are the names of the set's other cells.
    """
    paper, roster = author.paper, _roster(course, author.paper)
    ways = locks.ways_in(roster)
    home = variants.folder(course, paper)
    # The old variants stand until all the new ones are there.
    folder = home.with_name(f".{paper}.new") if redraw else home
    if not (redraw or home.exists()) and _was_released(course, paper):
        raise ValueError(
            f"{paper} has been released, but {home.relative_to(course.root)} is missing. "
            "Put back a copy of it, or add --redraw to draw every variant afresh."
        )
    sample = _sample(course, author, folder, afresh=redraw)
    for name in (slot.name for slot in sample.slots if slot.name in taken):
        raise ValueError(f"{paper} has a cell {name!r} already. Choose another name.")
    for line in locks.follow(folder, ways):
        say(line)
    places = {id: folder / variants.file_name(id) for id in roster.students}
    wanted = {id: file for id, file in places.items() if not file.exists()}
    _check_size(paper, sample, len(places))
    say(f"Variants to draw: {len(wanted)}. Kept: {len(places) - len(wanted)}.")
    with progress(f"Drawing {paper}", len(wanted)) as advance:
        tell = advance if is_watched() else _in_lines(len(wanted), say, advance)
        varied.issue_all(author, course.seed, sample.slots, wanted, tell)

    papers, stale = seal(course, paper, folder, roster, ways, author.origin)
    locks.remember(folder, ways)
    if redraw:
        papers.notices += set_aside(course, paper)
        folder.rename(home)
    if stale:
        papers.notices.append(
            f"The code of {paper} has changed since {stale} of its {len(places)} "
            "variants were drawn. They stay as they were, since students may have "
            "them. To draw all afresh, add --redraw."
        )
    if nameless := sum(not locks.initials(s.name) for s in roster.students.values()):
        papers.notices.append(
            f"The roster has no name for {nameless} of its students. They will see no "
            "initials, and so may not notice if they type a classmate's id."
        )
    return papers


def seal(
    course: Course,
    paper: str,
    folder: Path,
    roster: Roster,
    ways: dict[str, list[str]],
    origin: str = "",
) -> tuple[Papers, int]:
    """The papers of those in `ways`, and how many of them have another origin."""
    sample = variants.load(folder / SAMPLE)
    salt = _salt(course, paper)
    hashes = locks.hashes(folder, salt, (x for own in ways.values() for x in own))
    sealer, stale = sealing.Sealer(salt, sample.seen), 0
    for id, own in ways.items():
        issued = variants.load(folder / variants.file_name(id))
        if why := varied.difference(sample.slots, issued.slots):
            raise ValueError(f"The variant of {id} does not fit the notebook: {why}.")
        name = roster.students[id].name if id in roster.students else ""
        sealer.add(map(hashes.__getitem__, own), locks.initials(name), issued.seen)
        stale += issued.origin != origin
    return Papers(sample, sealer, locks.advice(roster)), stale


def set_aside(course: Course, paper: str) -> list[str]:
    """Take a set's variants out of use. Returns what to say, if it had any."""
    if not (home := variants.folder(course, paper)).exists():
        return []
    old = home.with_name(f"{paper}.until-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
    home.rename(old)
    return [
        f"The old variants are in {old.relative_to(course.root)}. All work is now marked "
        "by the new release, so every student needs the new notebook."
    ]


def _roster(course: Course, paper: str) -> Roster:
    if not (roster := enrolment.load(course.root)).students:
        raise ValueError(
            f"{paper} differs for each student, so it needs the class list. First run "
            "`companion course roster FILE --course DIR`, with your LMS's sheet or a "
            "table that has the columns id and name."
        )
    if len(roster.students) > MAX_STUDENTS:
        raise ValueError(
            f"The roster has {len(roster.students):,} students, and one notebook holds "
            f"the papers of {MAX_STUDENTS:,}. Make a course for each part of the class."
        )
    return roster


def _sample(
    course: Course, author: varied.Author, folder: Path, *, afresh: bool
) -> Issued:
    """Until the variants are in a notebook, they follow the author's edits."""
    if (file := folder / SAMPLE).exists():
        sample = variants.load(file)
        is_out = (folder / locks.OWNERS).exists() or _was_released(course, author.paper)
        if sample.origin == author.origin or (is_out and not afresh):
            return sample
        shutil.rmtree(folder)
    sample = author.issue(course.seed, "")
    for slot in sample.slots:
        private.check_name(slot.name, varied=True)
    variants.save(file, sample)
    return sample


def _check_size(paper: str, sample: Issued, students: int) -> None:
    """Refuse now what would be found too large after hours of drawing."""
    if (size := len(codec.encode(sample.seen, codec.MAX_READ))) * students > (
        codec.MAX_READ
    ):
        raise ValueError(
            f"A variant of {paper} takes {size / 1000:,.0f} KB, so a notebook of "
            f"{codec.MAX_READ // 2**20} MB has room for {codec.MAX_READ // size:,} "
            f"students, and not {students:,}. Use smaller tables, or fewer questions."
        )


def _was_released(course: Course, paper: str) -> bool:
    """Whether students may have a notebook with variants in it."""
    copy = course.notebook("release", paper)
    return copy.exists() and bool(ProblemSet.load(copy).asked)


def _salt(course: Course, paper: str) -> str:
    return f"{seed_for('salt', course.seed, paper):x}"


def _in_lines(
    total: int, say: Callable[[str], object], advance: Callable[[int], object]
) -> Callable[[int], None]:
    """Progress for a log: a line for every 25."""
    done = 0

    def tell(steps: int) -> None:
        nonlocal done
        advance(steps)
        if (done := done + steps) % 25 == 0:
            say(f"Drawn {done} of {total}.")

    return tell
