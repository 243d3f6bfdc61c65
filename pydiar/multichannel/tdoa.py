"""Time delays of arrival: where the speech comes from, as the beamformer tracked it."""

from collections.abc import Sequence

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.multichannel_config import BeamformingConfig
from pydiar.core.timeline import HOP
from pydiar.multichannel.beamform import CHUNK, PAPER


def tdoa(chunks: Sequence[Floats | None], frames: int, config: BeamformingConfig) -> Floats | None:
    """From each chunk's delays, a column for every channel whose delay varies, if any does.

    A chunk that was not beamformed has none, and keeps the last that were known.
    """
    known = [delays for delays in chunks if delays is not None]
    if not known:
        return None
    parts = [known[0][:, :1]]
    for delays in chunks:
        parts.append(parts[-1][:, -1:].repeat(CHUNK // PAPER.hop, 1) if delays is None else delays)
    hops = np.hstack(parts[1:]).T
    varies = hops.std(axis=0) > config.least_tdoa_spread
    return np.repeat(hops[:, varies], PAPER.hop // HOP, axis=0)[:frames] if varies.any() else None
