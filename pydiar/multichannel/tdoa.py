"""Time delays of arrival: where the voice comes from, as the beamformer tracked it."""

from collections.abc import Sequence

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import HOP
from pydiar.multichannel.beamform import PAPER

_LEAST_SPREAD = 0.25  # samples; less is the jitter of a voice that stays in the middle


def tdoa(delays: Sequence[Floats], frames: int) -> Floats | None:
    """From each beam's delays, a column for every channel whose delay varies, if any does."""
    hops = np.hstack(delays).T if delays else np.zeros((1, 0))
    varies = hops.std(axis=0) > _LEAST_SPREAD
    return np.repeat(hops[:, varies], PAPER.hop // HOP, axis=0)[:frames] if varies.any() else None
