"""The PyMC and BlackJAX engines, on the reduced models.

In both libraries a reduced model is half-normal scales, standard normal z, and a
likelihood from `linear.py` or `logistic.py`. NUTS samples the log-linear ones. A
logistic curve can turn into a cliff or a flat line, where NUTS diverges or sticks, so
those go to each library's sequential Monte Carlo, unless there are too many unknowns.
"""

from dataclasses import replace
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
import xarray as xr
from scipy.linalg import helmert

from companion.growth.data import Fossils
from companion.growth.priors import Pooling
from companion.growth.solvers import linear, logistic
from companion.growth.solvers.logistic import Design
from companion.growth.spec import Reduced, Sampling, Spec
from companion.inference import diagnostics
from companion.inference.results.draws import to_tree
from companion.inference.tensors import Tensor

MAX_TEMPERED_TAXA = 6  # when pooled: beyond it, Metropolis steps are too slow
RUNS = 5  # independent tempered runs in each chain
# Stages at the posterior itself. Tempering leaves too few pooled particles with a steep
# curve on a high floor. All runs lack them alike, so no diagnostic sees too few rounds:
# `tests/benchmarks/growth_engines.py` does.
ROUNDS = {"unpooled": 30, "pooled": 160}
TARGET_ACCEPT = (0.99, 0.999, 0.9997)  # for each level of effort


def sample(
    fossils: Fossils, num_taxa: int, spec: Spec, sampling: Sampling, engine: str
) -> xr.DataTree:
    """Draws of every variable, with their diagnostics, by NUTS or by tempered SMC.

    The library samples the scales and any z. NumPy then draws what was integrated out.

    Args:
        fossils: The table, relative to the reference animal.
        num_taxa: How many taxa there are. One may have no fossils.
        spec: The model and its priors.
        sampling: With more `effort`, NUTS takes smaller steps and SMC more of them.
        engine: "pymc" or "blackjax".
    """
    library = import_module(f"companion.growth.solvers.reduced_{engine}")
    rng, sds = sampling.rng(), spec.scale_sds(num_taxa)
    if spec.curve == "loglinear":
        lines = linear.sufficient_statistics(fossils, num_taxa)
        model = Reduced(partial(_linear, spec.pooling), sds, num_z=0)
        scales, _, stats = _nuts(model, (lines, spec.priors), sampling, library)
        draws = linear.draw_conditionals(rng.normal, scales, lines, spec)
        return _from_chains(sampling.by_chain(draws), stats)

    design = logistic.arrange(fossils, num_taxa, spec)
    if spec.pooled:
        model = Reduced(_pooled, sds, num_z=3 * num_taxa)
        if num_taxa > MAX_TEMPERED_TAXA:
            scales, z, stats = _nuts(model, design, sampling, library)
            shape = logistic.pooled_shape(scales, _unfold(z, num_taxa), design)
            draws = logistic.draw_conditionals(rng, scales, shape, design, spec)
            return _from_chains(sampling.by_chain(draws), stats)
        [ends] = _temper(model, [design], ROUNDS["pooled"], sampling, library)
        scales = np.exp(ends[:5])
        shape = logistic.pooled_shape(scales, _unfold(ends[5:], num_taxa), design)
    else:
        model = Reduced(_unpooled, sds[:1], num_z=3)
        each = [_one_taxon(design, j) for j in range(num_taxa)]
        ends = np.stack(
            _temper(model, each, ROUNDS["unpooled"], sampling, library), axis=1
        )
        scales, shape = np.exp(ends[0]), logistic.unpooled_shape(ends[1:], design)
    draws = logistic.draw_conditionals(rng, scales, shape, design, spec)
    report = diagnostics.of_runs(
        sampling._replace(chains=RUNS * sampling.chains).by_chain(draws)
    )
    kept = {
        name: x[:, : sampling.draws] for name, x in sampling.by_chain(draws).items()
    }
    return diagnostics.attach(
        to_tree(kept), replace(report, draws=sampling.chains * sampling.draws)
    )


