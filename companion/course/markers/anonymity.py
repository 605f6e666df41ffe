"""Take names, ids and file names out of what students wrote."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from companion.course.gradebook.results import Result
from companion.course.gradebook.state import State

HIDDEN = "(hidden)"
# Scripts that put no spaces between words are left out, as a name in one has no edges.
LETTER = "0-9A-Za-z\u00c0-\u052f"
EMAIL = r"(?<![\w.+-])[\w.+-]+@(?:[\w-]+\.)+(?:edu|com|org|net|[a-z]{2})\b"
# What gives a student away, whoever they are. The first group is left as it is.
TELLTALES = (
    r"""(\bmy_paper\(\s*)(?:id *= *)?(?:\w?"[^"\n]*"|\w?'[^'\n]*'|\d+)""",
    r"(This is the paper (?:of|for the id) ).*",  # with their initials
    r"((?:/home/|/Users/|:\\+Users\\+))[^/\\\n]{1,60}",  # as in a warning's path
)


class Mask:
    """Hides everyone's full name and ids, and each part of the writer's own name."""

    def __init__(self, state: State) -> None:
        self.state = state
        known = [text for id in state.names for text in self._of(id)]
        # A classmate called "max" must not cost everyone that word.
        self.anyone = _any_of([t for t in known if not t.isalpha()], re.IGNORECASE)

    def _of(self, student: str) -> list[str]:
        name = self.state.names[student]
        last, _, first = name.partition(",")
        return [student, name, f"{first} {last}", *self.state.roster.own_ids(student)]

    def of(self, owners: list[Result]) -> Callable[[str], str]:
        """A function that hides them in any text from one piece of work."""
        patterns = [re.compile(EMAIL), *self._patterns(owners)]

        def hide(text: str) -> str:
            for telltale in TELLTALES:
                text = re.sub(telltale, rf"\1{HIDDEN}", text)
            for pattern in patterns:
                text = pattern.sub(HIDDEN, text)
            return text

        return hide

    def _patterns(self, owners: list[Result]) -> list[re.Pattern[str]]:
        own, parts = [], []
        for owner in owners:
            assert owner.submission
            hand_in, team = owner.submission.hand_in, owner.submission.owner.team
            sender, paths = hand_in.sender, [hand_in.sender.file, *hand_in.beside]
            own += [*self._of(owner.student), sender.student, sender.lms_id, team]
            own += [*paths, *(PurePosixPath(path).name for path in paths)]
            own += [id.partition("@")[0] for id in self._of(owner.student)]
            for word in re.split(r"[\s,-]+", f"{owner.name} {sender.name}"):
                parts += [word.capitalize(), word.upper(), word * (not word.islower())]
        return [_any_of(own, re.IGNORECASE), self.anyone, _any_of(parts)]


def _any_of(texts: Iterable[str], flags: int = 0) -> re.Pattern[str]:
    """Whole words, but no initial or small number, which could be part of an answer."""
    kept = {t.strip() for t in texts if not re.fullmatch(r"\s*(.?|\d{1,4})\s*", t)}
    choices = "|".join(
        r"[\s_]+".join(map(re.escape, text.split()))
        for text in sorted(kept, key=len, reverse=True)
    )
    before, after = rf"(?<![{LETTER}\\])(?<!\d\.)", rf"(?![{LETTER}])"
    return re.compile(f"{before}(?:{choices or '(?!)'}){after}", flags)
