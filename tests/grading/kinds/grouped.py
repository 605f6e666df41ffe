"""Hierarchical models of one argument, `data`: a pandas table, or a dict of arrays."""

import numpy as np
import pandas as pd
import pymc as pm


def table(outcome, form=dict):
    """Draws three sites and seven rows."""

    def draw(rng):
        n = rng.integers(8, 30, 7)
        y = {
            "successes": rng.binomial(n, 0.3),
            "counts": rng.poisson(6, 7),
            "sizes": rng.gamma(3, 1, 7).round(2),
        }
        site, x = np.array([0, 0, 1, 1, 1, 2, 2]), rng.normal(size=7).round(2)
        return {"data": form({"site": site, "x": x, "n": n, "y": y[outcome]})}

    return draw


def columns(data):
    return [np.asarray(data[name]) for name in ("site", "x", "n", "y")]


def beta(data):
    site, _, n, y = columns(data)
    with pm.Model() as model:
        m, k = pm.Beta("m", 2, 3), pm.Gamma("k", 2, 0.1)
        p = pm.Beta("p", alpha=m * k, beta=(1 - m) * k, shape=int(site.max()) + 1)
        pm.Binomial("y", n=n, p=p[site], observed=y)
    return model


def gamma(data):
    site, x, _, y = columns(data)
    with pm.Model() as model:
        m, k = pm.LogNormal("m", 1, 0.5), pm.Exponential("k", 0.2)
        b, s = pm.Normal("b", 0, 0.5), pm.Gamma("s", 3, 0.5)
        r = pm.Gamma("r", alpha=k, beta=k / m, shape=int(site.max()) + 1)
        pm.Gamma("y", alpha=s, beta=s / (r[site] * pm.math.exp(b * x)), observed=y)
    return model


def linked(likelihood, centred=False, tau=lambda: pm.HalfNormal("tau", 0.7)):
    """`likelihood(eta, n, y)` on normal intercepts and one slope."""

    def build(data):
        site, x, n, y = columns(data)
        count = int(site.max()) + 1
        with pm.Model() as model:
            mu, sd = pm.StudentT("mu", nu=4, mu=0.5, sigma=1.5), tau()
            if centred:
                a = pm.Normal("a", mu, sd, shape=count)
            else:
                a = pm.Deterministic("a", mu + sd * pm.Normal("z", shape=count))
            likelihood(a[site] + pm.Normal("b", 0, 0.5) * x, n, y)
        return model

    return build


def binomial(eta, n, y):
    pm.Binomial("y", n=n, p=pm.math.sigmoid(eta), observed=y)


def negative_binomial(eta, n, y):
    phi = pm.Gamma("phi", 2, 0.2)
    pm.NegativeBinomial("y", mu=n * pm.math.exp(eta), alpha=phi, observed=y)


def exponential(eta, n, y):
    pm.Exponential("y", lam=pm.math.exp(-eta), observed=y)


def student(eta, n, y):
    pm.StudentT("y", nu=4, mu=eta, sigma=pm.Uniform("sigma", 0, 5), observed=y)


MODELS = {
    "beta": (beta, "successes"),
    "gamma": (gamma, "sizes"),
    "binomial": (linked(binomial, centred=True), "successes"),
    "negative binomial": (linked(negative_binomial), "counts"),
    "exponential": (linked(exponential), "sizes"),
    "student": (linked(student, centred=True), "sizes"),
}
FORMS = {"pymc_model": pd.DataFrame, "log_density": dict}
