"""Simulation-based calibration of the growth models."""

import numpy as np
import pandas as pd

from companion.growth import exact
from companion.growth.data import Fossils, clean
from companion.growth.fitting import FASTEST, Engine, PriorChoice, specify
from companion.growth.prediction import draw_prior
from companion.growth.priors import Curve, Pooling
from companion.growth.solvers import libraries, results, walkers
from companion.growth.spec import Draws, Sampling
from companion.inference import calibration
from companion.inference.metropolis.ensemble import WALKERS
from companion.inference.results.draws import posterior_arrays


def calibrate(
    data: pd.DataFrame | None = None,
    *,
    curve: Curve = "loglinear",
    pooling: Pooling = "unpooled",
    priors: PriorChoice = "scaled",
    engine: Engine | None = None,
    mean_correction: bool = True,
    num_runs: int = 200,
    seed: int = 0,
) -> calibration.Calibration:
    """Draw truths from the prior and masses at the table's ages, refit, and rank.

    The ranks are of the first taxon's coefficients, sigma, any mu and tau, and the
    log likelihood. The reference animal stays that of `data` throughout.

    With `mean_correction=False` the simulated masses lack the model's -sigma^2 / 2,
    which shows what a mismatch between simulator and model looks like.
    """
    table = clean(data)
    spec = specify(table, curve, pooling, priors)
    design, num_taxa = spec.arrays(table), table["taxon"].nunique()
    if (engine := engine or FASTEST[curve]) not in (FASTEST[curve], "pymc", "blackjax"):
        raise ValueError(f"The {curve} curve has no engine {str(engine)!r}.")

    def quantities(draws: Draws, fossils: Fossils) -> Draws:
        lead = draws[spec.names[0]].ndim - 1
        first = {k: x if x.ndim == lead else x[..., 0] for k, x in draws.items()}
        return first | {"log_lik": results.log_likelihood(draws, fossils, spec).sum(-1)}

    def simulate(rng: np.random.Generator) -> tuple[Draws, Fossils]:
        truth = {k: x[0, ...] for k, x in draw_prior(rng, spec, num_taxa, (1,)).items()}
        log_curve = results.log_curve(truth, design.log_age, design.taxon_idx)
        sigma = results.sigma_of(truth, design.taxon_idx, spec)
        location = log_curve - mean_correction * sigma**2 / 2
        fossils = design._replace(log_mass=rng.normal(location, sigma))
        return quantities(truth, fossils), fossils

    def refit(rng: np.random.Generator, fossils: Fossils) -> Draws:
        # No run is judged by its diagnostics: dropping some would bias the ranks.
        sampling = Sampling(draws=WALKERS, chains=2, seed=int(rng.integers(2**31)))
        if engine == "numpy":  # one draw from each walker
            return quantities(walkers.walk(fossils, num_taxa, spec, sampling), fossils)
        if engine == "exact":
            tree = exact.sample(fossils, num_taxa, spec, sampling)
        else:
            longer = sampling._replace(draws=500)
            tree = libraries.sample(fossils, num_taxa, spec, longer, engine)
        return quantities(posterior_arrays(tree), fossils)

    rng = np.random.default_rng(seed)
    return calibration.check(calibration.ranks(rng, simulate, refit, num_runs))
