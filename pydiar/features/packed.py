"""Log energies in a byte each, so that ten hours of them fit in 300 MB."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pydiar._utils.arrays import Floats

Packed: TypeAlias = NDArray[np.uint8]

NOTCH = np.float32(0.2)
"""Packed values times this are the log energies again, but for a constant."""
_LOWEST = -36.0


def pack(log_energies: Floats) -> Packed:
    notches = log_energies * (1 / NOTCH)
    notches += 0.5 - _LOWEST / NOTCH
    return notches.clip(0, 255, out=notches).astype(np.uint8)
