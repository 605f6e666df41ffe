"""What the reference analysis found, as phrases for the rubrics and the model answers."""

import textwrap

import numpy as np

from companion.grading.kinds.statements import table
from companion.models.formulas.expressions import evaluate
from companion.models.formulas.lines import VALUE
from companion.papers.paper3.checks import MEANINGS, RULED_OUT
from companion.papers.paper3.study import EXTREME, REPLICATES, Project
from companion.papers.priors import about
from companion.papers.telling import capital, listed


class Findings:
    """Each attribute is Markdown.

    Attributes:
        fault: What was planted, `evidence` what shows it, and `remedy` the repair.
        right: The best action, `cost` its expected loss, and `risk` the chance of harm.
        wrong: The obvious model's action. `promised` is its expected loss under that
            model, and `real` under the repaired one.
        range: That of `cost`, over the other sound repairs and priors.
    """

    def __init__(self, project: Project) -> None:
        self._project, study, case = project, project.study, project.case
        misfit, story, money = study.misfit, study.story, case.decision.money
        self.fault, self.remedy, self.near_miss, self._meaning = map(
            self._told, (misfit.fault, misfit.remedy, misfit.near_miss, misfit.meaning)
        )
        self.plain_fault = self._told(misfit.plainly)
        self.others = [*map(self._told, project.other_repairs)]

        right, wrong = int(project.repaired.argmin()), int(project.obvious.argmin())
        self.right, self.wrong = case.action(right), case.action(wrong)
        cost, real = project.repaired[[right, wrong]]
        self.cost, self.real = money(cost), money(real)
        self.regret = money(float(about(real - cost))) + case.decision.each
        self.promised = money(project.obvious[wrong])
        rough = money(float(about(abs(cost)))) + case.decision.each
        self.in_words = f"a {'cost' if cost > 0 else 'gain'} of about {rough}"
        sound = [
            project.repaired,
            *project.other_priors,
            *project.other_repairs.values(),
        ]
        costs = [losses[right] for losses in sound]
        self.range = f"about {money(min(costs))} to {money(max(costs))}"

        passed = study.repaired_p_values.values()
        self.passing = f"{min(passed):.2f} to {max(passed):.2f}"
        before, after = project.risks
        self.risk = (
            f"a chance of about {_percent(after[right])} that {case.decision.harm}"
        )
        self.risks_of_wrong = f"{_percent(before[wrong])} to {_percent(after[wrong])}"
        self.untested = (
            f"{story.x.meaning} is itself the cause of the differences that go with it"
            if case.decision.options
            else f"{story.group} {case.group} will go on as it did during the study"
        )

    @property
    def evidence(self) -> str:
        study = self._project.study
        name = study.misfit.statistic
        statistic = study.checks.statistics[name]
        real, made = statistic(study.data["y"][:, 0]), statistic(study.obvious_tables)
        low, high = np.quantile(made, [0.025, 0.975])
        return (
            f"{self._told(MEANINGS[name])}, which is {about(real)} in the real table, and "
            f"from {about(low)} to {about(high)} in 95% of the replicates"
        )

    @property
    def p_value(self) -> str:
        study = self._project.study
        p = study.obvious_p_values[study.misfit.statistic]
        return f"below {EXTREME:g}" if p < 0.5 else f"above {1 - EXTREME:g}"

    @property
    def ruled_out(self) -> str:
        """A sentence on the misfits that were looked for in vain, if there are any."""
        absent = [
            f"{self._told(RULED_OUT[name])} (p = {p:.2f})"
            for name, p in self._project.study.obvious_p_values.items()
            if name in RULED_OUT and 0.05 < p < 0.95
        ]
        return f"I looked in vain for {listed(absent)}." if absent else ""

    @property
    def p_values(self) -> str:
        study = self._project.study
        before, after = study.obvious_p_values, study.repaired_p_values
        rows = [(name, f"{before[name]:.3f}", f"{after[name]:.2f}") for name in before]
        return (
            f"These are the p-values of {REPLICATES:,} replicates. One misfit can make "
            f'several extreme, but "{study.misfit.statistic}" is the one that names it.\n\n'
            + table(["Statistic", "Obvious model", "Repaired"], rows)
        )

    @property
    def prior(self) -> str:
        """That of the unknown which the repair adds."""
        misfit = self._project.study.misfit
        [line] = [x for x in misfit.repair.priors if x.name == misfit.added]
        scale = {"scale": np.array([misfit.repair.scale])}
        slots = (evaluate(x, scale).item() for k, x in line.slots.items() if k != VALUE)
        return f"`{line.name}` ~ {line.family}({', '.join(f'{x:g}' for x in slots)})"

    @property
    def prior_reason(self) -> str:
        """As a comment, less its first `#`."""
        misfit = self._project.study.misfit
        text = (
            f"{misfit.added} is {self._meaning}. Its prior {self._told(misfit.belief)}."
        )
        return "\n# ".join(textwrap.wrap(text, 86))

    @property
    def estimate(self) -> str:
        study = self._project.study
        name = study.misfit.added
        low, median, high = np.quantile(study.repaired.draws[name], [0.025, 0.5, 0.975])
        return (
            f"In our repair, `{name}` is {self._meaning}. Its posterior median is "
            f"{about(median)}, with a 95% interval from {about(low)} to {about(high)}."
        )

    @property
    def losses(self) -> str:
        """A table of every model's expected losses, with the least in bold."""
        project, case = self._project, self._project.case
        scales = (f"{fit.model.scale:g}" for fit in project.study.other_priors)
        labels = [
            "The obvious model",
            "Our repair",
            *(f"Our repair, with a prior's scale of {scale}" for scale in scales),
            *map(capital, self.others),
        ]
        every = [project.obvious, project.repaired, *project.other_priors]
        rows = [
            [
                label,
                *(
                    ("**{}**" if x == row.min() else "{}").format(
                        case.decision.money(x)
                    )
                    for x in row
                ),
            ]
            for label, row in zip(
                labels, [*every, *project.other_repairs.values()], strict=True
            )
        ]
        return table(["Model", *(f"k = {k:g}" for k in case.options)], rows)

    def _told(self, words: str) -> str:
        story = self._project.study.story
        nouns = {k: getattr(story, k) for k in ("group", "groups", "row", "rows")}
        return words.format(predictor=story.x.meaning, quantity=story.quantity, **nouns)


def _percent(chance: float) -> str:
    return f"{chance:.0%}" if chance > 0.02 else f"{chance:.1%}"