def _linear(pooling: Pooling, scales: Tensor, z: Tensor, data: Any, xp: Any) -> Tensor:
    lines, priors = data
    spec = Spec("loglinear", pooling, priors)
    return linear.log_likelihood(scales[:, None], lines, spec, xp).sum()


def _unpooled(scales: Tensor, z: Tensor, design: Design, xp: Any) -> Tensor:
    z = z[:, None, None]
    return logistic.unpooled_log_likelihood(scales[:, None], z, design, xp).sum()


def _pooled(scales: Tensor, z: Tensor, design: Design, xp: Any) -> Tensor:
    z = _unfold(z[:, None], design.num_taxa)
    return logistic.pooled_log_likelihood(scales[:, None], z, design, xp).sum()


def _unfold(z: Tensor, num_taxa: int) -> Tensor:
    """Helmert's rotation into (3, taxon, point), from axes where the mean is one entry."""
    rotation = helmert(num_taxa, full=True).T[:, :, None]
    return (rotation * z.reshape((3, 1, num_taxa, z.shape[-1]))).sum(axis=2)


def _one_taxon(design: Design, j: int) -> Design:
    """Padded with fossils that count for nothing, so that all taxa have one shape."""
    rows = np.argsort(-design.member[j], kind="stable")[: int(design.n.max())]
    return design._replace(
        x=design.x[rows],
        y=design.y[rows],
        idx=np.zeros(len(rows), int),
        member=design.member[j : j + 1, rows],
        n=design.n[j : j + 1],
        young=design.young[j : j + 1],
        adult=design.adult[:, j : j + 1],
    )


def _from_chains(draws: dict[str, np.ndarray], stats: xr.Dataset) -> xr.DataTree:
    """Keep evenly spaced transitions, but let none of the others hide a divergence."""
    chains, kept = draws["sigma"].shape[:2]
    every = {str(name): x.to_numpy() for name, x in stats.data_vars.items()}
    thinned = {name: x[:, :: x.shape[1] // kept] for name, x in every.items()}
    thinned["diverging"] = every["diverging"].reshape(chains, kept, -1).any(axis=2)
    report = diagnostics.of_chains(draws, every)
    return diagnostics.attach(to_tree(draws, thinned), report)


def _nuts(
    model: Reduced, data: Any, sampling: Sampling, library: ModuleType
) -> tuple[np.ndarray, np.ndarray, xr.Dataset]:
    """Thinned scales and z, in shape (entry, point), and all the statistics."""
    thin = 4 * 2**sampling.effort
    vectors, stats = library.with_nuts(
        model,
        data,
        draws=thin * sampling.draws,
        chains=sampling.chains,
        seed=int(sampling.rng().integers(2**31)),
        target_accept=TARGET_ACCEPT[sampling.effort],
    )
    log_scales, z = np.split(
        np.concatenate(vectors[:, ::thin]).T, [len(model.scale_sds)]
    )
    return np.exp(log_scales), z, stats


def _temper(
    model: Reduced,
    designs: list[Design],
    rounds: int,
    sampling: Sampling,
    library: ModuleType,
) -> list[np.ndarray]:
    """For each design, the log scales and z, in shape (entry, point)."""
    rng, scales = sampling.rng().spawn(1)[0], slice(len(model.scale_sds))
    size = (
        RUNS * sampling.chains,
        -(-sampling.draws // RUNS),
        scales.stop + model.num_z,
    )
    temper, ends = library.tempering_for(model, designs[0]), []
    for design in designs:
        starts = rng.standard_normal(size)
        starts[..., scales] = np.log(model.scale_sds * abs(starts[..., scales]))
        seed = int(rng.integers(2**31))
        end = temper(design, starts, rounds=rounds * 3**sampling.effort, seed=seed)
        ends.append(np.concatenate(end).T)
    return ends
