"""How the time and memory of `companion grade` grow with the size of a class.

    python -m tests.benchmarks.class_size [--blank] [SIZE ...]

Each class hands in problem set 1 as a Canvas archive. Every notebook differs, has code
to run, and mixes right, wrong and missing answers. Each mark is checked. Memory is the
peak, over samples, of the summed proportional set size of the grader and its workers.
With --blank no notebook has code to run, which leaves the cost of the course itself.
"""

import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.course.classroom import AGE_NOT_LOGGED, COMPANION, Classroom, notebook

SLIPS = {  # an answer that earns nothing, and the points that it loses
    "log_power_curve": (AGE_NOT_LOGGED, 1),
    "log_location": ("def log_location(mean, sigma):\n    return np.log(men)", 2),
    "age_at_mass": ("def age_at_mass(*given):\n    raise NotImplementedError()", 2),
}


def measure(room, archive):
    """Seconds by the clock, seconds of CPU, and peak megabytes in all and in the grader."""
    command = [*COMPANION, "grade", archive, "--course", room.root]
    start, before, peak, own = time.monotonic(), os.times(), 0, 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as grader:
        while True:
            with suppress(psutil.Error):
                family = [grader, *grader.children(recursive=True)]
                own = max(own, grader.memory_info().rss)
                peak = max(peak, sum(p.memory_full_info().pss for p in family))
            with suppress(psutil.TimeoutExpired):
                assert grader.wait(0.5) == 0
                break
    busy = sum(os.times()[2:4]) - sum(before[2:4])  # the children's user and system
    return time.monotonic() - start, busy, peak / 1e6, own / 1e6


def main(sizes, blank):
    print("students  run      seconds  CPU seconds  peak MB  grader MB")
    for size in sizes:
        rng, files, expected = random.Random(0), {}, {}
        for i in range(1, size + 1):
            slips = [name for name in SLIPS if rng.random() < 0.3]
            files[f"student_{i}_{9000 + i}_ps1.ipynb"] = notebook(
                f"Answer {i}.",
                solved=True,
                extra=[("code", f"student = {i}")],
                **{name: SLIPS[name][0] for name in slips},
            )
            expected[str(i)] = str(10 - sum(SLIPS[name][1] for name in slips))
            if blank:
                files[f"student_{i}_{9000 + i}_ps1.ipynb"] = notebook(f"Answer {i}.")
                expected[str(i)] = "0"
        with TemporaryDirectory() as home:
            room = Classroom(Path(home))
            archive = room.zip(files)
            for run in ("first", "again"):
                figures = measure(room, archive)
                line = "{:8}  {:7} {:8.1f} {:12.1f} {:8.0f} {:10.0f}"
                print(line.format(size, run, *figures), flush=True)
                assert room.column("auto_score") == expected


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[1:] if word != "--blank"]
    main(sizes or [200, 2000], "--blank" in sys.argv)
