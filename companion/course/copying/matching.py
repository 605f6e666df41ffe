"""Weigh what two pieces of work share, and find those that share too much.

Two answers count only if they are alike as a whole. Then each fingerprint that they
share, and that students were not given, is worth its inverse document frequency,

    log((n + PRIOR) / (others + 1)) / log(max(n, 100) + PRIOR),

where `n` students gave work and `others` have that fingerprint too. So it is worth 1 if
nobody else in a large class has it, and less in a small one, which cannot show what is
usual. Prose, and nearly all of the solutions, lose nothing in a small class.

Those who share nearly all that the pair do are not among the `others`, or else ten
copies would excuse each other. The sum over the answers, raised for each further one
that is the same and not the class's usual answer, is held against `ENOUGH`. Honest work
differs somewhere, so the sum is doubled if the code differs nowhere.

`tests/benchmarks/copying.py` says how the constants were chosen, and tries them.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, field, replace

from companion.course.copying.fingerprints import Prints, prints

ENOUGH = 50  # the weight of evidence that makes a flag
PRIOR = 10
ALIKE_CODE = 0.8  # the share of the shorter answer that is in both
ALIKE_PROSE = (
    0.35,
    0.6,
)  # at the first such share it starts to count; at the last, in full
PASSAGE = 60  # so many fingerprints of prose count by half, however long the rest is
BREADTH = 0.2  # what each further answer that is the same adds to the whole
WHOLE, SEVERAL = 2, 5  # the factor if all the code is the same, in so many answers
WORDS = 5  # what words are worth beside code
PHRASE = 4  # so many fingerprints of words are a turn of phrase, and are worth nothing
MISTAKE = 1.5  # what code is worth when both have the same uncommon mistake
UNCOMMON = 0.2  # the share of the others who may have made such a mistake
RING = 12  # so many with the same work may have one source; more make it usual
NEARLY_ALL = 0.8
RAREST, CANDIDATES = 10, 4  # fingerprints looked up an answer, and classmates compared


@dataclass(frozen=True)
class Answer:
    """`mistake` is the title of its verdict if it lost marks, and otherwise empty."""

    text: str
    is_code: bool
    mistake: str = ""


@dataclass(eq=False)
class Work:
    """A student's answers, or a team's, or a set of solutions, by question.

    `given` has the fingerprints that were given to its author, and not to everyone.
    """

    name: str
    answers: dict[str, Answer]
    is_solution: bool = False
    given: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Likeness:
    """The evidence in one answer.

    Attributes:
        shared: The fingerprints that are in both, and were not given.
        weight: What they are worth.
        others: How many other students have the median one of them.
        is_striking: Whether most others lack it, and no line of the code differs.
        comment: Whether a comment or docstring is among them.
        mistake: The uncommon mistake that both make, if any.
    """

    question: str
    shared: frozenset[int]
    weight: float
    others: int
    is_striking: bool
    comment: bool
    mistake: str


@dataclass(frozen=True)
class Match:
    """`is_whole` if one has every statement of the other's code, but for the names."""

    other: Work
    answers: list[Likeness] = field(default_factory=list)
    is_whole: bool = False

    @property
    def weight(self) -> float:
        striking = [answer for answer in self.answers if answer.is_striking]
        factor = _breadth(striking) * (WHOLE if self.is_whole else 1)
        return factor * sum(answer.weight for answer in self.answers)


def find(
    works: Sequence[Work],
    solutions: Sequence[Work],
    given: frozenset[int],
    enough: float = ENOUGH,
) -> dict[Work, list[Match]]:
    """Each flagged piece of work, with its matches: solutions, then the closest first.

    Each is compared with the solutions and with `CANDIDATES` classmates, whom an
    inverted index picks, so the cost grows with the class and not with its pairs.
    """
    everyone = Class(works, solutions, given)
    found: dict[Work, dict[Work, Match]] = defaultdict(dict)
    for work in works:
        for solution in solutions:
            if (match := everyone.compare(work, solution)).weight >= enough:
                found[work][solution] = match
    # Two who took an answer from the solutions did not take it from each other.
    for work, matches in found.items():
        for match in matches.values():
            everyone.explained[work].update(*(a.shared for a in match.answers))
    for work in works:
        for other in everyone.candidates(work):
            if (match := everyone.compare(work, other)).weight >= enough:
                found[work][other] = match
                found[other][work] = replace(match, other=work)
    return {
        work: sorted(
            found[work].values(), key=lambda m: (not m.other.is_solution, -m.weight)
        )
        for work in works
        if work in found
    }


