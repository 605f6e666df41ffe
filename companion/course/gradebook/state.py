"""Who has handed in what, and what still has to be marked."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from companion import files
from companion.course import database, names
from companion.course.authoring.catalogue import Sets, checker
from companion.course.database import ensure, stamp
from companion.course.gradebook import record, teammates
from companion.course.gradebook.assignment import Assignment
from companion.course.gradebook.lateness import Lateness, lateness
from companion.course.gradebook.papers import Papers
from companion.course.intake import latest, mirror
from companion.course.intake.latest import Submission
from companion.course.layout import Course
from companion.course.people import roster

NOT_MARKED = "It has not been marked as things now stand: run `companion grade`."
UPGRADED = (
    "The rest of {0} was marked by another version of the companion, whose marks may "
    "differ. To mark the whole set by this one, grade with --again --set {0}."
)


def _name(submission: Submission) -> str:
    owner = submission.owner
    return owner.person.name if owner.team else submission.hand_in.sender.name


class State:
    """Making one brings the gradebook into line with the hand-ins and the settings.

    Any automatic mark that no longer stands is removed at once, so none is ever stale.
    """

    def __init__(self, course: Course, sets: Sets, people: roster.Roster) -> None:
        self.course, self.sets, self.roster = course, sets, people
        settings = course.settings
        current = latest.current(course, people)
        self.submissions = {(s.student, s.problem_set): s for s in current}
        self.names = {s.student: _name(s) for s in current[::-1]}
        self.names |= {s.student: name for s in current if (name := _name(s))}
        self.names |= {student.id: student.name for student in people.students.values()}
        self.warnings = self._unknown_students()
        self.papers = Papers(course, current, self.names, self.keys)
        self.lateness: dict[tuple[str, str], Lateness] = {}

        used = {*settings.sets, *settings.due, *(s.problem_set for s in current)}
        query = """
            SELECT name FROM assignment
            WHERE id IN (SELECT assignment_id FROM submitted_assignment)"""
        touched = used | {row[0] for row in course.db.execute(query)}
        ready = [
            n for n in settings.known_sets if n in touched and not sets.obstacle(n)
        ]
        self.problem_sets = [name for name in ready if name in used]
        with database.transaction(course.db):
            for student, name in self.names.items():
                database.save_student(course.db, student, name)
            self.assignments = {
                name: Assignment(
                    course.db, name, sets.release(name), settings.due.get(name)
                )
                for name in ready
            }
            for name, assignment in self.assignments.items():
                self._reconcile(assignment)
                self.warnings += sets.data(name).unreleased()
                if settings.due.get(name, assignment.due) != assignment.due:
                    self.warnings.append(
                        f"The due date of {name} was changed in nbgrader, and that one "
                        "counts until you change the one in course.toml."
                    )
        mirror.show(course, current, self.assignments)

    def keys(self, student: str) -> set[str]:
        """Every id by which course.toml may name a student."""
        return {names.key(id) for id in (student, *self.roster.own_ids(student))}

    def matching(self, problem_set: str, student: str) -> list[Submission]:
        """The submissions for a set and from a student. "" stands for any."""
        found = [
            submission
            for (who, name), submission in self.submissions.items()
            if problem_set in ("", name)
            if not student or names.key(student) in self.keys(who)
        ]
        if student and not found:
            raise ValueError(
                f"{student!r} has handed in nothing for {problem_set or 'any set'}."
            )
        return found

    def hold(self, submission: Submission) -> str:
        """Why a submission cannot be sent for marking, if it cannot."""
        name = submission.problem_set
        return (
            submission.hold
            or self.sets.obstacle(name)
            or self.papers.hold(submission)
            or self.sets.data(name).hold(self._data_ids(submission))
        )

    def data_files(self, submission: Submission) -> dict[str, Path]:
        """Those that it is marked with, by the paths at which it finds them."""
        return self.sets.data(submission.problem_set).of(self._data_ids(submission))

    def _data_ids(self, submission: Submission) -> list[str]:
        """What the folder of its own data files may be called: a team's, after a member."""
        team = submission.owner.team
        if team and self.sets.data(submission.problem_set).folders_of([team]):
            return [team]
        members = self.papers.teams[submission.hand_in.id] if team else []
        members = members or [submission.student]
        own = [id for one in members for id in (one, *self.roster.own_ids(one))]
        return [team, *own] if len(members) > 1 else own

    def fingerprint(self, submission: Submission, *, with_data: bool = True) -> str:
        checks = self.sets.fingerprint(submission.problem_set)
        # A copy's folder is named after a hash of its bytes.
        beside = [
            (name, PurePosixPath(kept).parent.name)
            for name, kept in sorted(submission.hand_in.beside.items())
        ]
        if with_data:
            data = self.sets.data(submission.problem_set)
            beside += data.digests(self._data_ids(submission))
        variant = self.papers.fingerprint(submission)
        return files.digest(checks, submission.hand_in.digest, *beside, *variant)

    def pending(self) -> list[Submission]:
        """Set by set, those that are new or changed, or met a fault of ours last time.

        An upgrade moves no mark, and no set is marked by two versions of the checks.
        So while another version's marks stand, the rest of that set waits.
        """
        waiting = []
        for name, assignment in self.assignments.items():
            if self.marked_before_upgrade(name):
                self.warnings.append(
                    f"{name} was marked by another version of the companion. Its marks "
                    f"stand, unless you grade with --again --set {name}."
                )
                continue
            markings = assignment.markings()
            for submission in self._of(name):
                last = markings.get(names.folder(submission.student))
                is_due = last and (last["retry"] or last["checker"] != checker())
                if is_due and not self.hold(submission):
                    waiting.append(submission)
        return waiting

    def marked_before_upgrade(self, problem_set: str) -> list[Submission]:
        """Those whose marks come from another version of the checks or the libraries."""
        markings = self.assignments[problem_set].markings()
        return [
            submission
            for submission in self._of(problem_set)
            if (last := markings.get(names.folder(submission.student)))
            if last["checker"] != checker() and not (last["hold"] or last["retry"])
        ]

    def note(
        self, submission: Submission, hold: str = "", *, retry: bool = False
    ) -> str:
        """Enter how a marking went. Returns the id of the submitted notebook."""
        assignment = self.assignments[submission.problem_set]
        notebook = assignment.submit(submission.student)
        if hold:
            record.clear(assignment, notebook)
        return ensure(
            self.course.db,
            "companion_marking",
            {"id": notebook},
            hand_in=submission.hand_in.id,
            fingerprint="" if self.hold(submission) else self.fingerprint(submission),
            checker=checker(),
            hold=hold,
            retry=retry,
        )

    def _of(self, problem_set: str) -> list[Submission]:
        return [s for (_, name), s in self.submissions.items() if name == problem_set]

    def _reconcile(self, assignment: Assignment) -> None:
        current = {names.folder(s.student): s for s in self._of(assignment.name)}
        owners = defaultdict(list)
        for submission in current.values():
            for hand_in in submission.history:
                owners[hand_in].append(submission)
        ids = set(map(names.folder, self.names))
        for old, marking in assignment.markings().items():
            if old not in current:
                # A new roster or alias renames a student, and their marks go with them.
                heirs = self._heirs(old, owners[marking["hand_in"]], listed=old in ids)
                if not any(assignment.rename(old, heir) for heir in heirs):
                    record.clear(assignment, marking["id"])
                    keys = {"id": marking["id"]}
                    ensure(assignment.db, "companion_marking", keys, fingerprint="")
                    assignment.remove_unless_marked(marking["id"])
                if old not in ids:
                    database.remove_student_if_idle(assignment.db, old)

        teams = defaultdict(list)
        for submission in current.values():
            if submission.owner.team and not self.hold(submission):
                teams[submission.hand_in.id].append(submission)
        markings = assignment.markings()
        for members in teams.values():
            self._share(assignment, members, markings)

        markings = assignment.markings()
        for id, submission in current.items():
            if hold := self.hold(submission):
                if assignment.has(submission.student):
                    self.note(submission, hold)
                continue
            assignment.submit(submission.student, timestamp=stamp(submission.time))
            self._settle_lateness(assignment, submission)
            marked_as = markings[id]["fingerprint"] if id in markings else None
            # Up to 0.3.0 marking had no data files, and an upgrade moves no mark.
            is_old = id in markings and markings[id]["checker"] != checker()
            if marked_as != self.fingerprint(submission) and not (
                is_old and marked_as == self.fingerprint(submission, with_data=False)
            ):
                self.note(submission, NOT_MARKED, retry=True)

        upgraded = UPGRADED.format(assignment.name)
        reason = upgraded if self.marked_before_upgrade(assignment.name) else NOT_MARKED
        for id, marking in assignment.markings().items():
            waits = marking["retry"] and id in current and not self.hold(current[id])
            if waits and upgraded in (reason, marking["hold"]):
                self.note(current[id], reason, retry=True)

    def _heirs(self, old: str, owners: list[Submission], *, listed: bool) -> list[str]:
        """Who the student `old` may now be, among the owners of what they handed in."""
        if not any(s.owner.team for s in owners):
            return [s.student for s in owners]
        same = [
            s.student
            for s in owners
            if old.casefold() in self.keys(s.student)
            or (s.owner.account and old.endswith(f"_{s.owner.account}"))
        ]
        # One who is still listed has left the team, and their marks are not its marks.
        return same or ([] if listed else [s.student for s in owners])

    def _share(
        self, assignment: Assignment, members: list[Submission], markings: dict
    ) -> None:
        """Members who are only now known to be in a team take the marks that it has."""
        fingerprint = self.fingerprint(members[0])
        last = {s.student: markings.get(names.folder(s.student)) for s in members}
        marked = [
            student
            for student, m in last.items()
            if m and m["fingerprint"] == fingerprint and not m["hold"]
        ]
        for student in [student for student in last if marked and not last[student]]:
            teammates.copy_marking(assignment, assignment.submit(marked[0]), student)
            marked.append(student)
        if flag := teammates.share(assignment, marked):
            for s in members:
                flagged = replace(s, flags=(*s.flags, flag))
                self.submissions[s.student, s.problem_set] = flagged

    def _settle_lateness(self, assignment: Assignment, submission: Submission) -> None:
        settings, student = self.course.settings, submission.student

        def own(table: dict[str, dict[str, datetime]]) -> datetime | None:
            times = table.get(assignment.name, {})
            return max(
                map(times.__getitem__, self.keys(student) & {*times}), default=None
            )

        due = assignment.due_for(student, own(settings.extensions))
        self.lateness[student, assignment.name] = lateness(
            settings, submission, due, own(settings.handed_in)
        )

    def _unknown_students(self) -> list[str]:
        """A misspelt extension would otherwise cost its student marks without a word."""
        settings, warnings = self.course.settings, []
        known = {key for student in self.names for key in self.keys(student)}
        for section in ("extensions", "handed_in"):
            for times in getattr(settings, section).values():
                for key in sorted(times.keys() - known):
                    warnings.append(
                        f"[{section}] in course.toml names {key!r}, who is unknown."
                    )
        if warnings and self.roster.students:
            raise ValueError(f"{warnings[0]} Use an id from the roster.")
        return warnings
