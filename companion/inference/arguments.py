"""Checks on the arguments that fits and predictions share."""

from collections.abc import Collection
from numbers import Integral, Real

import numpy as np


def shown(value: object) -> str:
    """A value as one would type it: 1, and not np.int64(1)."""
    return repr(value.tolist() if isinstance(value, np.generic | np.ndarray) else value)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse anything but one of the choices."""
    if not isinstance(value, str) or value not in choices:
        listed = " or ".join(map(repr, choices))
        raise ValueError(f"Here {name} must be {listed}, not {shown(value)}.")


def require_whole(name: str, value: object, least: int) -> None:
    """Refuse anything but a whole number that is `least` or more."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be a whole number, {least} or more, not {shown(value)}."
        )


def require_share(name: str, value: object) -> None:
    """Refuse anything but a probability strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(
            f"{name} must lie between 0 and 1, such as 0.95, not {shown(value)}."
        )
