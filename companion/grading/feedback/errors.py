"""Put an exception in plain words, at the student's own line."""

import re
import sysconfig
import traceback
from pathlib import Path

from companion.grading.probes import BadAnswer, NoAnswer
from companion.grading.verdict import Failure

LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[2]),
    "<frozen",
)
CYTHON = (".pyx", ".pxd", ".pxi")  # compiled libraries' frames have relative paths

# The first pattern found in "ErrorType: its message" gives the advice.
ADVICE = {
    r"TracerBoolConversionError": (
        "Under `jit` an array has a shape but no values yet, so Python's `if`, `and`, "
        "`max` and `min` cannot decide anything from it. Use `jnp.where`."
    ),
    r"TracerArrayConversionError": (
        "NumPy and SciPy need an array's values, which under `jit` and `grad` it does "
        "not have. Use `jnp` for `np`, and `jax.scipy` for `scipy`."
    ),
    r"ConcretizationTypeError|TracerIntegerConversion|format string passed to \w*Tracer": (
        "`float`, `int`, `range` and the `math` module need a value, which under `jit` "
        "and `grad` an array does not have. Keep it an array, and use `jnp`."
    ),
    r"NonConcreteBooleanIndexError": (
        "Under `jit` no shape may depend on values, as a boolean mask's does. Use "
        "`jnp.where`."
    ),
    r"JAX arrays are immutable": "Write `x = x.at[i].set(value)` for `x[i] = value`.",
    r"Gradient only defined for scalar-output": (
        "`jax.grad` needs a function that returns one number. Sum its result first, or "
        "use `jax.vmap` or `jax.jacfwd`."
    ),
    r"scan body function|carry input and": (
        "The body of `jax.lax.scan` must return `(carry, output)`, with a carry of the "
        "same structure, shapes and types as the one that it was given."
    ),
    r"No model on context stack": (
        "A PyMC variable must be made inside a `with pm.Model():` block."
    ),
    r"Variable name .* already exists": "Each variable in a model needs its own name.",
    r"Dimensions .* are unknown to the model|unknown to the model": (
        "A name in `dims` must first be declared in `pm.Model(coords=...)`."
    ),
    r"dims but \d+ dim labels": (
        "`dims` only labels the axes of a `pm.Deterministic`, and this one has too few "
        "or too many. Check the `dims` of the variables that it is made from."
    ),
    r"[Nn]ame argument|needs a name|Name needs to be a string": (
        'A PyMC variable takes its name first, as in `pm.Normal("a", 0, 1)`.'
    ),
    r"`(shape|size)` parameter must be.*numpy": (
        "PyMC takes a length only as Python's own integer. Wrap yours in `int(...)`."
    ),
    r"TensorVariable|PyTensor|Variables do not support": (
        "A PyMC variable stands for a value that is not known yet, so NumPy, `math` "
        "and `if` cannot use it. Use `pm.math`."
    ),
    r"[Bb]roadcast|[Ii]ncompatible shapes": (
        "Two arrays have shapes that do not fit together. Print the `.shape` of each "
        "on that line."
    ),
    r"truth value of an array": (
        "Python's `if`, `and`, `or`, `max` and `min` need one True or False, but here "
        "they get an array of them. Use `np.where`, `&`, `|`, `np.max` or `np.min`."
    ),
    r"setting an array element with a sequence": (
        "Something that is not one number stands where one is needed. Are your rows "
        "of equal length? And before a pandas column meets a PyMC variable, turn it "
        "into an array with `.to_numpy()`."
    ),
    r"bitwise_xor|for \^:|xor does not accept": "A power is written `**`, not `^`.",
    r"indices must be|interpreted as an integer|valid indices|Indexer must have": (
        "An index or a count must be an integer. `/` and `np.zeros` give floats, even "
        "whole ones: use `//`, or `dtype=int`."
    ),
    r"OverflowError": (
        "A number grew too large for a float. The `math` module stops there, where "
        "NumPy goes on with `inf`. Use NumPy or `scipy.special`, or work in logs."
    ),
    r"Generator' object has no attribute": (
        "A `Generator` has its own names: `integers` for `randint`, `random` for "
        "`rand`, and `normal` for `randn`."
    ),
    r"high <= 0|low >= high": (
        "`rng.integers` leaves out its upper end, so this range is empty. From 0 to k "
        "inclusive is `rng.integers(k + 1)`."
    ),
    r"only (0-dimensional|length-1|size-1) arrays": (
        "`float` and the `math` module take one number at a time. Use NumPy's functions."
    ),
    r"positional argument|unexpected keyword argument": (
        "A call does not match its function's arguments. Keep the exercise's `def` "
        "line as it was given."
    ),
    r"NameError": (
        "If that name is defined in another cell, run that cell. An answer should need "
        "only its arguments, the imports and functions of your own."
    ),
    r"KeyError": "Check that name against the names in the exercise's statement.",
}


def explain(error: BaseException) -> Failure:
    """A failure that a student can act on, with none of our own stack in it.

    It shows the last line of the traceback that is not in a library. A bare stub's
    `NotImplementedError` is a blank, and one from a library is an error like any other.
    """
    inputs = getattr(error, "failing_input", "")
    if isinstance(error, NoAnswer):
        return Failure.blank(str(error))
    if isinstance(error, BadAnswer):
        return Failure("The result has the wrong form", str(error), inputs=inputs)

    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_own(frame.filename)]
    if isinstance(error, NotImplementedError) and own and own[-1] is frames[-1]:
        advice = (
            f"Replace `raise NotImplementedError()` in `{own[-1].name}` with your "
            "code, and run its cell again."
        )
        return Failure.blank(advice)

    first_line = (str(error).strip().splitlines() or [""])[0][:300]
    summary = f"{type(error).__name__}: {first_line}"
    advice = next((text for key, text in ADVICE.items() if re.search(key, summary)), "")
    if not own:
        return Failure("Your function could not be used", advice, summary, inputs)
    code = f"{place_of(own[-1])}\n{summary}"
    return Failure("Your code raised an error", advice, code, inputs)


def is_own(filename: str) -> bool:
    """Whether code from this file is the student's, and not a library's or ours."""
    return not filename.startswith(LIBRARIES) and not filename.endswith(CYTHON)


def place_of(frame: traceback.FrameSummary) -> str:
    """The function and the line's number, and under them the line."""
    return f"In {frame.name}, line {frame.lineno}:\n    {frame.line}"
