"""Put a design into Markdown: its story, its table, and its model in words or formulas."""

from collections.abc import Iterable

from companion.grading.kinds.statements import table
from companion.models.formulas import latex
from companion.models.formulas.lines import Line
from companion.papers.design import Design, Population

COUNTS = "no one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def listed(words: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def setting(design: Design, groups: int, where: str) -> str:
    """What was done, and the columns of the table that is called `where`."""
    story, x = design.story, design.story.x
    rows = [
        (story.group, f"which {story.group}, numbered from 0"),
        *([(story.size.column, story.size.meaning)] if story.size else []),
        (x.column, f"{x.meaning}, in {x.unit}"),
        (story.y, story.y_meaning.format(nth=design.outcome.nth)),
    ]
    return paragraphs(
        f"{story.setting.format(count=COUNTS[groups])} The table `{where}` has a row for "
        f"each {story.row}. One {story.group} has far fewer rows than the others. (The "
        "study is invented, and its data are simulated.)",
        table(["Column", "Holds"], [(f"`{k}`", capital(text)) for k, text in rows]),
    )


def formulas(lines: Iterable[Line]) -> str:
    """As displayed mathematics, with the conventions that a reader could mistake."""
    lines = [*lines]
    rows = " \\\\\n".join(map(latex.of_line, lines))
    families = {line.family for line in lines}
    notes = {
        "Normal": "A normal is given by its mean and its standard deviation.",
        "HalfNormal": "A half-normal's argument is PyMC's `sigma`.",
        "LogNormal": "A log-normal is given by the mean and the standard deviation of "
        "the logarithm.",
        "NegativeBinomial": "A negative binomial's variance is mean + mean² / alpha.",
    }
    said = " ".join(note for family, note in notes.items() if family in families)
    return paragraphs(f"$$\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}}\n$$", said)


def in_formulas(design: Design) -> str:
    """The whole model, from its hyperpriors down to its outcome."""
    story = design.story
    each = listed(f"${latex.of_name(x.name)}$" for x in design.lines if x.dims)
    return (
        f"{formulas(design.lines)} Each {story.group} has its own {each}, and "
        f"${latex.of_expression(f'{design.populations[0].name}[{story.group}]')}$ is "
        f"that of a row's {story.group}."
        + f" The model takes no account of {story.x.meaning}."
        * (not design.slope)
    ).replace("$$ ", "$$\n\n")


def in_words(design: Design) -> str:
    """The model as a list of sentences, and then its hyperpriors as formulas."""
    story = design.story
    size = story.size.column if story.size else ""
    names = {k: getattr(story, k) for k in ("event", "quantity", "row", "unit", "y")}
    sentences = [
        design.outcome.words.format(size=size, **names),
        effects(design),
        *(population(design, x) for x in design.populations),
    ]
    priors = [x for x in design.lines if x.role == "unknown" and not x.dims]
    return paragraphs(
        "\n".join(f"- {sentence}" for sentence in sentences),
        "The priors are independent:",
        formulas(priors),
    )


def effects(design: Design) -> str:
    """How a row's quantity depends on its group and on the predictor."""
    story, x, a = design.story, design.story.x, design.intercept.name
    group, link = story.group, design.outcome.link
    scale = f"the {design.quantity}"
    scale = scale if design.is_conjugate else link.words.format(design.quantity)
    if not design.slope:
        it = "it" if scale == f"the {design.quantity}" else f"its {link.name}"
        return (
            f"Each {group} has its own {design.quantity}, which holds for all its "
            f"{story.rows}. Call {it} `{a}`. This model takes no account of {x.meaning}."
        )
    step = f"each rise of {x.step:g} {x.unit}"
    change = (
        f"{capital(step)} multiplies it by the exponential of `{design.slope.name}`."
        if design.is_conjugate
        else f"It changes in a straight line, by `{design.slope.name}` for {step}."
    )
    own = listed(f"`{p.name}`" for p in design.populations)
    shared = [e.name for e in (design.intercept, design.slope) if isinstance(e, Line)]
    rest = f", and all share one `{shared[0]}`" if shared else ""
    return (
        f"{capital(x.at(0))}, {scale} is `{a}`. {change} Each {group} has its own "
        f"{own}{rest}."
    )


def population(design: Design, drawn: Population) -> str:
    """Where the groups' own values come from."""
    centre, spread = (f"`{line.name}`" for line in drawn.hyperpriors)
    law = {
        "Normal": f"a normal population, with mean {centre} and standard deviation "
        f"{spread}.",
        "Beta": f"a beta population, with mean {centre} and concentration {spread}. (The "
        "concentration is the sum of a beta's two parameters, and the mean is the "
        "first one's share of that.)",
        "Gamma": f"a gamma population, with mean {centre} and shape {spread}. (A gamma's "
        "mean is its shape divided by its rate.)",
    }[drawn.family]
    groups = design.story.groups
    return f"The {groups}' values of `{drawn.name}` are drawn independently from {law}"


def variables(design: Design) -> str:
    """A table of the names that a PyMC model must have."""
    shapes = {False: "One number", True: f"One for each {design.story.group}, in order"}
    unknowns = [line for line in design.lines if line.role == "unknown"]
    rows = [
        (", ".join(names), shape)
        for is_array, shape in shapes.items()
        if (names := [f"`{x.name}`" for x in unknowns if bool(x.dims) == is_array])
    ]
    rows.append((f"`{design.story.y}`", f"Observed: one for each {design.story.row}"))
    return table(["Name", "Shape"], rows)


def code(source: str) -> str:
    return f"```python\n{source}\n```"
