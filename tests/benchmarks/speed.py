"""Least bulk ESS a second: our engines beside PyMC's NUTS, nutpie and NumPyro.

    python tests/benchmarks/speed.py [MODEL ...] [--only SAMPLER ...] [--runs N]

The peers run `pm.sample` on the published formulation, at the source's target_accept of
0.995 (0.8 for the rats), with 1,000 steps of tuning. Everyone gives 4 chains of 2,000
draws. Each run is in a new process, whose clock starts after the imports, and the run
with the median time is reported.

Every cache on disk is warm: PyTensor's, Numba's and JAX's, which is off by default. To
fill them, each sampler first runs untimed. ESS is the least over the variables that `fit`
returns, and for tempered draws it comes from the spread between independent runs.
"""

import argparse
import multiprocessing
import os
import signal
import tempfile
import time
import warnings

import arviz as az
import numpy as np
import numpyro  # noqa: F401
import nutpie  # noqa: F401
import pymc as pm
import pymc.sampling.jax

import companion.growth.solvers.reduced_blackjax
import companion.growth.solvers.reduced_pymc  # noqa: F401
from companion import growth, rats
from companion.growth.priors import COEFFICIENTS
from companion.inference import diagnostics

MODELS = {
    "rats": 160,
    "unpooled-loglinear": 160,
    "pooled-loglinear": 160,
    "unpooled-logistic": 90,
    "pooled-logistic": 10,
}  # and how many times faster than the best peer the default engine should be
PEERS = {"PyMC-NUTS": "pymc", "nutpie": "nutpie", "NumPyro": "numpyro"}
OURS = {"default": None, "our-blackjax": "blackjax", "our-pymc": "pymc"}
CHAINS, TUNE, DRAWS = 4, 1000, 2000
PRIMING = 25  # seconds, by when a sampler has compiled all that it needs
fit_rats, fit_growth = rats.fit, growth.fit  # imported before any clock starts


def peer(name, sampler, priming):
    if name == "rats":
        model, names = rats.pymc_model(rats.load()), ["a", "b", "theta"]
    else:
        pooling, curve = name.split("-")
        model = growth.pymc_model(growth.load(), curve, pooling, growth.PUBLISHED)
        names = [*COEFFICIENTS[curve], "sigma"]
        names += [v.name for v in model.free_RVs if v.name.startswith(("mu", "tau"))]
    brief = priming and sampler != "numpyro"  # JAX compiles the length of the run too
    tree = pm.sample(
        10 if brief else DRAWS,
        tune=10 if brief else TUNE,
        chains=CHAINS,
        cores=min(CHAINS, multiprocessing.cpu_count()),
        model=model,
        nuts_sampler=sampler,
        target_accept=0.8 if name == "rats" else 0.995,
        random_seed=1,
        quiet=True,
        progressbar=False,
        compute_convergence_checks=False,
    )
    return tree, names


def ours(name, engine):
    if name == "rats":
        return fit_rats(engine=engine or "exact", draws=DRAWS, seed=1), None
    pooling, curve = name.split("-")
    options = {"curve": curve, "pooling": pooling, "priors": "published"}
    return fit_growth(**options, engine=engine, draws=DRAWS, seed=1), None


def measure(name, sampler, priming, pipe):
    os.setpgrp()  # so that stopping this sampler stops its workers too
    warnings.simplefilter("ignore")
    pipe.send("imported")
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    tree, names = (
        peer(name, PEERS[sampler], priming)
        if sampler in PEERS
        else ours(name, OURS[sampler])
    )
    seconds, cpu = time.perf_counter() - start, sum(os.times()[:4]) - cpu
    report = diagnostics.read(tree)
    ess = min(float(x.min()) for x in az.ess(tree, var_names=names).data_vars.values())
    if report.method == "resampled":
        ess = report.ess_bulk
    pipe.send((seconds, cpu, ess, report.rhat or np.nan, report.divergences or 0))


def in_new_process(limit, *arguments):
    """What `measure` finds, or None if it had to be stopped."""
    context = multiprocessing.get_context("spawn")
    receive, send = context.Pipe(duplex=False)
    process = context.Process(target=measure, args=(*arguments, send))
    process.start()
    send.close()
    receive.recv()
    if not (found := receive.recv() if receive.poll(limit) else None):
        os.killpg(process.pid, signal.SIGKILL)
    process.join()
    return found


def race(name, samplers, limit, runs):
    speeds = {}
    for sampler in samplers:
        in_new_process(PRIMING, name, sampler, True)
        found = [in_new_process(limit, name, sampler, False) for _ in range(runs)]
        if all(found):
            seconds, cpu, ess, rhat, divergences = sorted(found)[runs // 2]
            speeds[sampler] = ess / seconds
            cells = f"{seconds:.2f} | {cpu:.2f} | {ess:,.0f} | {ess / seconds:,.0f}"
            cells += f" | {rhat:.3f} | {divergences}"
        else:
            cells = (
                f"stopped at {limit:g} | | | under {CHAINS * DRAWS / limit:,.0f} | |"
            )
        print(f"| {name} | {sampler} | {cells} |", flush=True)
    rivals = [speed for sampler, speed in speeds.items() if sampler in PEERS]
    if rivals and "default" in speeds:
        ratio = speeds["default"] / max(rivals)
        print(f"| {name} | **{ratio:.1f}x** (target {MODELS[name]}x) | | | | | | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--only", nargs="+", choices=[*PEERS, *OURS])
    parser.add_argument("--limit", type=float, default=900, help="seconds a sampler")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    # With one device, NumPyro's chains would take turns.
    os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={CHAINS}"
    print("| Model | Sampler | Seconds | CPU | ESS | ESS/s | R-hat | Divergences |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = cache
        os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
        for name in args.models:
            race(name, args.only or [*OURS, *PEERS], args.limit, args.runs)
