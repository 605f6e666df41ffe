"""Who handed a paper in, by Gradescope's own record of it and never by the notebook."""

import json
from pathlib import Path

from companion.course import names
from companion.course.people.roster import Roster

METADATA = "submission_metadata.json"
REMEDY = (
    "Give the student on Gradescope the email address or student ID that the roster has "
    "for them. If they are new, add them to the roster, release the paper again and "
    "rebuild the autograder. Then regrade."
)


def senders(home: Path, roster: Roster) -> list[str]:
    """The id of each member of the submission. Raises `ValueError` if one is in doubt.

    A name is no evidence, and nor is what stands before the @ of an address.
    """
    try:
        users = json.loads((home / METADATA).read_bytes())["users"]
        given = [
            {kind: str(user.get(kind) or "").strip() for kind in ("email", "sid")}
            for user in users
        ]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        given = []
    if not given:
        raise ValueError(
            "Gradescope does not say whose submission this is, as under Test Autograder. "
            "A paper is marked by its student's variant, so upload it for a student."
        )
    owners = {
        text.casefold(): student
        for student in roster.students
        for text in roster.own_ids(student)
    }
    found = []
    for user in given:
        ids = [text for text in user.values() if text]
        matches = sorted({owners.get(text.casefold(), "") for text in ids} - {""})
        if len(matches) != 1:
            who = " and ".join(matches) or "nobody"
            said = names.printable(" and ".join(ids)) or "no id"
            raise ValueError(
                f"Gradescope gives {said}, which on the roster is {who}. {REMEDY}"
            )
        found += matches
    return sorted({*found})
