"""Draw from a model's posterior by importance sampling, and vouch for the draws."""

from collections.abc import Mapping

import numpy as np
import pytensor
from arviz_stats.base import array_stats
from pytensor.compile import Mode

from companion.grading.kinds.numbers.importance import supports
from companion.grading.kinds.numbers.importance.density import Density
from companion.grading.kinds.numbers.importance.sampling import (
    MAX_SHARED,
    ROUND,
    Sampler,
    Weighted,
    effective,
    resampled,
)
from companion.grading.kinds.numbers.misreading import Draws, Misreading, PoorFit
from companion.models.formulas.reading import Reading
from companion.models.reference.graphs import plain

AS_IT_STANDS = Mode(
    linker="py", optimizer="None"
)  # for a function that runs a few times
MAX_PARETO_K = 0.7
MAX_UNSETTLED = 0.02  # of the points, at which the groups' fit had not settled
REWEIGHED = 0.25  # the effective share of the draws that a rival's weights must keep
RIVAL_ROUNDS = 10
TRIALS = 4  # points at which the formulas are held against PyMC


class Unsuited(Exception):
    """The model is not one that this method can fit."""


class Importance:
    """A `Fitter`. Raises `Unsuited` unless its formulas give PyMC's own density."""

    def __init__(self, reading: Reading) -> None:
        self._lines, self._constants = reading.lines, reading.constants.values
        for line in self._lines.values():
            if line.role == "unknown" and line.family not in supports.SAMPLERS:
                raise Unsuited
            if line.role == "observed" and not line.known_family:
                raise Unsuited
        rng = np.random.default_rng(0)
        self._trial = {
            name: z[..., None] + rng.uniform(-0.3, 0.3, (*z.shape, TRIALS))
            for name, z in reading.start.items()
        }
        try:
            self._density = self._misread(Misreading())
            h, z = self._density.split(self._trial)
            terms = dict(self._density.terms(h, z))
            self._offsets = self._held_against_pymc(reading, terms)
        except (ValueError, IndexError, AssertionError) as error:  # part has no formula
            raise Unsuited from error
        if len(h) > MAX_SHARED:
            raise Unsuited
        self.terms = [*terms]

    def draws(self, rng: np.random.Generator, count: int, ess: float) -> Draws:
        """`count` draws with at least this effective size. Or it raises `PoorFit`.

        It aims at twice that, as more points cost little once the proposal is found.
        """
        try:
            start = self._from_the_prior(rng, 2 * ROUND)[1]
            found = Sampler(self._density, start, rng).sample(2 * ess)
            _diagnose(found, ess)
        except PoorFit as error:
            raise PoorFit(
                f"Its posterior is hard to sample: importance sampling gave {error}."
            ) from None
        rows = resampled(found.log_w, count, rng)
        self._points = found.h[:, rows], found.z[..., rows]
        return self._as_draws(self._density.values(*self._points)[0], count)

    def misread(
        self, rng: np.random.Generator, misreading: Misreading, count: int
    ) -> Draws | None:
        """By giving the posterior's own draws new weights, if that will do, or afresh.

        Pareto k is not asked for. A rival may be improper in a tail that no chain would
        reach, and then its bulk is what a student gets.
        """
        density = self._misread(misreading)
        if not (misreading.tied or misreading.pinned):
            h, z = self._some(2 * count)
            positions = self._density.join(h, z)
            h, z, log_p = *density.split(positions), self._density.log_p(h, z)
            log_w = density.log_p(h, z) - log_p
            if np.isfinite(log_w).any() and effective(log_w) > REWEIGHED * len(log_w):
                rows = resampled(log_w, count, rng)
                return self._as_draws(
                    density.values(h[:, rows], z[..., rows])[0], count
                )
        try:
            start = self._density.join(*self._some(ROUND))
            found = Sampler(density, start, rng).sample(count / 2, RIVAL_ROUNDS)
        except PoorFit:
            return None
        if effective(found.log_w) < count / 4:
            return None
        rows = resampled(found.log_w, count, rng)
        values = density.values(found.h[:, rows], found.z[..., rows])[0]
        return self._as_draws(values, count)

    def prior(self, rng: np.random.Generator, count: int) -> Draws | None:
        """None if it is improper, or cannot be drawn from."""
        if any(line.family in supports.IMPROPER for line in self._lines.values()):
            return None
        try:
            return self._as_draws(self._from_the_prior(rng, count)[0], count)
        except PoorFit:
            return None

    def log_likelihood(self, draws: Draws) -> Draws:
        """Of each element of each observed variable, at what `draws` last gave."""
        return {
            name: (x + self._offsets[name]).T.reshape(-1, *self._lines[name].shape)
            for (name, _), x in self._density.terms(*self._points)
            if self._lines[name].role == "observed"
        }

    def _misread(self, misreading: Misreading) -> Density:
        return Density(self._lines, self._constants, misreading, self._trial)

    def _some(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        h, z = self._points
        rows = np.linspace(0, h.shape[-1] - 1, min(count, h.shape[-1]), dtype=int)
        return h[:, rows], z[..., rows]

    def _from_the_prior(
        self, rng: np.random.Generator, count: int
    ) -> tuple[dict, dict]:
        """The values of all that the lines name, and the unknowns' positions."""
        values, positions = dict(self._constants), {}
        for name, line in self._lines.items():
            if line.role == "derived":
                [values[name]] = line.arrays(values).values()
            elif line.role == "unknown":
                _, *parameters = line.arrays(values | {name: np.zeros(1)}).values()
                draw = supports.SAMPLERS[line.family]
                try:
                    values[name] = draw(rng, (*line.shape, count), *parameters)
                except ValueError:
                    raise PoorFit(f"no draws from the prior of {name}") from None
                limits = supports.bounds(line, values)
                positions[name] = supports.unconstrain(values[name], limits)
        return values, positions

    def _as_draws(self, values: Mapping[str, np.ndarray], count: int) -> Draws:
        return {
            name: np.moveaxis(
                np.broadcast_to(values[name], (*line.shape, count)), -1, 0
            )
            for name, line in self._lines.items()
            if line.role in ("unknown", "derived")
        }

    def _held_against_pymc(self, reading: Reading, terms: Mapping) -> dict:
        """The constant that each element of each variable's log density lacks."""
        model = reading.model
        owners = [*model.free_RVs, *model.observed_RVs, *model.potentials]
        function = pytensor.function(
            model.value_vars,
            [*map(plain, model.logp(sum=False))],
            mode=AS_IT_STANDS,
            on_unused_input="ignore",
        )
        first = {name: np.moveaxis(z, -1, 0) for name, z in self._trial.items()}
        rows = [function(*point) for point in zip(*first.values(), strict=True)]
        offsets = {}
        for rv, column in zip(owners, zip(*rows, strict=True), strict=True):
            theirs = np.reshape(column, (TRIALS, -1)).T
            ours = sum(x for (name, _), x in terms.items() if name == rv.name)
            offsets[rv.name] = (theirs - ours)[:, :1]
            if np.shape(ours) != theirs.shape or not _same(
                ours + offsets[rv.name], theirs
            ):
                raise Unsuited
        values = self._density.values(*self._density.split(self._trial))[0]
        found = reading.values(first)
        if not all(_same(values[x.name], found[x.name]) for x in model.deterministics):
            raise Unsuited
        return offsets


def _same(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """PyTensor works some constants out in single precision."""
    return bool(np.isfinite(theirs).all()) and np.allclose(ours, theirs, 1e-5, 1e-5)


def _diagnose(found: Weighted, ess: float) -> None:
    """Raise `PoorFit` unless the weights can be trusted."""
    if (size := effective(found.log_w)) < ess:
        raise PoorFit(f"an effective sample size of {size:.0f}")
    if (lost := 1 - found.settled.mean()) > MAX_UNSETTLED:
        raise PoorFit(f"no fit of the groups' effects at {lost:.0%} of its points")
    if (k := pareto_k(found.log_w)) > MAX_PARETO_K:
        raise PoorFit(f"weights with a Pareto k of {k:.2f}")


def pareto_k(log_w: np.ndarray) -> float:
    """The shape of the weights' tail. Their variance is finite if it is below 1/2."""
    return float(array_stats.psislw(-log_w[np.isfinite(log_w)], 1)[1])
