"""The code of a worked solution, with chapter 16's names and calls."""

import re

from companion.models.formulas.lines import VALUE, Line
from companion.papers import code
from companion.papers.paper3 import checks, reported
from companion.papers.paper3.laws import LAWS
from companion.papers.paper3.models import Model
from companion.papers.paper3.study import PRIORS, Project
from companion.papers.stories import Story

IMPORTS = """\
import arviz as az
import pandas as pd
import pymc as pm
from scipy import optimize, special, stats"""

FIT = '''\
data = paper.data
{columns}
rows = {{{rows}}}

{model}

def sample(model):
    return pm.sample(
        draws=2000, tune=1000, chains=4, nuts_sampler="nutpie",
        target_accept=0.95, random_seed=16, progressbar=False, model=model,
    )

def summarise(fit):
    table = az.summary(fit, ci_prob=0.95, ci_kind="eti", round_to="none")
    return table[["mean", "sd", "ess_bulk", "ess_tail", "r_hat"]].round(4)

def replicate(model, fit):
    """Simulated outcomes, with a row for each draw."""
    new = pm.sample_posterior_predictive(
        fit, model=model, random_seed=17, progressbar=False
    )
    return az.extract(new, group="posterior_predictive").values.T

def forecast(model, fit, {predictor}):
    """The new {row}, simulated 25 times from each draw."""
    new = {{{new}}}
    with model.copy() as changed:
        pm.set_data({{name: np.full(25, value) for name, value in new.items()}})
    return {forecast}

def loss(k, {y}):
    return {loss}

actions = {actions}

def expected_loss(model, fit):
{expected_loss}

obvious_model = make_obvious()
obvious_fit = sample(obvious_model)
obvious_cost = expected_loss(obvious_model, obvious_fit)
print(obvious_cost.round(3))
print(summarise(obvious_fit))
{{
    "alpha_mean": float(obvious_fit.posterior["alpha"].mean()),
    "beta_mean": float(obvious_fit.posterior["beta"].mean()),
    "beta_sd": float(obvious_fit.posterior["beta"].std()),
    "loss": float(obvious_cost[{asked:g}]),
}}'''

SHOW = """\
obvious_tables = replicate(obvious_model, obvious_fit)
{survey}

def plot_checks(tables, colour, title):
    fig, axes = plt.subplots(2, 3, figsize=(8, 4.6), layout="constrained")
    for ax, (name, statistic) in zip(axes.flat, statistics.items()):
        values = statistic(tables)
        ends = np.quantile(values, [0.001, 0.99])
        bins = np.arange(-0.5, ends[1] + 2) if name == "Zeros" else 30
        ax.hist(values, bins, range=ends, color=colour)
        ax.axvline(statistic(y), color="black")
        ax.set(xlabel=name, yticks=[], title=f"p = {{tail_area(statistic, tables):.3f}}")
    fig.supylabel("Replicates", size="medium")
    fig.suptitle(f"{{title}} (the black line is the real table)")

fig, (left, right) = plt.subplots(
    1, 2, figsize=(8, 3.2), sharey=True, layout="constrained"
)
for ax, column in [(left, "{x.column}"), (right, "{group}")]:
    ax.scatter(data[column], misses(y), s=14, color="black")
    ax.axhline(0, color="grey", lw=1)
left.set(xlabel="{x_label}", ylabel="Miss (standard deviations)")
right.set(xlabel="{Group}", xticks=np.unique(group))
fig.suptitle("How far each {row} is from what the obvious model expects")

plot_checks(obvious_tables, "orange", "The obvious model")
plt.show()"""

REPAIR = """\
{model}

model = make_model(scale={scale:g})
simulated = pm.sample_prior_predictive(draws=4000, model=model, random_seed=15)

fig, ax = plt.subplots(figsize=(7, 2.6), layout="constrained")
ax.hist(simulated.prior["{added}"].values.ravel(), 50, color="skyblue")
ax.set(xlabel="{added}", ylabel="Draws", title="The prior of the new unknown")
plt.show()"""

SECOND_FIT = """\
fit = sample(model)
tables = replicate(model, fit)"""

