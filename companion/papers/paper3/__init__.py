"""The project: show how the obvious model misfits a table, repair it, and decide.

A variant is a story with a decision (`decisions`), and one of the `misfits`. `study`
simulates tables until that misfit shows and changes the best action. The `questions` then
give the student the story, and the marker the `findings` and the `worked` code.
"""

import numpy as np

from companion.grading.varying.variant import Variant
from companion.papers.paper3 import misfits, questions, reported, study
from companion.papers.paper3.decisions import DECISIONS, Decision
from companion.papers.priors import pick

TITLE = "Paper 3: does the model fit, and what should we do?"
INTRODUCTION = """\
This project follows chapters 13 to 16, and above all the last two. You have a table \
of your own, and someone who must make a decision on it. The obvious model for that \
table is wrong in one way, which is among those that chapter 16 lists under "The \
repair". Find out which, mend it, and say what should be done. A classmate's table may \
be wrong in another way.

The first question, for 4 of the 20 points, is marked automatically. A person marks \
the rest, from your code, your figures and your words. Label your axes, and keep only \
the figures that make your case. Where a question has a cell for working, put its fit \
there, but see that each answer makes sense by itself, as a marker may see no \
more. Run the notebook from top to bottom and save it, with its figures showing, \
before you hand it in. You may be asked to talk through your work."""


def variant(rng: np.random.Generator) -> Variant:
    """One student's project. Every outcome, and each of its misfits, is as likely."""
    outcome = pick(rng, [*misfits.PLANTS])
    plant = pick(rng, misfits.PLANTS[outcome])
    suited = [
        x for x in DECISIONS if x.story.outcome == outcome and misfits.suits(plant, x)
    ]
    return planted(rng, pick(rng, suited), plant)


def planted(
    rng: np.random.Generator, decision: Decision, plant: misfits.Plant
) -> Variant:
    """A project on this decision, with this misfit. Raises `Unfit` if none is found."""
    project = study.project(rng, decision, plant)
    data, practice = project.study.table, reported.practice_table(rng, project)
    return Variant(
        questions.story(project.case, data[decision.story.group].nunique()),
        questions.questions(project, practice),
        tables={"data": data, "practice": practice},
        oral=questions.oral(project),
        structure={
            "outcome": decision.story.outcome,
            "misfit": plant.__name__,
            "action": "a value of the predictor" if decision.options else "an amount",
            "penalty": "for each unit" if decision.per_unit else "flat",
            "harm": "a high outcome" if decision.side > 0 else "a low outcome",
        },
    )
