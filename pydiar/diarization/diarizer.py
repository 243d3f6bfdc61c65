"""The default diarizer: too many clusters, an HMM, merging by voice, then second speakers."""

from collections.abc import Callable

import numpy as np

from pydiar._utils.arrays import Ints, Mask, run_means
from pydiar.diarization.counting import countable
from pydiar.diarization.initial import MOST_CLUSTERS, Draft, draft
from pydiar.diarization.merging import merge_voices
from pydiar.diarization.overlap import second_speakers
from pydiar.diarization.resegmentation import refine
from pydiar.embedding.windows import ROW
from pydiar.features.frontend import Heard
from pydiar.models.model import Model


def diarize_voices(
    model: Model,
    heard: Heard,
    speech: Mask,
    speakers: tuple[int, int] | None,
    threads: int = 1,
    merge: Callable[[Draft, tuple[int, int]], Ints] = merge_voices,
) -> Ints:
    """Layers x frames of labels: the leading speaker, then any second one."""
    least, most = countable(speakers or (1, MOST_CLUSTERS), speech)
    layers = np.full((2, len(speech)), -1, np.int16)
    if most == 1 or np.count_nonzero(run_means(speech, ROW)) < least:
        # Too short to tell voices apart, or no need to, yet the count must hold.
        layers[0, speech] = np.arange(speech.sum()) * least // speech.sum()
        return layers
    drafted = draft(model, heard, speech, least, threads)
    leading = refine(drafted.speech, merge(drafted, (least, most)), least, threads)
    second = second_speakers(drafted.speech, leading, drafted.overlap_odds)
    by_row = np.full((2, -(-len(speech) // ROW)), -1, np.int16)
    by_row[:, drafted.rows] = leading, second
    return np.where(speech, by_row.repeat(ROW, axis=1)[:, : len(speech)], layers)
