"""The project's statements, rubrics and model answers.

A statement is made from the story and the decision alone, so it cannot hint at the misfit.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from companion.grading import written
from companion.grading.kinds.statements import table
from companion.grading.kinds.written import Written
from companion.grading.varying.variant import Question, Unfit
from companion.papers import code, telling
from companion.papers.paper3 import reported, worked
from companion.papers.paper3.decisions import Case
from companion.papers.paper3.findings import Findings
from companion.papers.paper3.study import Project
from companion.papers.telling import capital, paragraphs


def story(case: Case, groups: int) -> str:
    """The study, its table, the decision and the loss."""
    story, decision = case.decision.story, case.decision
    x, outcome = story.x, story.y_meaning.format(nth="first")
    columns = [
        (story.group, f"which {story.group}, numbered from 0"),
        *([(story.size.column, story.size.meaning)] if story.size else []),
        (x.column, f"{x.meaning}, in {x.unit}"),
        (story.y, outcome),
    ]
    *first, last = (f"{k:g}" for k in case.options)
    notes = [
        *["The square bracket is 1 if what it holds is true, and 0 if not."]
        * (not decision.per_unit),
        *["A negative loss is a gain."] * bool(case.caution.min() < 0),
        *[
            f"Assume that a change in {x.meaning} would have the effect that the "
            "table shows."
        ]
        * bool(decision.options),
    ]
    return paragraphs(
        f"**{story.title}.** {story.setting.format(count=telling.COUNTS[groups])} The "
        f"table `paper.data` has a row for each {story.row}. (The study and its prices "
        "are invented, and its data are simulated.)",
        table(["Column", "Holds"], [(f"`{k}`", capital(text)) for k, text in columns]),
        f"**The decision.** {case.told}",
        f"The actions are to {decision.action.format('$k$')}, where $k$ is "
        f"{', '.join(first)} or {last}. Let $\\tilde y$ be the value of `{story.y}` "
        "that is still to come. Then the loss in "
        f"{'pence' if decision.pence else 'pounds'} is",
        "$$\nL(k, \\tilde y) = " + case.formula("\\tilde y", latex=True) + " .\n$$",
        " ".join(notes),
    )


def questions(project: Project, practice: pd.DataFrame) -> list[Question]:
    found = Findings(project)
    later = [_show_misfit, _diagnosis, _repair, _check_again]
    later += [_computation, _decide, _advice]
    return [_report(project, practice), *(make(project, found) for make in later)]


def _report(project: Project, practice: pd.DataFrame) -> Question:
    story, model = project.study.story, project.study.obvious.model
    exercise = reported.exercise(project, practice, points=4)
    objections = exercise.objections()
    if objections:
        raise Unfit(objections[0])
    rows = [(f'`"{key}"`', words) for key, (words, *_) in exercise.numbers.items()]
    values = (f'    "{k}": {band.value:.5g},' for k, band in exercise.right.items())
    statement = paragraphs(
        "A colleague proposes the obvious model, in which all the "
        f"{story.groups} share one intercept and one slope:",
        telling.formulas(reported.stated(story, model))
        + " The sigmoid is the inverse of the logit." * (story.outcome == "successes"),
        "Fit it to `paper.data` just as it stands, and write `report()`, which returns a "
        "dict of these four numbers. Type them in as numbers, to four significant "
        "figures. For the loss, simulate about 25 outcomes from each posterior draw, as "
        "a rare outcome can weigh heavily.",
        table(["Key", "Number"], rows),
        f"Get an effective sample size of at least {reported.ESS:,}, with no divergences. "
        "A number is right if Monte Carlo error could explain its gap from ours. The "
        "check sees only whether your numbers have the right form. To test your method, "
        "use it on `paper.practice`, a smaller table that was simulated from this very "
        "model, and give those numbers to `paper.try_out`.",
    )
    return Question(
        exercise,
        statement,
        title="Fit the obvious model",
        working=worked.first_fit(project),
        solution=code.function("report", "", ["return {", *values, "}"]),
        remarks="These are the numbers of a model that does not fit. They can be computed "
        "perfectly, and no diagnostic of the chains will object.",
    )


def _show_misfit(project: Project, found: Findings) -> Question:
    rubric = {
        "Replicates of the whole table are simulated from the obvious model's posterior, "
        "and several statistics that it was not fitted to are compared with the data.": 1,
        f"One of them shows that {found.fault}. Ours is {found.evidence}. "
        "Any statistic that is aimed at the same thing will do.": 1,
        "A figure sets the real table against the replicates, with labelled axes, so that "
        "a reader can see the misfit. A p-value is given.": 1,
    }
    return Question(
        _plot("show_misfit", rubric, worked.show_misfit(project)),
        "Could the obvious model have made your table? Look at how it misses, and try "
        "several test statistics that could fail. Plot a posterior predictive check that "
        "shows what is wrong, and give its p-value. (A row's *miss* is its outcome less "
        "the mean of its replicates, divided by their standard deviation. For a "
        "log-normal outcome, take logs first.)",
        title="Show the misfit",
        remarks=paragraphs(f"What was planted: {found.fault}.", found.p_values),
    )


def _diagnosis(project: Project, found: Findings) -> Question:
    rubric = {
        f"It names the false assumption in the story's terms: {found.fault}.": 1,
        "It reads the check rightly (a p-value near 0 or 1, which is not the chance that "
        "the model is true), and gives evidence against one other explanation. "
        f"{found.near_miss}": 1,
    }
    answer = paragraphs(
        f"{capital(found.fault)}. My test statistic was {found.evidence}. Its p-value is "
        f"{found.p_value}, so the obvious model can hardly make a table like this one.",
        f"{found.ruled_out} {found.near_miss}".strip(),
    )
    return Question(
        written("diagnosis", rubric, answer=answer),
        "Which assumption of the obvious model is false? Say it in the terms of the "
        "story, and say how your check shows it. Then name one other explanation that you "
        "considered, and why you set it aside. About 100 words are enough.",
        title="Say what is wrong",
    )


def _repair(project: Project, found: Findings) -> Question:
    rubric = {
        "The new model mends the assumption that failed, and keeps every row. Ours has "
        f"{found.remedy}. As good: {'; '.join(found.others)}; any other that passes.": 1.5,
        "Each new prior is proper, and is plotted, with a reason that suits the story's "
        f"scale. Ours is {found.prior}.": 0.5,
    }
    answer = f"# {found.prior_reason}\n{worked.repair(project)}"
    return Question(
        _plot("repair", rubric, answer),
        "Write a model that mends that assumption, and keeps every row. Estimate any new "
        "parameter: do not fix it. Plot the prior of that parameter, and give your reason "
        "for it in a comment. Leave the fit to the next question. Any sound repair can "
        "earn full marks. Where chapter 16 names a distribution for another kind of "
        "outcome than yours, look for its like in PyMC's list of distributions.",
        title="Repair the model",
        remarks=f"The repair is {found.remedy}.",
    )


def _check_again(project: Project, found: Findings) -> Question:
    rubric = {
        "The check that failed is plotted for the new model, and passes.": 0.5,
        "At least one that the repair was not designed to pass is tried, and read rightly. "
        "Give the mark too for a failure that is honestly reported. With ours, every "
        f"p-value that we tried lies from {found.passing}.": 0.5,
    }
    return Question(
        _plot("second_check", rubric, worked.check_again(project)),
        "Fit your model. Plot the check that failed once more, and at least one other "
        "that your repair was not designed to pass. Give their p-values, and say in a "
        "comment what you make of them. Among many checks, one may come out low by luck. "
        "Report it if so: you need not repair the model again.",
        title="Check again",
        working=worked.SECOND_FIT,
        remarks=found.estimate,
    )


def _computation(project: Project, found: Findings) -> Question:
    rubric = {
        "R-hat, the effective sample sizes and the divergences of the repaired model are "
        "shown, and are healthy: about 1.01 or less, 400 or more, and next to none.": 1,
        "Its posterior is compared with an answer that does not use PyMC, and the gap is "
        "judged on a scale: Monte Carlo errors for a grid or an exact answer, or "
        "posterior sds for the highest likelihood. A second run of NUTS is not "
        f"independent. {found.estimate}": 1,
    }
    return Question(
        _plot("computation", rubric, worked.computation(project)),
        "A predictive check trusts the computation, so test that too. Show the "
        "diagnostics of your repaired model's chains. Then plot its posterior against an "
        "answer that does not use PyMC, such as a grid, or the values that make the "
        "likelihood highest. Give each gap in posterior standard deviations, or for a "
        "grid in Monte Carlo errors, and say whether it matters. The highest likelihood "
        "ignores the priors, so it may well be half a standard deviation off.",
        title="Check the computation",
        remarks="The highest likelihood is a rough check: it knows nothing of the priors "
        "or of pooling, so it may lie some part of a posterior sd from the median. A "
        "likelihood that was written wrongly would usually put it several away.",
    )


def _decide(project: Project, found: Findings) -> Question:
    rubric = {
        "The loss is averaged over a forecast of the stated new row, for every action, "
        "under both models, and the figure shows it. The obvious model would "
        f"{found.wrong}, and expect a loss of about {found.promised}.": 1,
        f"The repaired model would {found.right}, at an expected loss of about "
        f"{found.cost}. Other sound repairs and priors give {found.range}. Give the mark "
        "too for an action that follows rightly from the student's own model.": 1,
        "The prior of what the repair added is made both narrower and wider, and each is "
        "followed as far as the action. With ours, the action stays the same.": 1,
    }
    return Question(
        _plot("decide", rubric, worked.decide(project)),
        "Plot the expected loss of each of the five actions, under the obvious model and "
        "under yours, and mark the best of each. Then try a narrower and a wider prior "
        "for what your repair added, such as a reasonable colleague might choose. Follow "
        "each all the way to the action. Say in the figure which priors they are.",
        title="Decide",
        working=worked.other_priors(project),
        remarks=paragraphs(
            "Expected losses, to within Monte Carlo error:", found.losses
        ),
    )


def _advice(project: Project, found: Findings) -> Question:
    rubric = {
        "It gives one action, its expected loss in money and the risk that remains, in "
        f"words that need no statistics. Ours is to {found.right}: "
        f"{found.in_words}, with {found.risk}.": 1,
        "It prices the misfit, by judging the obvious model's advice under the repaired "
        f"model. To {found.wrong} has an expected loss of about {found.real}, which is "
        f"{found.regret} more than the best.": 1,
        "It says whether the prior matters, and names an assumption that the table cannot "
        f"test, such as that {found.untested}. It claims no more than was shown.": 1,
    }
    answer = paragraphs(
        f"{capital(found.right)}. On average, expect {found.in_words}. There is "
        f"{found.risk}.",
        f"A simpler analysis says to {found.wrong}, but it could not have produced your "
        f"records. It overlooks that {found.plain_fault}. Once that is allowed for, its "
        f"advice would leave you about {found.regret} worse off, on average.",
        "I tried a more sceptical and a more open view of how large that effect could be, "
        f"and the advice stayed the same. It does assume that {found.untested}, which "
        "these records cannot test.",
    )
    return Question(
        written("advice", rubric, answer=answer),
        "Write to the person who must decide, who knows no statistics, in at most 200 "
        "words. What should they do, what should they expect it to cost or bring in, and "
        "what risk remains? How much worse off would the obvious model's advice leave "
        "them? Does your prior matter, and what have you assumed that the table cannot "
        "test?",
        title="Give your advice",
    )


def _plot(name: str, rubric: Mapping[str, float], answer: str) -> Written:
    return written(name, rubric, plot=True, answer=answer, imports=worked.IMPORTS)


def oral(project: Project) -> dict[str, str]:
    """Three questions, each with what to listen for."""
    found, case = Findings(project), project.case
    dearer = replace(case, penalty=2 * case.penalty)
    harm = (project.repaired - case.price * case.caution) / case.penalty
    then = int(np.argmin(dearer.losses(harm)))
    return {
        "Take me through the check that failed. What is one replicate, and why did you "
        "choose that statistic?": "A replicate is a whole table, simulated from one "
        "posterior draw at the real rows' predictors. The statistic is one that the fit "
        f"was not tuned to match. Here {found.fault}. Ours is {found.evidence}.",
        "Point to what you changed in the model. What does the new unknown mean, and why "
        "does it move the decision?": f"Ours has {found.remedy}. {found.estimate} They "
        f"should speak of the forecast for the new {case.decision.story.row}: at the "
        f"obvious model's choice, to {found.wrong}, the chance that "
        f"{case.decision.harm} goes from about {found.risks_of_wrong}.",
        f"Suppose that the penalty were {case.decision.money(dearer.penalty)}, and not "
        f"{case.decision.money(case.penalty)}. Must you fit again, and which way could "
        "your advice move?": "No new fit: prices are no evidence, so the same forecast is "
        "used with the new loss. The advice can only become more cautious, or stay. With "
        f"our repair it would be to {case.action(then)}.",
    }
