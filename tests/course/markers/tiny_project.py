"""A paper with a figure and prose, whose rubrics differ by student. It needs no sampler."""

import pandas as pd

from companion.grading import Question, Variant, written

TITLE = "A tiny project"
INTRODUCTION = "Use your table, and the areas in `sites/areas.csv`."
WORKING = """areas = pd.read_csv("sites/areas.csv")
table = paper.data.merge(areas)
table["density"] = table["count"] / table["area"]"""
DRAW = """plt.bar(table["site"], table["density"])
plt.ylabel("Birds a hectare")
print("Sites:", len(table))
table"""


def variant(rng):
    day, counts = int(rng.integers(100, 10**6)), rng.integers(1, 500, 3)
    share = (day % 3 + 1) / 4
    rubric = {f"It is of day {day}.": share, "Its axes have units.": 1 - share}
    draw = written(
        "draw", rubric, plot=True, answer=DRAW, imports="import pandas as pd"
    )
    why = written("why", {"It names a site.": 2}, answer=f"The densest on day {day}.")
    return Variant(
        f"Birds were counted on day {day}. The counts are simulated.",
        [
            Question(draw, f"Draw the densities on day {day}.", working=WORKING),
            Question(why, f"Which site would you visit after day {day}?"),
        ],
        tables={"data": pd.DataFrame({"site": [*"ABC"], "count": counts})},
    )
