"""A student's usual ways to fit a model work, confined and within the default limits."""

import pytest

from companion.sandbox import Launcher, Limits, cannot_confine, launching, samplers

pytestmark = pytest.mark.skipif(bool(cannot_confine()), reason="cannot confine here")

# The posterior of mu is Normal(2, 1/2). With 400 effective draws, 0.15 is six errors.
FIT = """
import pymc as pm

def fit(**options):
    with pm.Model():
        pm.Normal("y", pm.Normal("mu"), observed=[2, 3, 3])
        mu = pm.sample(**options).posterior["mu"]
    assert mu.shape == (4, 1000) and abs(mu.mean() - 2) < 0.15, mu
    return float(mu.mean())
"""
BLACKJAX = """
import blackjax, jax

def chain(key):
    logdensity = lambda mu: -2 * (mu - 2) ** 2
    warm_up = blackjax.window_adaptation(blackjax.nuts, logdensity)
    (state, tuned), _ = warm_up.run(key, 0.0, 500)
    step = blackjax.nuts(logdensity, **tuned).step
    return jax.lax.scan(lambda s, k: step(k, s), state, jax.random.split(key, 1000))[0]

assert jax.vmap(chain)(jax.random.split(jax.random.key(0), 4)).position.shape == (4,)
"""


def errors(launcher, *cells):
    with launcher.session() as session:
        results = [
            session.call("run", cell, statement, [])
            for cell, statements in enumerate(session.call("read", list(cells)))
            for statement in range(len(statements))
        ]
    return [result["error"] for result in results if result["error"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("warm_up", "cells"),
    [
        (["import pymc"], [FIT, "fit()", "fit(nuts_sampler='pymc', cores=4)"]),
        ([], [FIT, "fit(nuts_sampler='pymc', cores=4)"]),
        ([], [FIT, "fit(nuts_sampler='numpyro')", BLACKJAX]),
    ],
    ids=["PyMC imported before the fork", "PyMC imported after it", "samplers in JAX"],
)
def test_a_model_can_be_fitted(warm_up, cells):
    launcher = Launcher(Limits(), confined=True, warm_up=warm_up)
    try:
        assert errors(launcher, *cells) == []
    finally:
        launcher.close()


def test_a_notebook_gets_what_we_compiled_and_never_what_another_did(monkeypatch):
    cache = (
        "import pathlib, tempfile\n"
        f"cache = pathlib.Path(tempfile.gettempdir(), {samplers.CACHE!r})\n"
        "cache.mkdir(exist_ok=True)\n"
    )
    monkeypatch.setattr(
        samplers, "REHEARSAL", cache + "(cache / 'op').write_text('ours')"
    )
    spoil = "(cache / 'op').write_text('theirs'), (cache / 'more').write_text('')"
    look = "assert [path.read_text() for path in cache.iterdir()] == {}"
    launcher = Launcher(Limits(), confined=True)
    try:
        for expected in [[]] * launching.REHEARSE_AFTER + [["ours"]] * 2:
            assert errors(launcher, cache, look.format(expected), spoil) == []
    finally:
        launcher.close()
