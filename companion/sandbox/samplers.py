"""Make `pm.sample` work where no other process may start and only one folder is open.

Most of a small fit is compiling. So from its first fit on, a notebook has a cache of
compiled operations. It is the notebook's own, but may begin as a copy of the one that
`REHEARSAL` left, in a process where no student's code has run.
"""

import functools
import importlib
import random
import sys
import tempfile
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

CHAINS = 4  # PyMC's default on most laptops. It is fewer where there are few cores
CACHE = "compiled"  # among a notebook's temporary files
REHEARSAL = """
import numpy as np, pymc as pm

group, x, y = np.arange(12) % 3, np.linspace(0, 1, 12), np.arange(12) % 5
with pm.Model(coords={"group": range(3)}):
    z, slope = pm.Normal("z", dims="group"), pm.Normal("slope")
    a = pm.Deterministic("a", pm.Normal("mu") + pm.HalfNormal("tau") * z, dims="group")
    eta, scale = a[group] + slope * x, pm.Exponential("scale", 1)
    pm.Poisson("count", pm.math.exp(eta), observed=y)
    pm.NegativeBinomial("spread", mu=pm.math.exp(eta), alpha=scale, observed=y)
    pm.Binomial("share", y + 3, logit_p=eta, observed=y)
    pm.Normal("size", eta, scale, observed=x)
    fit = pm.sample(20, tune=20, compute_convergence_checks=False)
    pm.sample_posterior_predictive(fit)
    pm.compute_log_likelihood(fit)
"""


def before_forking() -> None:
    """Do once what each child could not do, or would do again."""
    if (
        "pytensor" in sys.modules
    ):  # it makes a folder, at a home that a child may not enter
        importlib.import_module("pytensor.link.numba.cache")
    if (
        "jax" in sys.modules
    ):  # ArviZ leaves a lazy stand-in, which even Matplotlib loads
        importlib.import_module("jax.numpy")


def sample_in_this_process() -> None:
    """Adapt `pm.sample`, now or as soon as PyMC is imported."""
    if "pymc" in sys.modules:
        _adapt(sys.modules["pymc"])
    else:
        sys.meta_path.insert(0, _OnImport())


def _adapt(pymc: Any) -> None:
    pymc.sample = pymc.sampling.sample = _one_at_a_time(pymc.sample)


def _keep_what_is_compiled() -> None:
    import pytensor
    from pytensor.link.numba import cache

    cache.NUMBA_CACHE_PATH = Path(tempfile.gettempdir(), CACHE)
    cache.NUMBA_CACHE_PATH.mkdir(exist_ok=True)
    pytensor.config.numba__cache = True


def _one_at_a_time(sample: Callable[..., Any]) -> Callable[..., Any]:
    """Chains run in turn, and their number and their seeds are the same everywhere."""

    @functools.wraps(sample)
    def adapted(*args: Any, **options: Any) -> Any:
        _keep_what_is_compiled()
        if options.get("chains") is None:
            options["chains"] = max(2, options.get("cores") or CHAINS)
        if options.get("random_seed") is None:
            options["random_seed"] = random.getrandbits(30)
        if options.get("nuts_sampler") in ("blackjax", "numpyro"):
            options["nuts"] = {**options.get("nuts", {}), "chain_method": "vectorized"}
        return sample(*args, **options | {"cores": 1, "progressbar": False})

    return adapted


class _OnImport:
    """A finder that loads PyMC as usual, and then adapts it."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name) if name == "pymc" else None
        if spec is None:
            return None
        load = spec.loader.exec_module

        def load_and_adapt(module: ModuleType) -> None:
            load(module)
            _adapt(module)

        spec.loader.exec_module = load_and_adapt
        return spec
