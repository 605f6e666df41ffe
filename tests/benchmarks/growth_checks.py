"""The long checks of the growth models' default engines.

    python tests/benchmarks/growth_checks.py loo|loo_error|calibration|scaling [--runs N]

loo           leave-one-out under the published priors, with a refit for every fossil
loo_error     the default `loo`'s spread over seeds, beside the error that it states
calibration   simulation-based calibration under the scaled priors
scaling       CPU time and peak memory at ten times the rows, the taxa, and the limits
"""

import argparse
import multiprocessing
import resource
import time

import numpy as np
import pandas as pd

from companion import growth
from companion.inference import diagnostics

MODELS = [f"{p}-{c}" for c in ("loglinear", "logistic") for p in ("unpooled", "pooled")]


def loo(model, args):
    fit = growth.fit(**model, priors="published")
    elpd = growth.loo(fit, refit="all")
    print(f"  elpd {elpd.total:.4f}, Monte Carlo error {elpd.total_mcse:.3f}")


def loo_error(model, args):
    rows = []
    for seed in range(args.runs):
        fit = growth.fit(**model, priors="published", seed=seed)
        start, elpd = time.perf_counter(), growth.loo(fit, seed=seed)
        rows.append((elpd.total, elpd.total_mcse, time.perf_counter() - start))
    totals, errors, seconds = np.transpose(rows)
    print(
        f"  elpd {totals.mean():.3f}, sd {totals.std(ddof=1):.3f} over {args.runs} seeds; "
        f"stated error {np.sqrt(np.mean(errors**2)):.3f}; {np.median(seconds):.1f} s each"
    )


def calibration(model, args):
    print(" ", growth.calibrate(**model, num_runs=args.runs))


def simulated(rows, taxa):
    """Logistic growth like the tyrannosaurids', with rows dealt evenly to the taxa."""
    rng, idx = np.random.default_rng(0), np.arange(rows) % taxa
    log_a, log_b, c, log_d = rng.normal([3, 8, 3, -1], [0.5, 0.5, 0.2, 0.2], (taxa, 4))[
        idx
    ].T
    age = rng.uniform(2, 28, rows)
    mean = growth.curves.logistic_curve(
        np.log(age), np.exp(log_a), np.exp(log_b), c, np.exp(log_d)
    )
    return pd.DataFrame(
        {"taxon": idx, "age": age, "mass": rng.lognormal(np.log(mean), 0.15)}
    )


def one_size(model, rows, taxa):
    fit, start = growth.fit, time.process_time()
    report = diagnostics.read(fit(simulated(rows, taxa), **model))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"  {rows} rows, {taxa} taxa: {time.process_time() - start:.1f} CPU seconds, "
        f"{memory:.0f} MB, {report.attempts} attempts, bulk ESS {report.ess_bulk:.0f}",
        flush=True,
    )


def scaling(model, args):
    for size in args.sizes:
        arguments = (model, *map(int, size.split("x")))
        process = multiprocessing.Process(target=one_size, args=arguments)
        process.start()
        process.join()


if __name__ == "__main__":
    checks = {check.__name__: check for check in (loo, loo_error, calibration, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument(
        "--sizes", nargs="+", default=["20x4", "200x4", "200x40", "2000x100"]
    )
    args = parser.parse_args()
    for name in args.models:
        print(name, flush=True)
        checks[args.check](
            dict(zip(("pooling", "curve"), name.split("-"), strict=True)), args
        )
