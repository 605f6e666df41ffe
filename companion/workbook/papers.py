"""What a student calls in a paper: `my_paper`, and then `paper.show` and its tables."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from companion.grading.feedback.render import as_html
from companion.grading.judging.silence import silenced
from companion.grading.practice import codec
from companion.grading.practice.pack import Pack
from companion.grading.varying.issued import Seen
from companion.grading.varying.sealing import ClassPack, OwnPack
from companion.grading.varying.story import story
from companion.notebooks.reading import Node
from companion.problems.registry import PRACTICE
from companion.workbook import checking

HANDED_IN = (
    ".my_paper"  # the marker leaves here the paper of whoever handed the work in
)
TYPED = re.compile(
    r"""(?m)^[^#\n]*\bmy_paper\(\s*(?:id *= *)?(?:"(.*?)"|'(.*?)'|(\d+))"""
)


class NoPaper(ValueError):
    """Jupyter shows its words alone, with no traceback, and Run All stops there."""

    def _render_traceback_(self) -> list[str]:
        return textwrap.wrap(str(self), 88)


class Paper:
    """Your own paper. Its tables are attributes, such as `paper.data`."""

    def __init__(self, seen: Seen) -> None:
        self._seen = seen
        vars(self).update(codec.copied(seen.tables))

    def __repr__(self) -> str:
        tables = "".join(f", paper.{name}" for name in self._seen.tables)
        return f"<your paper: try paper.show(){tables}>"

    def show(self, name: str = "") -> None:
        """Show the question of this name or, with none, the story and the tables."""
        statements = self._seen.statements
        if name and name not in statements:
            guesses = get_close_matches(str(name), statements, n=1) or statements
            raise NoPaper(f"There is no question {name!r}. Try {', '.join(guesses)}.")
        text = statements[name] if name else story(self._seen)
        checking.display(text, markdown=text)

    def try_out(self, numbers: Mapping[str, float], name: str = "") -> None:
        """Judge numbers for the practice table, and name any mistake in your method.

        Args:
            numbers: As your report gives them, but for `paper.practice`.
            name: The question, if more than one asks for numbers.
        """
        if not self._seen.exercises:  # it is being marked
            return
        asking = [e for e in self._seen.exercises if hasattr(e.recorded, "try_out")]
        if len(found := [e for e in asking if name in ("", e.name)]) != 1:
            options = " or ".join(f'"{exercise.name}"' for exercise in asking)
            raise NoPaper(
                f"Say which question, as in paper.try_out(numbers, {options})."
                if asking
                else "No question of this paper has a practice table."
            )
        key: Any = found[0].recorded
        with silenced():
            verdict = key.try_out(numbers)
        checking.display(verdict.message, html=as_html(verdict))


def my_paper(id: str | int = "") -> Paper:
    """Open your own paper, and let `check` and `hint` know its questions.

    You are marked on the paper that is yours, whatever id is typed here.

    Args:
        id: One that your instructor's class list has for you. Case and spaces do not
            matter. A paper from `companion practice` needs none.
    """
    if (handed_in := Path(HANDED_IN)).is_file():
        return Paper(codec.decode(handed_in.read_text(encoding="ascii")))
    pack = checking.loaded()
    if isinstance(pack, OwnPack):
        return Paper(pack.issued.seen)
    if not isinstance(pack, ClassPack):
        raise NoPaper(
            'First run the folded cell above, which begins "# Run this cell".'
        )
    try:
        with silenced():
            initials, seen = pack.open(id)
    except ValueError as error:
        raise NoPaper(error) from None
    PRACTICE.update((exercise.name, exercise) for exercise in seen.exercises)
    print(whose(id, initials))
    return Paper(seen)


def typed_in(notebook: Node, data: str) -> tuple[Seen, str]:
    """The paper that a saved notebook opens, with its checks, and whose it is."""
    with silenced():
        if isinstance(pack := Pack.read(data), OwnPack):
            return replace(pack.issued.seen, exercises=pack.exercises), ""
        if not isinstance(pack, ClassPack):
            raise ValueError(codec.DAMAGED)
        code = "\n".join(c.source for c in notebook.cells if c.cell_type == "code")
        *_, id = ["", *("".join(found) for found in TYPED.findall(code))]
        initials, seen = pack.open(id)
    return seen, whose(id, initials)


def whose(id: str | int, initials: str) -> str:
    """A slip in an id may make a classmate's, and the work would then earn nothing."""
    if not initials:
        return f"This is the paper for the id {id!r}. Make sure that it is yours."
    return (
        f"This is the paper of {initials} If those are not your initials, mend the id."
    )
