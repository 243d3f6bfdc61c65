"""pyannote's segmentation: in each window, when each of up to three unnamed voices speaks."""

import numpy as np

from pydiar._utils.arrays import Floats, run_means
from pydiar.core.timeline import HOP
from pydiar.models.convnet import STEP
from pydiar.models.onnx import Session

WINDOW_STEPS = 128
WINDOW = WINDOW_STEPS * STEP * HOP
"""In samples: 10.24 s, where the network was trained on 10."""

MEMBERS = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)
"""The voices that speak in each of the network's classes."""

_STRIDE, _FIELD = 270, 991  # samples between the network's frames, and under each

_TRUST = np.array([0.5, 0.7], np.float32)
"""In the segmentation, against our own network: for speech, and for overlap."""
_BIAS = np.array([0.8, 0.9], np.float32)


def segment(session: Session, samples: Floats) -> Floats:
    """The classes' probabilities for every STEP frames, in as many windows as the samples need."""
    if not len(samples):
        return np.empty((0, len(MEMBERS)), np.float32)
    windows = np.zeros((-(-len(samples) // WINDOW), 1, WINDOW), np.float32)
    for index, window in enumerate(windows):
        own = samples[index * WINDOW : (index + 1) * WINDOW]
        # The network does this too, but with a floor that deafens it to quiet recordings.
        window[0, : len(own)] = (own - own.mean()) / (own.std() + 1e-7)
    classes = np.exp(session(windows))
    centres = np.arange(HOP // 2, WINDOW, HOP)
    nearest = np.rint((centres - _FIELD / 2) / _STRIDE).astype(np.intp)
    return run_means(classes.take(nearest, axis=1, mode="clip").reshape(-1, len(MEMBERS)), STEP)


def solo_voices(classes: Floats) -> Floats:
    """The probability that each voice speaks alone. Who is which changes with every window."""
    return classes[:, MEMBERS.sum(axis=1) == 1]


def with_segmentation(odds: Floats, classes: Floats) -> Floats:
    """Better log odds of speech and of overlap than either network has, as they err differently."""
    shares = np.clip(classes @ (MEMBERS.sum(axis=1, keepdims=True) >= [1, 2]), 1e-4, 1 - 1e-4)
    better: Floats = _TRUST * np.log(shares / (1 - shares)) + (1 - _TRUST) * odds + _BIAS
    return better
