"""Paper 1, in PyMC: priors, a model from its story, a fault, numbers and a comparison."""

from dataclasses import replace

import numpy as np

from companion.grading import Question, Section, Variant, pymc_model
from companion.papers import code, design, faults, simulating, telling
from companion.papers.design import Design
from companion.papers.paper1 import beliefs, comparison, posterior
from companion.papers.simulating import Cast, Truth

TITLE = "Paper 1: from a story to a model, in PyMC"
INTRODUCTION = (
    "This paper follows chapters 1 to 6 and 15. You will choose priors, build a model "
    "from its description, mend a colleague's, report from a posterior, and compare two "
    "models. Allow about four hours."
)
EFFORT = 13  # of the student's model and the colleague's together, give or take 1
STORY = Section("15_story_to_model", "Four questions for any story")


def variant(rng: np.random.Generator) -> Variant:
    own, cast = design.draw(rng, range(5, 9)), Cast.draw(rng)
    theirs = colleague(rng, own)
    fault = faults.one_of(rng, faults.in_lines(theirs))
    rival = comparison.rival(rng, own)
    report, asked = posterior.question(rng, own, cast, rival.simulated_from)
    other = Cast.draw(rng)
    return Variant(
        f"### {own.story.title}\n\n{telling.setting(own, cast.groups, 'paper.data')}",
        [
            beliefs.question(rng, own),
            _build(own),
            _mend(theirs, other, fault),
            report,
            comparison.question(rng, own, rival, asked.data),
        ],
        tables={
            "data": asked.data,
            "practice": asked.practice,
            "colleague": simulating.table(rng, theirs, Truth.draw(rng, theirs), other),
        },
        oral=_oral(own, cast, fault),
        structure=own.structure | {"fault": fault.kind, "rival": rival.kind},
    )


def colleague(rng: np.random.Generator, own: Design) -> Design:
    """The model to mend. It is shorter if the student's own is long."""
    rest = EFFORT - own.effort
    model = design.draw(rng, range(rest - 1, rest + 2), unlike=own.story.outcome)
    return replace(model, centred=bool(rng.integers(2)))


def _exercise(name: str, model: Design, **options: object) -> pymc_model:
    source = code.in_pymc(name, replace(model, centred=True).lines)
    return pymc_model(
        name,
        code.define(source, code.PYMC)[name],
        lambda rng: {"data": simulating.few_rows(rng, model)},
        section=STORY,
        **options,  # type: ignore[arg-type]
    )


def _build(model: Design) -> Question:
    group = model.story.group
    hints = (
        "Write it on paper first, from the outcome upwards. What kind of number is the "
        "outcome? What is its mean made from? Which unknowns have a value for each group?",
        "Each family has the same name in PyMC, as in `pm.StudentT`. A gamma's shape and "
        "rate are its `alpha` and `beta`, an exponential's rate is `lam`, and a "
        "log-normal's `mu` is on the log scale. A slope for so many units needs "
        "x = (column - the stated value) / those units.",
        f'Take each column with `data["{group}"].to_numpy()`. Give the groups\' values '
        f'`shape=data["{group}"].nunique()`, and pick each row\'s by indexing with that '
        "column. Undo the link, and pass the outcome as `observed=`.",
    )
    statement = telling.paragraphs(
        "Back to the study at the top. Its authors have settled on this model.",
        telling.in_words(model),
        "Write `build_model(data)`, which returns it as a `pm.Model` with these names.",
        telling.variables(model),
        "`data` is a table like `paper.data`. The check tries others, with fewer rows "
        f"and {model.story.groups}. Any way of writing the same model will do, centred "
        "or not, if you name what you derive with `pm.Deterministic`.",
    )
    return Question(
        _exercise("build_model", model, points=5, hints=hints),
        statement,
        title="Build the model",
        solution=code.in_pymc("build_model", model.lines),
        remarks=f"In formulas:\n\n{telling.in_formulas(model)}",
    )


def _mend(model: Design, cast: Cast, fault: faults.Fault) -> Question:
    hints = (
        "Hold each line of the code against its formula, one symbol at a time.",
        "The fault may be in what a keyword of PyMC means, or in what is given to it. It "
        "may also be in a line that is no distribution.",
        "Draw from the prior, with `pm.sample_prior_predictive`. Is each variable of the "
        "size that its formula leads you to expect?",
    )
    given = code.in_pymc("mended_model", fault.faulty)
    statement = telling.paragraphs(
        "A colleague is working on another study.",
        telling.setting(model, cast.groups, "paper.colleague"),
        "This is the model that their report describes.",
        telling.in_formulas(model),
        "Their code runs without complaint, but one mistake makes it a different model.",
        telling.code(given),
        "Copy it into the cell below and mend it. The check says only whether it is "
        "right yet, and there are no part marks.",
    )
    return Question(
        _exercise("mended_model", model, points=3, hints=hints),
        statement,
        title="Mend a colleague's model",
        solution=code.in_pymc("mended_model", model.lines),
        given=given,
        remarks=f"Planted: {fault.words}",
    )


def _oral(model: Design, cast: Cast, fault: faults.Fault) -> dict[str, str]:
    story, name = model.story, model.populations[0].name
    return {
        f"Why is the posterior of `{name}` for {story.group} {cast.small} not centred on "
        f"what that {story.group}'s own rows would give?": "It has the fewest rows, so "
        f"the population pulls it furthest towards the other {story.groups}. With more "
        "rows, or a wider population, it would move less.",
        "Show me the line that you changed in your colleague's code. What would their "
        "fit have got wrong?": f"{fault.words} They should say which unknowns would "
        "absorb that, and that R-hat and divergences could not reveal it.",
        f"Take me through your prediction for a new {story.group}. Where does its doubt "
        "come from?": "Three places: the posterior of the population's parameters, the "
        f"new {story.group}'s own draw from that population, and the scatter of one "
        f"{story.row}. Each is drawn once for each posterior draw, and averaged last.",
    }
