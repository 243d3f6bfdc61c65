"""From the activity network's log odds to where people speak."""

from pydiar._utils.arrays import Floats, Mask
from pydiar.core.timeline import FRAME_RATE, runs
from pydiar.models.convnet import STEP

CLEAR_ODDS = 2.0
"""Speech that is clear enough to learn a voice from."""
_SPEECH_ODDS = 1.2
_SURE_ODDS = 4.0
"""A stretch counts as speech only if the network is this sure of some part of it."""
_LONGEST_PAUSE_S = 0.7


def speech_frames(odds: Floats, frames: int) -> Mask:
    """`odds` has the network's rows. A pause inside a turn counts as speech."""
    speech = odds[:, 0] > _SPEECH_ODDS
    for start, end in runs(speech):
        speech[start:end] = odds[start:end, 0].max() > _SURE_ODDS
    for start, end in runs(~speech):
        if start > 0 and end < len(speech):
            speech[start:end] = (end - start) * STEP <= _LONGEST_PAUSE_S * FRAME_RATE
    return speech.repeat(STEP)[:frames]
