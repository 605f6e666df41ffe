"""A student's code with all that it showed, for whoever marks it.

What the student saved is read from their original. What our own run showed is kept in
their folder of autograded/, with the fingerprint of the work that was run.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup

from companion import files
from companion.course import names
from companion.course.database import Db
from companion.course.gradebook.record import MAX_SHOWN, shorten
from companion.course.gradebook.results import Result
from companion.course.layout import TEMPLATES
from companion.course.reports.prose import PICTURE
from companion.notebooks import ProblemSet, outputs, read_notebook, written
from companion.notebooks.outputs import Output
from companion.notebooks.reading import Node
from companion.notebooks.rerunning import Rerun

MAX_WORKING = 3 * 2**20  # characters of what the other cells show, in all

type Hide = Callable[[str], str]  # takes names out of a text


@dataclass(frozen=True)
class Analysis:
    """One piece of work.

    Attributes:
        answers: The student's code cells in the place of each hand-marked answer.
        working: Their other code cells.
        rerun: Our run of it, if there has been one as it now stands.
    """

    notebook: Node
    problem_set: ProblemSet
    answers: dict[str, list[written.Placed]]
    working: list[written.Placed]
    rerun: Rerun | None

    @classmethod
    def of(cls, root: Path, db: Db, result: Result, release: Any) -> "Analysis | None":
        """None if its original is lost."""
        assert result.submission
        try:
            notebook = read_notebook(
                (root / result.submission.hand_in.file).read_bytes()
            )
        except (OSError, ValueError):
            return None
        problem_set = ProblemSet(result.problem_set, release)
        answers = written.code_by_hand(notebook, problem_set)
        taken = {one.number for cells in answers.values() for one in cells}
        own = written.own_code(notebook, problem_set)
        working = [one for one in own if one.number not in taken]
        return cls(notebook, problem_set, answers, working, _kept(root, db, result))

    def saved(self, cell: written.Placed) -> list[Output]:
        return outputs.read(self.notebook.metadata.outputs[cell.number - 1])

    def outputs_of(self, question: str, hide: Hide = str) -> Markup:
        """What an answer's code showed, and where that is from."""
        if not (cells := self.answers.get(question)):
            return Markup()
        saved = outputs.bounded([one for cell in cells for one in self.saved(cell)])
        ours, troubles = None, []
        if rerun := self.rerun:
            numbers = [cell.number for cell in cells]
            found = [one for n in numbers for one in rerun.outputs.get(n, [])]
            ours = outputs.bounded(found)
            said = rerun.troubles.items()
            troubles = [t for n, ts in said if n <= numbers[-1] for t in ts]
            troubles[3:-3] = ["..."] * (len(troubles) > 6)
            if rerun.fault and numbers[-1] not in rerun.outputs:
                troubles.append(f"The run did not get this far. {rerun.fault}")
        return _macros().answer(saved, ours, troubles, self.problem_set.name, hide)

    def other_code(self, hide: Hide = str) -> Markup:
        """The rest of the student's code, folded."""
        cells, room, text = [], MAX_WORKING, MAX_SHOWN
        rerun = self.rerun or Rerun()
        for one in self.working:
            both = []
            for found in (rerun.outputs.get(one.number, []), self.saved(one)):
                both.append(outputs.bounded(found, room))
                room -= sum(output.size for output in both[-1])
            source = shorten(hide(one.cell.source), text)
            cells.append(
                (one.number, source, rerun.troubles.get(one.number, []), *both)
            )
            if (text := text - len(source) - 100) <= 0:
                break
        left = len(self.working) - len(cells)
        return _macros().working(cells, left, hide) if cells else Markup()


def outputs_of(found: Analysis | None, question: str, hide: Hide = str) -> Markup:
    if found is None:
        return Markup(
            "<p><em>The original is lost, so no output can be shown.</em></p>"
        )
    return found.outputs_of(question, hide)


def keep(root: Path, db: Db, result: Result, rerun: Rerun) -> None:
    kept = {"of": _fingerprint(db, result), **asdict(rerun)}
    files.write(_path(root, result), json.dumps(kept))


def _kept(root: Path, db: Db, result: Result) -> Rerun | None:
    """A file that is damaged, or of other work, is as good as none."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        kept = json.loads(_path(root, result).read_bytes())
        if kept["of"] == _fingerprint(db, result):
            return Rerun(
                {int(n): [Output(**o) for o in v] for n, v in kept["outputs"].items()},
                {int(n): said for n, said in kept["troubles"].items()},
                kept["fault"],
            )
    return None


def _path(root: Path, result: Result) -> Path:
    folder = names.folder(result.student)
    return root / "autograded" / folder / result.problem_set / ".rerun.json"


def _fingerprint(db: Db, result: Result) -> str:
    """It changes with the notebook, its files, the set and the limits."""
    query = "SELECT fingerprint FROM companion_marking WHERE id = ?"
    return db.execute(query, [result.notebook]).fetchone()[0]


def _macros() -> Any:
    return TEMPLATES.get_template("outputs.html", globals={"picture": PICTURE}).module


def style() -> Markup:
    """The CSS that these need."""
    return _macros().style()
