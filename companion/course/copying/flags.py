"""A set's flags, and a page of evidence for each, in the course's `copying/`."""

import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from companion import content, files
from companion.course import names
from companion.course.authoring import private, variants
from companion.course.copying import matching, sources
from companion.course.copying.fingerprints import grams
from companion.course.copying.matching import Answer, Match, Work
from companion.course.gradebook.record import Record
from companion.course.gradebook.results import Result
from companion.course.gradebook.state import State
from companion.course.layout import TEMPLATES

FOLDER, KEPT, PAGE = "copying", "flags.json", "copying.html"
SHOWN = 3  # matches on one page


class Flag(NamedTuple):
    """What to tell the instructor, and the path of its page within the course."""

    text: str
    page: str


class Comparison:
    """Gathers one set's work. Teammates' is one piece, so they never match each other."""

    def __init__(self, state: State, problem_set: str) -> None:
        self.course, self.name = state.course, problem_set
        self.release = state.sets.release(problem_set)
        self.teams: dict[object, tuple[list[str], dict[str, Answer]]] = {}
        self.variants: dict[object, str] = {}

    def add(self, result: Result, record: Record) -> None:
        assert result.submission
        if (key := result.submission.hand_in.id) not in self.teams:
            self.teams[key] = [], sources.answers(record, self.release)
            if record.variant:
                self.variants[key] = record.variant
        self.teams[key][0].append(result.student)

    def flags(self) -> dict[str, Flag]:
        """By student. They are kept with a hash of all that they were made from."""
        course, folder = self.course, self.course.root / FOLDER / self.name
        own = private.load(course, self.name)
        paths = [
            *(sources.public(self.name), course.notebook("source", self.name)),
            *(entry.path for entry in own),
            *(variants.path(course, self.name, id) for id in self.variants.values()),
            *sources.modules(self.name),
            *content.chapters(),
            *sorted(Path(__file__).parent.glob("*.py")),
            *(Path(__file__).parents[1] / "templates" / n for n in (PAGE, "page.html")),
        ]
        key = files.digest(
            course.settings.title,
            self.release,
            *self.teams.values(),
            *(files.digest(path.read_bytes()) for path in paths if path.is_file()),
        )
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            kept = json.loads((folder / KEPT).read_bytes())
            flags = {student: Flag(*flag) for student, flag in kept["flags"].items()}
            pages = (course.root / flag.page for flag in flags.values())
            if kept["key"] == key and all(page.is_file() for page in pages):
                return flags
        (folder / KEPT).unlink(missing_ok=True)
        flags = self._compare(own)
        for page in {*folder.glob("*.html")} - {
            course.root / flag.page for flag in flags.values()
        }:
            page.unlink()
        if self.teams:
            files.write(folder / KEPT, json.dumps({"key": key, "flags": flags}))
        return flags

    def _compare(self, own: list[private.Private]) -> dict[str, Flag]:
        members = {
            Work(" and ".join(students), answers, given=self._given(key)): students
            for key, (students, answers) in self.teams.items()
            if answers
        }
        if not members:
            return {}
        source = self.course.notebook("source", self.name)
        solutions = sources.solutions(self.name, source, own)
        given = sources.given(self.name, self.release, own)
        flags: dict[str, Flag] = {}
        for work, matches in matching.find([*members], solutions, given).items():
            page = f"{FOLDER}/{self.name}/{names.folder(members[work][0])}.html"
            text = TEMPLATES.get_template(PAGE).render(
                title=self.course.settings.title,
                problem_set=self.name,
                work=work,
                matches=matches[:SHOWN],
                more=[match.other.name for match in matches[SHOWN:]],
                size=len(members),
                pieces=_pieces,
                listed=names.listed,
            )
            files.write(self.course.root / page, text)
            flags |= dict.fromkeys(members[work], Flag(_sentence(matches), page))
        return dict(sorted(flags.items()))

    def _given(self, key: object) -> frozenset[int]:
        if key not in self.variants:
            return frozenset()
        with suppress(ValueError):  # a damaged variant must not stop the reports
            file = variants.path(self.course, self.name, self.variants[key])
            return sources.given_to(variants.load(file), self.teams[key][1].values())
        return frozenset()


def _sentence(matches: list[Match]) -> str:
    others = [match.other.name for match in matches]
    questions = {a.question: None for match in matches for a in match.answers}
    return (
        f"Possible copying: much in common with {names.listed(others, SHOWN)} "
        f"(in {', '.join(questions)})."
    )


def _pieces(answer: Answer, shared: Iterable[int]) -> list[tuple[bool, str]]:
    """An answer's text, cut where it goes into or out of what is shared."""
    text, wanted = answer.text, set(shared)
    marked = [False] * len(text)
    code, words = grams(text, is_code=answer.is_code)
    spans = {span for h, places in code if h in wanted for span in places}
    for places in (places for h, places in words if h in wanted):
        for (start, end), (after, last) in pairwise(places):
            is_apart = "\n" in text[end:after]  # code may stand between two comments
            spans |= {(start, end if is_apart else after), (after, last)}
    for start, end in spans:
        marked[start:end] = [True] * (end - start)
    return [
        (is_shared, "".join(character for _, character in run))
        for is_shared, run in groupby(zip(marked, text, strict=True), lambda p: p[0])
    ]
