"""How long each feature keeps its user waiting: in Python, a notebook and a terminal.

    uv run python -m tests.benchmarks.waits [WORD ...] [--seed N]

It times the features whose names hold any of the words, and prints a Markdown table.
In Python and a notebook, the first time is that of a new process, imports and all, and
the second that of the same code run again. A command is run twice, in a new folder.
The tables are simulated from the seed.
"""

import argparse
import json
import re
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import numpy as np
import pandas as pd

from companion import content
from companion.problems.registry import SET_OF
from companion.publishing.execute import execute
from tests.benchmarks import submissions
from tests.problems import solved

LONG = "logistic, 2,000", "with pymc", "with blackjax"  # timed in Python alone
FORMGRADER = "course|formgrader|--no-browser|--allow-root|--ip=127.0.0.1"
TWICE = """
import json, time
times = []
for _ in range(2):
    start = time.perf_counter()
    exec({code!r}, globals())
    times.append(time.perf_counter() - start)
print("\\n" + json.dumps(times))
"""
AUDIT = """
import numpy as np, pandas as pd
from companion import audit, rats
table = pd.read_csv({path!r})
y, n = table["y"].to_numpy(), table["n"].to_numpy()
position = dict(log_a=0.0, log_b=1.0, logit_theta=np.zeros(len(y)))
assert audit(lambda x: rats.logdensity(x, y, n), rats.pymc_model(table), position).passed
"""
CALIBRATE = """
import numpy as np, pymc as pm
from companion import calibrate
with pm.Model() as model:
    z = pm.Normal("z", shape=8)
    mean = pm.Normal("mu", 0, 5) + pm.HalfNormal("tau", 5) * z
    pm.Normal("y", mean, 10, observed=np.zeros(8))
calibrate(model, runs=100)
"""


def counts(rng, groups):
    n = rng.integers(10, 200, groups)
    return pd.DataFrame({"y": rng.binomial(n, rng.beta(3, 12, groups)), "n": n})


def fossils(rng, rows, taxa):
    idx, age = np.arange(rows) % taxa, rng.uniform(1, 30, rows)
    top, middle = rng.lognormal(7, 0.4, taxa)[idx], rng.normal(2.4, 0.15, taxa)[idx]
    mass = 15 + top / (1 + np.exp((middle - np.log(age)) / 0.25))
    noise = rng.lognormal(0, 0.2, rows)
    return pd.DataFrame({"taxon": idx, "age": age, "mass": mass * noise})


def checks():
    for name in ["log_location", "pooled_logistic", "rats_logdensity", "sample_nuts"]:
        setup = solved.cells(SET_OF[name])["setup"].source
        code = f"{setup}\n{solved.source(name)}\nfrom companion import check\n"
        yield (
            f"Set-up cell and check of `{name}`",
            code + f"check({name!r}, {name})",
            "",
        )
    yield "`hint`", "from companion import hint\nhint('positive')", ""
    for number in (1, 2, 6):
        path = content.solutions()[number - 1]
        yield f"`check`, set {number}", "", f"check|{path}"
    yield "`start`", "", "start|--no-open"
    for paper in content.PAPERS:
        yield f"`practice {paper}`", "", f"practice|{paper}"


