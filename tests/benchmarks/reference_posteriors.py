"""The quick reference posterior against independent answers, and the margin's fairness.

    python -m tests.benchmarks.reference_posteriors quadrature   # 20 models, 5 fits of each
    python -m tests.benchmarks.reference_posteriors nuts         # 10 models, long runs

A gap is in units of its Monte Carlo error, so its root mean square should be near 1. For
fairness each long run is cut into pieces whose least bulk or tail effective sample size
is, on average, just the one that is asked for. Each piece is marked as an answer.
"""

import sys
import time
from functools import partial

import numpy as np
import pymc as pm
from arviz_stats.base import array_stats

from companion.grading import reported_numbers
from companion.grading.kinds.numbers.fitting import Posterior
from companion.grading.kinds.numbers.misreading import Misreading, PoorFit
from companion.grading.kinds.numbers.reference import fit
from companion.models.formulas.reading import Reading
from tests.grading.kinds.hierarchies import (
    beta_binomial,
    gamma_poisson,
    on_a_link,
    value_and_error,
)

ESS, LONG = 1000, 60_000
EXACT = [
    *((beta_binomial, x) for x in [(4, 20), (15, 60), (1000, 20), (30, 600)]),
    *((gamma_poisson, x) for x in [(1, 1), (3, 4), (500, 3), (8, 100)]),
    (on_a_link, ("normal", 0.0, 2)),
    (on_a_link, ("normal", 0.0, 6, False)),
    (on_a_link, ("normal", 1.0, 6, False)),
    (on_a_link, ("t", 0.0, 4)),
    (on_a_link, ("t", 0.3, 1, True, 4)),
    (on_a_link, ("t", 0.6, 2, True, 4)),
    (on_a_link, ("t", 0.5, 3, False, 6)),
    (on_a_link, ("t", 1.0, 2, False, 3)),
    (on_a_link, ("poisson", 0.0, 3)),
    (on_a_link, ("poisson", 1.0, 2, False)),
    (on_a_link, ("binomial", 0.1, 2, False)),
    (on_a_link, ("binomial", 1.5, 1)),
]
# The outcome, the sd between groups, and whether the slopes vary too.
SAMPLED = [
    ("t", 0.5, True),
    ("t", 0.03, False),
    ("normal", 0.05, True),
    ("lognormal", 0.4, False),
    ("gamma", 0.5, True),
    ("exponential", 0.5, False),
    ("negative binomial", 0.6, False),
    ("poisson", 0.3, True),
    ("binomial", 0.7, True),
    ("binomial", 0.05, False),
]


def quick(model):
    with np.errstate(all="ignore"):
        reading = Reading(model, {})
    return lambda rng: fit(reading, rng, 20_000, 8000, nuts=False)[1]


def summary(gaps):
    gaps = np.ravel(gaps)
    rms, most = np.sqrt(np.mean(gaps**2)), abs(gaps).max()
    return f"{gaps.size} gaps, root mean square {rms:.2f}, largest {most:.2f}"


def quadrature():
    everything, refused = [], 0
    for seed, (make, arguments) in enumerate(EXACT):
        case, gaps = make(rng := np.random.default_rng(seed), *arguments), []
        draw, start = quick(case.model), time.process_time()
        for _ in range(5):
            try:
                draws = draw(rng)
            except PoorFit as error:
                print("  ", error)
                refused += 1
                continue
            for key, number in case.numbers.items():
                value, error = value_and_error(number, draws)
                gaps.append((value - case.exact[key]) / error)
        seconds = (time.process_time() - start) / 5
        print(make.__name__, arguments, gaps and summary(gaps), f"{seconds:.2f} s")
        everything += gaps
    print("In all:", summary(everything), f"and {refused} fits refused")


def regression(outcome, slopes, group, x, y, centred=True):
    def population(name, tau):
        mu = pm.StudentT(f"mu_{name}", nu=4, mu=0, sigma=1.5)
        if centred:
            return pm.Normal(name, mu, tau, shape=10)
        return pm.Deterministic(name, mu + tau * pm.Normal(f"z_{name}", shape=10))

    with pm.Model() as model:
        a = population("a", pm.HalfNormal("tau", 1))
        if slopes:
            eta = a[group] + population("b", pm.Exponential("tau_b", 2))[group] * x
        else:
            eta = a[group] + pm.Normal("b", 0, 1) * x
        mean, extra = pm.math.exp(eta), partial(pm.LogNormal, "extra")
        match outcome:
            case "t":
                pm.StudentT("y", nu=3, mu=eta, sigma=extra(-1, 1), observed=y)
            case "normal":
                pm.Normal("y", eta, pm.Uniform("extra", 0, 3), observed=y)
            case "lognormal":
                pm.LogNormal("y", eta, extra(-1, 1), observed=y)
            case "gamma":
                pm.Gamma("y", k := extra(1, 1), k / mean, observed=y)
            case "exponential":
                pm.Exponential("y", 1 / mean, observed=y)
            case "negative binomial":
                pm.NegativeBinomial("y", mu=mean, alpha=extra(1, 1), observed=y)
            case "poisson":
                pm.Poisson("y", mean, observed=y)
            case "binomial":
                pm.Binomial("y", 10, pm.math.sigmoid(eta), observed=y)
    return model


