"""How small a model's brief key is, and how often it says what the full key says.

    python -m tests.benchmarks.brief_keys [FAULTS_A_MODEL]

Faults are the kinds' own slips and, for a log density, those of `planting.py`: alone, and
two at once in different terms. Sizes are after zlib, with the next model's key as its
dictionary.
"""

import random
import sys
import zlib
from collections import Counter, defaultdict

import numpy as np

from companion.grading import log_density, pymc_model
from companion.grading.kinds.log_density.probe import VALUE
from companion.grading.kinds.pymc_model import sheets
from companion.grading.practice import codec
from companion.grading.verdict import Verdict
from companion.models.reference.batches import on_points
from tests.grading.kinds.grouped import FORMS, MODELS, table
from tests.models import planting

BLANK = Verdict(exercise="", points=1, title="")


def unabridged(exercise):
    """The brief key's sheet, while it still has its formulas."""
    [data], rng = exercise.tables(0)[1:], np.random.default_rng(0)
    reading = exercise.read(data)
    if isinstance(exercise, log_density):
        return exercise._sheet(reading, data, rng, few=True)
    return sheets.sheet(reading, data, rng, exercise._right, exercise.slips, brief=True)


def faults(exercise, sheet):
    """What each adds at the sheet's points, by its variable, its term and its name."""
    found = {}
    for slip in sheet.singles:
        found.setdefault((slip.term.variable, slip.term.kind, slip.name), slip.column)
    if isinstance(exercise, log_density):
        model = exercise.build(sheet.case["data"])
        right, planted = planting.right_terms(model), planting.faults(model)
        gaps = [f.expression.sum() - right[f[:2]].sum() for f in planted]
        columns = on_points(model.value_vars, gaps)(*sheet.case["positions"].values())
        for number, fault in enumerate(planted):
            found[*fault[:2], (fault.fault, number)] = columns[number]
    return found


def outputs(sheet, columns, made):
    if hasattr(sheet, "total"):
        return {VALUE: sheet.total + sum(columns[fault] for fault in made)}
    wrong = {f"term of {fault[0]}": columns[fault] for fault in made}
    return sheet.expected | {k: sheet.expected[k] + x for k, x in wrong.items()}


def trials(exercise, count):
    keys = exercise.recorded(7), exercise.brief(), exercise.brief(naming=False)
    tried = [*keys[0].sheets, unabridged(exercise)]
    columns = [faults(exercise, sheet) for sheet in tried]
    shared = [fault for fault in columns[0] if all(fault in own for own in columns)]
    rng, tally = random.Random(0), Counter()
    for size in (1, 2) * (count // 2):
        made = rng.sample(shared, size)
        while len({fault[:2] for fault in made}) < size:
            made = rng.sample(shared, size)
        *secret, public = map(outputs, tried, columns, [made] * len(tried))
        full = keys[0].assess(BLANK, secret)
        brief, bare = (key.assess(BLANK, [public]) for key in keys[1:])
        ids = [{m.id for m in v.mistakes} - {"unnamed"} for v in (full, brief)]
        tally["tried"] += 1
        tally["passed or failed alike"] += full.passed == brief.passed == bare.passed
        blamed = [{c.text for c in v.claims if c.held} for v in (full, brief)]
        if ids[0] and len(ids[0]) == len(full.mistakes):
            tally[f"{size} at once, named by the full key"] += 1
            tally[f"{size} at once, and named alike"] += ids[0] == ids[1]
            tally[f"{size} at once, and with its checklist"] += blamed[0] == blamed[1]
            if ids[0] != ids[1] and "-v" in sys.argv:
                print("   ", [(f[0], f[2][0]) for f in made], *ids)
    return keys, tally


def packed(key, sample):
    deflater = zlib.compressobj(9, zdict=codec.to_bytes(sample)[: 2**15])
    return len(deflater.compress(codec.to_bytes(key)) + deflater.flush())


def main(count=30):
    for kind in (pymc_model, log_density):
        total, made = Counter(), defaultdict(list)
        for model, outcome in MODELS.values():
            data = table(outcome, FORMS[kind.__name__])
            keys, tally = trials(kind("answer", model, data, points=1), count)
            total += tally
            for name, key in zip(("recorded", "brief", "terse"), keys, strict=True):
                made[name].append(key)
        print(
            kind.__name__, *(f"{k}: {n}" for k, n in sorted(total.items())), sep="\n  "
        )
        for name, keys in made.items():
            print(f"  {name}, bytes:", *map(packed, keys, [*keys[1:], keys[0]]))


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main(*map(int, sys.argv[1:2]))