class Class:
    """The fingerprints of a class, and an inverted index of who has each."""

    def __init__(
        self, works: Sequence[Work], solutions: Sequence[Work], given: frozenset[int]
    ) -> None:
        self.given = given
        self.explained: dict[Work, set[int]] = defaultdict(set)
        self.prints: dict[Work, dict[str, Prints]] = {}
        self.own: dict[Work, frozenset[int]] = {}
        read: dict[Answer, Prints] = {}
        for work in (*works, *solutions):
            for answer in work.answers.values():
                if answer not in read:
                    read[answer] = prints(answer.text, is_code=answer.is_code)
            self.prints[work] = {q: read[a] for q, a in work.answers.items()}
            parts = (p.code | p.words for p in self.prints[work].values())
            self.own[work] = frozenset().union(*parts) - given - work.given

        # However many hand in the solutions, that does not make the solutions usual.
        keys = [
            key
            for solution in solutions
            if len(key := self._code(solution)) * _breadth(solution.answers) >= ENOUGH
        ]
        self.counted = [
            work
            for work in works
            if self.own[work]
            if not any(self._has(work, key) for key in keys)
        ]
        self.place = {work: i for i, work in enumerate(self.counted)}
        self.holders: dict[int, list[int]] = {}
        self.mistakes: Counter[tuple[str, str]] = Counter()
        for work, i in self.place.items():
            for fingerprint in self.own[work]:
                self.holders.setdefault(fingerprint, []).append(i)
            self.mistakes.update((q, a.mistake) for q, a in work.answers.items())

    def candidates(self, work: Work) -> list[Work]:
        """The classmates who have most of the rarest things that it shares with any."""
        votes: Counter[int] = Counter()
        me, open_ = self.place.get(work, -1), self.own[work] - self.explained[work]
        for answer in self.prints[work].values():
            ranked = sorted(
                (count, fingerprint)
                for fingerprint in (answer.code | answer.words) & open_
                if (count := self._count(fingerprint)) > (me >= 0)
            )
            for count, fingerprint in ranked[:RAREST]:
                holders = self.holders[fingerprint]
                at = bisect_left(holders, me)
                for i in holders[max(at - RING, 0) : at + RING]:
                    votes[i] += 1000 // count + 1
        del votes[me]
        return [self.counted[i] for i, _ in votes.most_common(CANDIDATES)]

    def compare(self, work: Work, other: Work) -> Match:
        """The evidence that one is a copy of the other. A fingerprint counts once."""
        alike: dict[str, Prints] = {}
        unused = set(self.own[work] & self.own[other])
        unused -= self.explained[work] & self.explained[other]
        for question, ours in self.prints[work].items():
            theirs = self.prints[other].get(question, Prints())
            code = ours.code & theirs.code & unused
            words = ours.words & theirs.words & unused
            if len(words) <= PHRASE or not self._telling(work, other, question, words):
                words = frozenset()
            if not code or _overlap(ours.code, theirs.code) < ALIKE_CODE:
                code = frozenset()
            if code or words:
                alike[question] = Prints(code, words)
                unused -= code | words
        if not alike:
            return Match(other)
        shared = frozenset().union(*(p.code | p.words for p in alike.values()))
        pair = sum(one in self.place for one in (work, other))
        ring = max(self._ring(shared), pair)
        return Match(
            other,
            [self._weigh(work, other, q, p, pair, ring) for q, p in alike.items()],
            self._holds(work, other) or self._holds(other, work),
        )

    def _holds(self, work: Work, other: Work) -> bool:
        code = {q: p.code for q, p in self.prints[other].items() if p.code}
        return len(code) >= SEVERAL and all(
            theirs <= self.prints[work].get(q, Prints()).code
            for q, theirs in code.items()
        )

    def _weigh(
        self, work: Work, other: Work, question: str, both: Prints, pair: int, ring: int
    ) -> Likeness:
        n = len(self.counted)
        answer = work.answers[question]
        # It takes no class to show that these are unusual.
        is_unusual = not answer.is_code or (
            other.is_solution and work not in self.place
        )
        scale = math.log((n if is_unusual else max(n, 100)) + PRIOR)

        def worth(counts: Iterable[int]) -> float:
            total = sum(math.log((n + PRIOR) / (max(c - ring, 0) + 1)) for c in counts)
            return total / scale

        same = both.code and answer.mistake == other.answers[question].mistake
        rare = self.mistakes[question, answer.mistake] - ring <= UNCOMMON * (n - ring)
        mistake = answer.mistake if same and rare else ""
        weight = worth(map(self._count, both.code)) * (MISTAKE if mistake else 1)
        # Nobody comes by a solution's very words by chance, however many have them.
        words = sorted(0 if other.is_solution else self._count(f) for f in both.words)
        telling = self._telling(work, other, question, both.words)
        weight += WORDS * telling * worth(words[PHRASE:])
        shared = both.code | both.words
        median = sorted(map(self._count, shared))[len(shared) // 2]
        comment = answer.is_code and bool(both.words)
        ours, theirs = (self.prints[one][question].code for one in (work, other))
        is_same = not answer.is_code or (both.code and _overlap(ours, theirs) == 1)
        is_striking = bool(is_same) and 2 * (median - ring) <= n - ring
        others = max(median - pair, 0)
        return Likeness(question, shared, weight, others, is_striking, comment, mistake)

    def _telling(self, work: Work, other: Work, question: str, words: Sized) -> float:
        """From 0 to 1. Two answers to one question share many phrases by chance."""
        if work.answers[question].is_code:
            return 1
        share = _overlap(*(self.prints[w][question].words for w in (work, other)))
        low, high = ALIKE_PROSE
        return min(max((share - low) / (high - low), (len(words) >= PASSAGE) / 2), 1)

    def _ring(self, shared: frozenset[int]) -> int:
        """How many have nearly all of these fingerprints, up to `RING`."""
        rarest = min(shared, key=lambda f: (self._count(f), f))
        holders = self.holders.get(rarest, [])[: 3 * RING]
        return min(sum(self._has(self.counted[i], shared) for i in holders), RING)

    def _has(self, work: Work, fingerprints: frozenset[int]) -> bool:
        return len(self.own[work] & fingerprints) >= NEARLY_ALL * len(fingerprints)

    def _code(self, work: Work) -> frozenset[int]:
        answers = self.prints[work]
        return frozenset().union(*(p.code for p in answers.values())) - self.given

    def _count(self, fingerprint: int) -> int:
        return len(self.holders.get(fingerprint, ()))


def _breadth(answers: Sized) -> float:
    return 1 + BREADTH * max(len(answers) - 1, 0)


def _overlap(a: frozenset[int], b: frozenset[int]) -> float:
    """The share of the smaller set that is in the other, so padding hides nothing."""
    return len(a & b) / min(len(a), len(b))