CHECK_AGAIN = """\
# "{statistic}" now passes almost by right. The other statistics are fresh ways to
# fail, and we add one for the tail on which the decision turns.
{tail}
checks = pd.DataFrame({{
    label: {{name: tail_area(f, replicates) for name, f in statistics.items()}}
    for label, replicates in [("Obvious", obvious_tables), ("Repaired", tables)]
}})
print(checks.round(3))

plot_checks(tables, "skyblue", "The repaired model")
plt.show()"""

COMPUTATION = """\
print(summarise(fit))
print("Divergences:", int(fit.sample_stats["diverging"].sum()))

# With {count} rows the data should outweigh the priors. So the posterior should lie near
# the values that make the likelihood highest, which SciPy finds without PyMC.
def badness(values):
    {unpack}
    {quantity}
    return -{likelihood}.sum()

best = optimize.minimize(
    badness, {start}, bounds={bounds}
).x

draws = {{name: fit.posterior[name].values for name in {names}}}{own}
fig, axes = plt.subplots(1, len(draws), figsize=(8, 2.8), layout="constrained")
for ax, (name, chains), highest in zip(axes, draws.items(), {highest}):
    ax.hist(chains.T, 30, histtype="step")
    ax.axvline(highest, color="black")
    apart = (highest - np.median(chains)) / chains.std()
    ax.set(xlabel=name, yticks=[], title=f"{{apart:+.2f}} sd away")
axes[0].set_ylabel("Draws")
fig.suptitle("The four chains, and the highest likelihood (black)")
plt.show()"""

OTHER_PRIORS = """\
costs = {{"Obvious model": obvious_cost, "Repaired": expected_loss(model, fit)}}
for scale in {scales}:
    other = make_model(scale)
    costs[f"Repaired, prior's scale {{scale}}"] = expected_loss(other, sample(other))
costs = pd.DataFrame(costs)"""

DECIDE = """\
choice = costs["Repaired"].idxmin()
print(costs.round(2).to_string())
print(pd.DataFrame({{
    "Best action": costs.idxmin(),
    "Regret of ours": costs.loc[choice] - costs.min(),
}}).round(2))

fig, ax = plt.subplots(figsize=(7, 3.8), layout="constrained")
for (name, cost), line in zip(costs.items(), ["--", "-", ":", "-."]):
    [curve] = ax.plot(cost, line, label=f"{{name}}: best is {{cost.idxmin():g}}")
    ax.scatter(cost.idxmin(), cost.min(), color=curve.get_color(), zorder=3)
ax.set(xlabel="Action: {action}", ylabel="Expected loss ({money})", xticks=actions)
ax.legend()
plt.show()"""


def first_fit(project: Project) -> str:
    """The obvious model, and the functions that all later cells use."""
    story, case = project.study.story, project.case
    x, is_size = story.x, story.outcome == "sizes"
    scaled = f"({{}} - {x.centre:g}) / {x.step:g}"
    columns = {"x": scaled.format(_column(x.column)), "group": _column(story.group)}
    new = {"x": scaled.format(x.column), "group": str(case.group)}
    if story.size:
        [_, _, size] = _data(story)
        columns[size] = _column(story.size.column)
        new[size] = f"{case.size:g}" if size == "n" else f"{case.size:.1f}"
    y = _column(story.y)
    y = f"np.log({y})  # a log-normal is a normal for the logarithm" if is_size else y
    if case.decision.options:
        costs = ["costs = [loss(k, forecast(model, fit, k)).mean() for k in actions]"]
    else:
        costs = [
            f"outcomes = forecast(model, fit, {case.x:g})",
            "costs = [loss(k, outcomes).mean() for k in actions]",
        ]
    return FIT.format(
        columns="\n".join(f"{k} = {text}" for k, text in (columns | {"y": y}).items()),
        rows=", ".join(f'"{name}": {name}' for name in columns),
        model=in_pymc("make_obvious", "", story, project.study.obvious.model),
        predictor=x.column,
        row=story.row,
        new=", ".join(f'"{name}": {text}' for name, text in new.items()),
        forecast=("np.exp({})" if is_size else "{}").format("replicate(changed, fit)"),
        y=story.y,
        loss=case.formula(story.y),
        asked=case.options[reported.asked(project)],
        actions=f"[{', '.join(f'{k:g}' for k in case.options)}]",
        expected_loss="\n".join(
            f"    {line}" for line in [*costs, "return pd.Series(costs, index=actions)"]
        ),
    )


