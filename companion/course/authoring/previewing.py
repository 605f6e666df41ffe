"""Prove a few variants of a module, and show its author what students will get."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from companion.course.authoring import private, varied
from companion.course.authoring.proving import section
from companion.grading.judging.silence import silenced
from companion.grading.practice import codec
from companion.grading.varying.issued import Issued
from companion.grading.varying.issuing import as_variant, issue, seed_for
from companion.grading.varying.story import story
from companion.grading.varying.variant import Draw, Unfit

SURVEY = 100  # variants that are drawn, but not proved, to count their structures
SECONDS = 10  # or as many as there is time for


def report(path: Path, count: int) -> Iterator[str]:
    """Paragraphs on `count` variants. None of them is one that a course would draw."""
    draw, discarded = private.module(path).variant, list[str]()
    sizes, first = [], None
    for number in range(1, count + 1):
        issued = issue(draw, seed_for("preview", number), discarded.append)
        first = first or issued
        for slot in issued.slots:
            private.check_name(slot.name, varied=True)
        if why := varied.difference(first.slots, issued.slots):
            raise ValueError(f"All variants must fit one notebook, but {why}.")
        sizes.append(len(codec.encode(issued.seen)))
        yield from _sections(f"Variant {number}", issued)
    if discarded:
        causes = Counter(cause.partition("\n")[0] for cause in discarded)
        lines = [f"{times} x {cause}" for cause, times in causes.most_common(5)]
        yield section("Drawn again, as they were not sound", "\n".join(lines))
    with private.located(path), silenced():
        seen = [*_structures(draw)]
    if any(seen):
        yield f"Distinct structures in {len(seen)} draws: {len(set(seen))}."
    else:
        yield "It gives no `structure`, so its distinct structures cannot be counted."
    assert first
    for name in (s.name for s in first.slots if s.kind == "code"):
        if not first.worked[name].solution:
            yield f"{name} has no `solution`, so `course solution` will leave it blank."
    yield (
        f"Variants proved sound: {count}. Each student's will be proved at release, and "
        f"will add up to about {max(sizes) / 1000:.0f} KB to the notebook."
    )


def _structures(draw: Draw) -> Iterator[tuple[tuple[str, str], ...]]:
    start = time.process_time()
    for number in range(SURVEY):
        with suppress(Unfit):
            drawn = as_variant(draw(np.random.default_rng(seed_for("survey", number))))
            yield tuple(sorted(drawn.choices.items()))
        if time.process_time() - start > SECONDS:
            return


def _sections(title: str, issued: Issued) -> Iterator[str]:
    if issued.seen.story or issued.seen.tables:
        yield section(title, story(issued.seen))
    for slot in issued.slots:
        heading = f"{title}, {slot.name} (points: {slot.points:g})"
        yield section(heading, issued.seen.statements[slot.name])
        if solution := issued.worked[slot.name].solution:
            yield section("Its solution", solution)