def fits(home, rng):
    def fit(title, model, table, then="", **options):
        path = home / f"{model}-{len(table)}.csv"
        if not path.exists():
            table.to_csv(path, index=False)
        code = f"import pandas as pd\nfrom companion import {model}\n"
        code += f"fit = {model}.fit(pd.read_csv({str(path)!r}), **{options})\n{then}"
        flags = "".join(f"|--{key}={value}" for key, value in options.items())
        command = f"fit|{model}|{path}|--out=out|--overwrite{flags}"
        return title, code, "" if then else command

    for groups in (30, 20_000):
        yield fit(f"Rats, {groups:,} groups", "rats", counts(rng, groups))
    trials = rng.integers(10_000, 100_000, 19_999)
    rare = pd.DataFrame({"y": rng.poisson(trials * 1e-6), "n": trials})
    yield fit("Rats, 19,999 groups of rare events", "rats", rare)
    for engine in ("pymc", "blackjax"):
        yield fit(
            f"Rats, 300 groups, {engine}", "rats", counts(rng, 300), engine=engine
        )
    yield "`audit`, 300 groups", AUDIT.format(path=str(home / "rats-300.csv")), ""
    tables = {size: fossils(rng, *size) for size in [(30, 3), (300, 20), (2000, 100)]}
    for pooling, curve, size, more in [
        ("pooled", "loglinear", (30, 3), ["loo", "pymc", "blackjax"]),
        ("pooled", "loglinear", (2000, 100), ["loo"]),
        ("unpooled", "loglinear", (2000, 100), []),
        ("pooled", "logistic", (30, 3), ["loo", "pymc", "blackjax"]),
        ("pooled", "logistic", (300, 20), []),
        ("pooled", "logistic", (2000, 100), []),
        ("unpooled", "logistic", (30, 3), []),
        ("unpooled", "logistic", (300, 20), []),
    ]:
        title = "{} {}, {:,} rows of {} taxa".format(pooling.title(), curve, *size)
        growth = partial(
            fit, model="growth", table=tables[size], curve=curve, pooling=pooling
        )
        yield growth(title)
        for way in more:
            extra = {"then": "growth.loo(fit)"} if way == "loo" else {"engine": way}
            yield growth(f"{title}, with {way}", **extra)
    yield "`calibrate`, 100 runs of 8 groups", CALIBRATE, ""

    saved = [home / pooling for pooling in ("pooled", "unpooled")]
    for path in saved:
        words = f"fit|growth|{home}/growth-30.csv|--pooling={path.name}|--out={path}"
        submissions.run("companion", *words.split("|"), "--no-figures", folder=home)
    yield "`predict`, a new taxon", "", f"predict|{saved[0]}|--new|--age=10"
    yield "`compare`, two log-linear fits", "", "compare|{}|{}".format(*saved)


def grading(home):
    for size in (3, 300):
        folder = home / f"class-{size}"
        submissions.write_class(folder, "ps4_rats_exact", size)
        yield (
            f"`grade`, {size} of set 4",
            "",
            f"grade|{folder}|--course={folder}-course",
        )
    course = f"--course={folder}-course"
    rows = "".join(f"S,{i},student{i:04d},\n" for i in range(size))
    sheet = home / "sheet.csv"
    sheet.write_text(f"Student,ID,SIS Login ID,PS4 (9)\nPoints Possible,,,12\n{rows}")
    for words in [
        f"roster|{sheet}",
        "report",
        f"export|ps4|{sheet}|--out=upload.csv",
        "release|ps4",
        "gradescope|ps4|--out=autograder.zip",
    ]:
        name = words.partition("|")[0]
        yield f"`course {name}`, after that `grade`", "", f"course|{words}|{course}"
    yield "Formgrader's first page, after that `grade`", "", f"{FORMGRADER}|{course}"


def in_python(code):
    output = subprocess.check_output([sys.executable, "-c", TWICE.format(code=code)])
    return json.loads(output.splitlines()[-1])


def in_notebook(code):
    [outputs] = execute([TWICE.format(code=code)], "The benchmark")
    text = "".join(o["text"] for o in outputs if o.get("name") == "stdout")
    return json.loads(text.splitlines()[-1])


def in_terminal(command):
    with TemporaryDirectory() as folder:
        for _ in range(2):
            start = time.perf_counter()
            if command.startswith(FORMGRADER):
                yield served(command) - start
                continue
            submissions.run("companion", *command.split("|"), folder=folder)
            yield time.perf_counter() - start


def served(command):
    """The time at which the server's first page has come."""
    words = [sys.executable, "-m", "companion", *command.split("|")]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"(http://127\S+)/\w+(\?\S+)", x) for x in server.stderr)
            home, token = next(filter(None, found)).groups()
            urlopen(f"{home}/formgrader{token}").read()
            return time.perf_counter()
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(
        "| Seconds: first / again | Python | Notebook | Terminal |\n|---|---|---|---|"
    )
    with TemporaryDirectory() as home:
        rng = np.random.default_rng(options.seed)
        features = [*checks(), *fits(Path(home), rng), *grading(Path(home))]
        for title, code, command in features:
            if any(word in title for word in options.words or [""]):
                runs = [(in_python, code), (in_notebook, code), (in_terminal, command)]
                if any(word in title for word in LONG):
                    runs = [(f, x * (f is in_python)) for f, x in runs]
                cells = ["{:.1f} / {:.1f}".format(*f(x)) if x else "" for f, x in runs]
                print("|", " | ".join([title, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
