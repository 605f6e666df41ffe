"""Draw from a model's posterior, and from the posteriors that its usual misreadings give.

Compiling takes longer than sampling. So one density is compiled, and what a misreading
changes is its argument: the weight of each term, and which entries are tied or pinned.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pymc as pm

from companion.grading.kinds.numbers.misreading import Draws, Misreading, PoorFit
from companion.models.calibration.chains import Sampler, first_root
from companion.models.calibration.mixing import worst_mixing
from companion.models.reference.graphs import plain, to_jax
from companion.models.reference.pymc_terms import Graph, initial_point

CHAINS = 4
MAX_RHAT = 1.01
WINDOWS = [15, 15, 25, 45, 100, 100, 200, 200]
EFFORTS = [
    (0.9, 1),
    (0.99, 2),
]  # target_accept, and the steps for each draw that is kept


class Posterior:
    """Fits a model by NUTS in JAX, or by `pm.sample` where that cannot be done."""

    def __init__(self, model: pm.Model) -> None:
        self.model, self._start = model, initial_point(model)
        self._variables = [*model.free_RVs, *model.deterministics]
        self.terms: list[tuple[str, str]] = []  # empty if there is no JAX version
        if all(z.dtype.kind == "f" for z in self._start.values()):
            try:
                self._compile()
            except (NotImplementedError, TypeError):
                self.terms = []

    def draws(self, rng: np.random.Generator, count: int, ess: float) -> Draws:
        """`count` draws that pass the diagnostics, with at least this effective size.

        Raises `PoorFit`, with the diagnostics, if no sampler gives them.
        """
        problem = ""
        for effort in EFFORTS if self.terms else ():
            draws, divergences = self._by_jax(rng, Misreading(), count, *effort)
            if not (problem := _problem(draws, divergences, ess)):
                return draws
        draws, divergences = self._by_pymc(rng, count * (1 if problem else 2))
        if problem := _problem(draws, divergences, ess):
            raise PoorFit(
                f"Its posterior could not be sampled well: {problem}. A non-centred form "
                "or narrower priors may help, and students will need the same."
            )
        return draws

    def misread(
        self, rng: np.random.Generator, misreading: Misreading, count: int
    ) -> Draws | None:
        """None if the fit is poor, as that of an improper posterior is."""
        if misreading.adds or misreading.lines:  # which the compiled density lacks
            return None
        draws, divergences = self._by_jax(rng, misreading, count, *EFFORTS[0])
        return None if _problem(draws, divergences, count / 10, count // 500) else draws

    def prior(self, rng: np.random.Generator, count: int) -> Draws | None:
        """None if it is improper, or cannot be drawn from."""
        tensors = [*map(plain, self._variables)]
        try:
            found = pm.draw(tensors, count, random_seed=rng, mode="FAST_COMPILE")
        except (NotImplementedError, ValueError):
            return None
        return dict(zip((x.name for x in self._variables), found, strict=True))

    def log_likelihood(self, draws: Draws) -> Draws:
        """Of each element of each observed variable, at each draw."""
        graph = Graph(self.model, given=self._start)
        names = [rv.name for rv in self.model.observed_RVs]
        rows = zip(*(draws[name] for name in graph.inputs), strict=True)
        points = [dict(zip(graph.inputs, row, strict=True)) for row in rows]
        at = graph.function([graph.terms[k, "likelihood"] for k in names], points[0])
        columns = zip(*map(at, points), strict=True)
        return dict(zip(names, map(np.array, columns), strict=True))

    def _compile(self) -> None:
        graph = Graph(self.model)
        self.terms, inputs = [*graph.terms], [*graph.inputs.values()]
        terms = to_jax(inputs, [plain(term).sum() for term in graph.terms.values()])
        variables = to_jax(inputs, graph.of(self._variables))
        sizes = [z.size for z in self._start.values()]
        self._columns = dict(
            zip(
                self._start,
                np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1]),
                strict=True,
            )
        )

        def unravel(z: jax.Array, change: Any) -> list[jax.Array]:
            z = jnp.where(change["is_pinned"], change["pins"], z[change["source"]])
            return [
                z[at].reshape(self._start[k].shape) for k, at in self._columns.items()
            ]

        def logdensity(z: jax.Array, change: Any) -> jax.Array:
            idle = change["is_pinned"] | (change["source"] != jnp.arange(len(z)))
            weighed = change["weights"] @ jnp.stack(terms(*unravel(z, change)))
            return weighed - jnp.sum(idle * z**2) / 2  # so that idle entries are proper

        self._z = np.concatenate([z.ravel() for z in self._start.values()])
        self._sampler = Sampler(logdensity, self._z, self._change(Misreading()))
        self._values = jax.jit(
            jax.vmap(lambda z, change: variables(*unravel(z, change)), (0, None))
        )

    def _change(self, misreading: Misreading) -> dict[str, np.ndarray]:
        source, pins = np.arange(len(self._z)), np.full(len(self._z), np.nan)
        for name in misreading.tied:
            source[self._columns[name]] = self._columns[name][0]
        for name, x in misreading.pinned.items():
            rv = self.model[name]
            if transform := self.model.rvs_to_transforms[rv]:
                x = transform.forward(x, *rv.owner.inputs).eval(mode="FAST_COMPILE")
            pins[self._columns[name]] = np.ravel(x)
        return {
            "weights": np.array(
                [misreading.weights.get(k, 1.0) for k in self.terms], float
            ),
            "source": source,
            "is_pinned": ~np.isnan(pins),
            "pins": np.nan_to_num(pins),
        }

    def _by_jax(
        self,
        rng: np.random.Generator,
        misreading: Misreading,
        count: int,
        target_accept: float,
        thin: int,
    ) -> tuple[Draws, int]:
        change, root = self._change(misreading), first_root(np.ones(len(self._z)))
        chains, divergences = [], 0
        for _ in range(CHAINS):
            start = self._z + rng.uniform(-1, 1, len(self._z))
            start, tuning = self._sampler.warm_up(
                rng, start, change, root, WINDOWS, target_accept
            )
            positions, lost = self._sampler.draw(
                rng, start, change, tuning, count // CHAINS, thin
            )
            chains.append(positions)
            divergences += lost
        found = map(np.asarray, self._values(np.concatenate(chains), change))
        return dict(
            zip((x.name for x in self._variables), found, strict=True)
        ), divergences

    def _by_pymc(self, rng: np.random.Generator, count: int) -> tuple[Draws, int]:
        continuous = bool(self.model.continuous_value_vars)
        tree = pm.sample(
            count // CHAINS,
            tune=2000,
            chains=CHAINS,
            cores=1,
            random_seed=rng,
            model=self.model,
            quiet=True,
            compute_convergence_checks=False,
            **({"target_accept": 0.99} if continuous else {}),
        )
        found = {x.name: tree["posterior"][x.name].to_numpy() for x in self._variables}
        draws = {name: x.reshape(-1, *x.shape[2:]) for name, x in found.items()}
        return draws, int(np.sum(tree["sample_stats"].get("diverging", 0)))


def _problem(draws: Draws, divergences: int, ess: float, allowed: int = 0) -> str:
    """What the diagnostics object to, if anything."""
    if divergences > allowed:
        return f"{divergences} divergences"
    table = np.vstack([x.reshape(len(x), -1).T for x in draws.values()])
    if not np.isfinite(table).all():
        return "draws that are not finite"
    rhat, least = worst_mixing(table.reshape(len(table), CHAINS, -1))
    if rhat > MAX_RHAT:
        return f"an R-hat of {rhat:.3f}"
    return f"an effective sample size of {least:.0f}" if least < ess else ""
