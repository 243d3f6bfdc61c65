"""Which recordings are kept out of training, to score the result on."""

import warnings
from collections.abc import Iterable

from pydiar.errors import PydiarWarning

HELD_BACK_EVERY = 4


def held_back_of(recordings: Iterable[str]) -> list[str]:
    return list(recordings)[HELD_BACK_EVERY - 1 :: HELD_BACK_EVERY]


def warn_if_worse(work: str, measure: str, before: float, after: float, stacklevel: int) -> None:
    """`before` and `after` are errors, as fractions. `stacklevel` counts from the caller."""
    if after > before:
        message = (
            f"{work} raised the {measure} on held-back recordings from {before:.1%} to {after:.1%};"
            " the model that it started from is better"
        )
        warnings.warn(message, PydiarWarning, stacklevel + 1)
