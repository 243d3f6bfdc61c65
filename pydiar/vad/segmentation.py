"""pyannote's segmentation: in each 10 s, when each of up to three local speakers talks."""

import numpy as np

from pydiar._utils.arrays import Floats, run_means
from pydiar.core.config import VadConfig
from pydiar.core.timeline import HOP, STEP
from pydiar.models.onnx import Session

SEGMENT_STEPS = 128
SEGMENT = SEGMENT_STEPS * STEP * HOP
"""In samples: 10.24 s, where the network was trained on 10."""

MEMBERS = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)
"""The local speakers who speak in each of the network's classes."""

_STRIDE, _FIELD = 270, 991  # samples between the network's frames, and under each


def segment(session: Session, samples: Floats) -> Floats:
    """The classes' probabilities for every STEP frames, in as many segments as the samples need."""
    if not len(samples):
        return np.empty((0, len(MEMBERS)), np.float32)
    segments = np.zeros((-(-len(samples) // SEGMENT), 1, SEGMENT), np.float32)
    for index, one in enumerate(segments):
        own = samples[index * SEGMENT : (index + 1) * SEGMENT]
        # The network does this too, but with a floor that deafens it to quiet recordings.
        one[0, : len(own)] = (own - own.mean()) / (own.std() + 1e-7)
    classes = np.exp(session(segments))
    centres = np.arange(HOP // 2, SEGMENT, HOP)
    nearest = np.rint((centres - _FIELD / 2) / _STRIDE).astype(np.intp)
    return run_means(classes.take(nearest, axis=1, mode="clip").reshape(-1, len(MEMBERS)), STEP)


def solo_speakers(classes: Floats) -> Floats:
    """The probability that each local speaker talks alone. Who is which changes every segment."""
    return classes[:, MEMBERS.sum(axis=1) == 1]


def with_segmentation(logits: Floats, classes: Floats, config: VadConfig) -> Floats:
    """Better logits of speech and of overlap than either network has, as they err differently."""
    shares = np.clip(classes @ (MEMBERS.sum(axis=1, keepdims=True) >= [1, 2]), 1e-4, 1 - 1e-4)
    weights, biases = np.array([config.segmentation_weights, config.segmentation_biases], "f")
    better: Floats = weights * np.log(shares / (1 - shares)) + (1 - weights) * logits + biases
    return better
