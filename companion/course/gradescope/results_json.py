"""What goes into Gradescope's results.json, and who may read each part.

A student reads at once only fixed words and what is wrong with their files. Whatever
their code could have written into waits until grades are published, since it could carry
the unseen inputs. Advice for the instructor goes into a hidden test.
"""

import re
from collections.abc import Iterable
from typing import Any

from companion.course.gradebook.record import Record

type Results = dict[str, Any]

RECEIVED = "Your work was received, but"
TELL = "Tell your instructor, who can mark it again."
OUR_FAULT = f"{RECEIVED} the autograder could not mark it. {TELL}"
TOO_SLOW = (
    f"{RECEIVED} marking it took too long. If a cell of your own runs for minutes or "
    "never ends, take it out and hand in again. Otherwise tell your instructor."
)
UNKNOWN = f"{RECEIVED} the autograder cannot tell which paper is yours. {TELL}"
LATER = "Received as {}. You will see your marks when they are published."
OUT_OF_MEMORY = f"{RECEIVED} the autograder seems to have run out of memory. {TELL}"


def not_marked(words: str, advice: str) -> Results:
    """Gradescope requires a score and has no way to hold work, so the 0 is explained."""
    words = f"Not marked. {words} The 0 that is shown is not your mark."
    tests = [_note("Not marked", words, "visible"), _for_instructor([advice])]
    return _results(0, words, tests)


def marked(
    name: str, record: Record, doubts: dict[str, str], advice: Iterable[str]
) -> Results:
    """`doubts` says why a person must confirm an exercise's mark."""
    words = LATER.format(name)
    tests = [
        {
            "name": exercise + " (to be confirmed)" * (exercise in doubts),
            "score": check.earned,
            "max_score": check.points,
            "status": "passed" if check.earned == check.points else "failed",
            # Gradescope allows only some HTML, and half a plot would be a jumble.
            "output": re.sub(r"<svg.*?</svg>", "", check.html, flags=re.DOTALL),
            "output_format": "html",
            "visibility": "after_published",
        }
        for exercise, check in record.checks.items()
    ]
    if record.notes:
        notes = "\n".join(record.notes)
        tests.append(_note("About your notebook", notes, "after_published", "passed"))
    if for_instructor := [*(f"{e}: {why}" for e, why in doubts.items()), *advice]:
        tests.insert(0, _for_instructor(for_instructor))
    if doubts:
        waiting = (
            f"The mark for {', '.join(doubts)} awaits your instructor: the autograder "
            "could not be sure of it. Please tell them."
        )
        tests.insert(0, _note("A mark awaits your instructor", waiting, "visible"))
        words += f" {waiting}"
    return _results(record.earned, words, tests)


def sealed(name: str, results: Results) -> Results:
    """For a paper: what a student sees at once is the same, however marking went.

    A doubt, a hold or a longer run follows only from a wrong answer. To be told of one
    would let a student find their numbers by handing in again and again.
    """
    tests = [
        test | {"visibility": "after_published"}
        if test["visibility"] == "visible"
        else test
        for test in results["tests"]
    ]
    return _results(results["score"], LATER.format(name), tests)


def _results(score: float, words: str, tests: list[Results]) -> Results:
    return {
        "score": score,
        "output": words,
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


def _for_instructor(lines: list[str]) -> Results:
    return _note("For the instructor", "\n".join(lines), "hidden")


def _note(name: str, text: str, visibility: str, status: str = "failed") -> Results:
    return {"name": name, "status": status, "output": text, "visibility": visibility}
