"""What a stream knows of each window of speech, as the fields of a structured array."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pydiar._utils.arrays import Floats, Mask
from pydiar.core.timeline import WINDOW
from pydiar.diarization.initial import SPECTRUM
from pydiar.diarization.resegmentation import Speech

Windows: TypeAlias = NDArray[np.void]


class Update(NamedTuple):
    """What the latest audio adds."""

    windows: Windows
    """All speech that was not final before. What is still not will come again, estimated anew."""
    final: int
    """How many of them are final now."""
    speech: Mask
    """For each frame that has become final, whether anyone speaks."""
    background: Floats
    """The mean spectra of some recent pauses."""


def window_type(outputs: int, mfcc: int, onnx_bands: int) -> np.dtype[np.void]:
    """The last two widths are zero where no embedder needs those frames."""
    fields: list[Any] = [
        ("number", np.int64),  # counted from the start of the stream, with the pauses
        ("weight", np.float32),
        ("overlap_logit", np.float32),
        ("spectrum", np.float32, (SPECTRUM,)),
        ("embedding", np.float32, (outputs,)),
        ("mfcc", np.float32, (WINDOW, mfcc)),
        ("onnx_fbank", np.uint8, (WINDOW, onnx_bands)),
        # The tracker fills in the rest.
        ("vector", np.float32, (SPECTRUM + outputs,)),
        ("label", np.int32),  # its cluster now
        ("given", np.int32),  # the speaker that it was given when it became final
        ("stands_for", np.float32),  # itself, and forgotten windows that were given the same
    ]
    return np.dtype(fields, align=True)


def as_speech(windows: Windows) -> Speech:
    numbers = windows["number"]
    after_pause = np.ones(len(windows), bool)
    after_pause[1:] = numbers[1:] - numbers[:-1] > 1
    return Speech(windows["vector"], windows["weight"], after_pause)