def show_misfit(project: Project) -> str:
    story, x = project.study.story, project.study.story.x
    return SHOW.format(
        survey=checks.survey(project.case.decision),
        x=x,
        x_label=f"{x.meaning.removeprefix('the ').capitalize()} ({x.unit})",
        group=story.group,
        Group=story.group.capitalize(),
        row=story.row,
    )


def repair(project: Project) -> str:
    model, added = project.study.misfit.repair, project.study.misfit.added
    source = in_pymc("make_model", "scale", project.study.story, model)
    return REPAIR.format(model=source, scale=model.scale, added=added)


def check_again(project: Project) -> str:
    tail = checks.tail(project.case.decision)
    return CHECK_AGAIN.format(statistic=project.study.misfit.statistic, tail=tail)


def computation(project: Project) -> str:
    """Chapter 15's comparison with the highest likelihood, which suits every repair."""
    model = project.study.misfit.repair
    groups = next((line.shape[0] for line in model.priors if line.shape), 0)
    free = [x for x in model.priors if not groups or x.name in ("beta", "sigma")]
    names = [line.name for line in free]
    start, bounds = (
        f"[{', '.join(texts)}]" for texts in zip(*map(_search, free), strict=True)
    )
    unpack, own, highest = f"{', '.join(names)} = values", "", "best"
    if groups:
        first, bound = _search(model.priors[0])
        start += f" + [{first}] * {groups}"
        bounds += f" + [{bound}] * {groups}"
        count, group = len(names), project.case.group
        unpack = (
            f"{', '.join(names)}, a = *values[:{count}], values[{count}:]  # no pooling"
        )
        own = f'\ndraws["a[{group}]"] = fit.posterior["a"].values[..., {group}]'
        highest = f"[*best[:{count}], best[{count} + {group}]]"
    slots = {slot: f"({text})" for slot, text in model.slots.items()}
    likelihood = LAWS[model.family].scipy.format(**slots)
    return COMPUTATION.format(
        count=len(project.study.table),
        unpack=unpack,
        quantity=f"{model.symbol} = {code.spelt(model.quantity.slots[VALUE], 'numpy')}",
        likelihood=code.spelt(likelihood, "numpy"),
        start=start,
        bounds=bounds,
        names=str(names).replace("'", '"'),
        own=own,
        highest=highest,
    )


def other_priors(project: Project) -> str:
    scale = project.study.misfit.repair.scale
    return OTHER_PRIORS.format(
        scales=f"({', '.join(f'{k * scale:g}' for k in PRIORS)})"
    )


def decide(project: Project) -> str:
    decision = project.case.decision
    money = "pence" if decision.pence else "£"
    return DECIDE.format(action=decision.action.format("k"), money=money)


def in_pymc(name: str, arguments: str, story: Story, model: Model) -> str:
    """A function that builds the model, with its columns in `pm.Data`."""
    observed = Line("y", "observed", model.family, {VALUE: "y", **model.slots})
    *body, last = map(_statement, [*model.priors, model.quantity, observed])
    data = f"{', '.join(_data(story))} = (pm.Data(k, v) for k, v in rows.items())"
    family, rest = last.split("(", 1)
    body += [f"{family}(", f"    {rest[:-1]}, shape=x.shape", ")"]
    inside = [f"    {line}" for line in (data, *body)]
    return code.function(
        name, arguments, ["with pm.Model() as model:", *inside, "return model"]
    )


def _statement(line: Line) -> str:
    text = code.pymc_statement(line)
    return re.sub(r"\)$", f", shape={line.shape[0]})", text) if line.shape else text


def _data(story: Story) -> list[str]:
    size = {"successes": ["n"], "counts": ["t"]}.get(story.outcome, [])
    return ["x", "group", *size]


def _column(name: str) -> str:
    return f'data["{name}"].to_numpy()'


def _search(prior: Line) -> tuple[str, str]:
    """Where an optimiser starts for this unknown, and its bounds."""
    if prior.family == "Normal":
        return prior.slots["mu"], "(None, None)"
    if prior.family == "Beta":
        return "0.2", "(0.01, 0.99)"
    sd = prior.slots.get("sigma", "scale")
    return "1" if sd == "scale" else sd, "(0.01, None)"