def simulated(rng, outcome, tau, slopes):
    group = np.repeat(np.arange(10), [2, *rng.integers(4, 9, 9)])
    x, (a, b) = rng.normal(size=len(group)), rng.normal(0.6, tau, (2, 10))
    mean = np.exp(eta := a[group] + (b[group] if slopes else 0.5) * x)
    y = {
        "t": eta + 0.4 * rng.standard_t(3, len(x)) + 4 * (np.arange(len(x)) == 0),
        "normal": rng.normal(eta, 0.5),
        "lognormal": rng.lognormal(eta, 0.5),
        "gamma": rng.gamma(4, mean / 4),
        "exponential": rng.exponential(mean),
        "negative binomial": rng.negative_binomial(4, 4 / (4 + mean)),
        "poisson": rng.poisson(mean),
        "binomial": rng.binomial(10, mean / (1 + mean)),
    }
    return {"group": group, "x": x, "y": y[outcome]}


def numbers(rng):
    def new(d):
        return rng.normal(d["mu_a"], d["tau"])

    return {
        "mean": lambda d: np.mean(d["a"][:, 0] - d["a"][:, 1]),
        "mean of tau": lambda d: np.mean(d["tau"]),
        "probability": lambda d: np.mean(d["a"][:, 2] > d["a"][:, 3]),
        "10% quantile": lambda d: np.quantile(d["tau"], 0.1),
        "95% quantile": lambda d: np.quantile(d["a"][:, 0], 0.95),
        "predicted sd": lambda d: np.std(new(d)),
        "predicted chance": lambda d: np.mean(rng.poisson(np.exp(new(d))) > 2),
    }


def least_ess(draws):
    table = np.vstack([x.reshape(len(x), -1).T for x in draws.values()])
    chains = table.reshape(len(table), 4, -1)
    bulk = array_stats.ess(chains, method="bulk")
    return min(*bulk, *array_stats.ess(chains, method="tail", prob=(0.05, 0.95)))


def nuts():
    everything, shares = [], {}
    for seed, (outcome, tau, slopes) in enumerate(SAMPLED):
        table = simulated(rng := np.random.default_rng(seed), outcome, tau, slopes)
        asked = numbers(rng)

        def model(group, x, y, centred=True, form=(outcome, slopes)):
            return regression(*form, group, x, y, centred)

        long = Posterior(model(**table, centred=False)).misread(rng, Misreading(), LONG)
        try:
            draws = quick(model(**table, centred=seed % 2 == 0))(rng)
            listed = {key: ("", number) for key, number in asked.items()}
            right = reported_numbers(
                "report",
                model,
                table,
                practice=table,
                numbers=listed,
                points=1,
                ess=ESS,
            ).right
        except PoorFit as error:
            print(outcome, tau, error)
            continue
        if long is None:
            print(outcome, tau, "NUTS failed its diagnostics")
            continue
        gaps, pieces = [], int(least_ess(long) / ESS)
        for key, number in asked.items():
            if not right[key].margin:  # a probability of 0 or 1, which `prove` refuses
                continue
            ours, theirs = (value_and_error(number, d) for d in (draws, long))
            gaps.append((ours[0] - theirs[0]) / np.hypot(ours[1], theirs[1]))
            for rows in np.array_split(np.arange(LONG), pieces):
                error = number({k: x[rows] for k, x in long.items()}) - right[key].value
                shares.setdefault(key, []).append(error / right[key].margin)
        print(outcome, tau, summary(gaps), f"{pieces} pieces", flush=True)
        everything += gaps
    print("In all:", summary(everything))
    print("The errors of honest runs, as shares of the margin:")
    for key, found in shares.items():
        print(f"  {key}: {summary(found)}, {np.sum(np.abs(found) > 1)} outside")


if __name__ == "__main__":
    {"quadrature": quadrature, "nuts": nuts}[sys.argv[1]]()
