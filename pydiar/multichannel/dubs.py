"""Audio tracks that speak when the main one does, in other words: dubs that no tag gives away."""

from itertools import islice

import numpy as np

from pydiar._utils.arrays import Floats, unit
from pydiar._utils.chunking import chunks
from pydiar.core.multichannel_config import MultichannelConfig
from pydiar.core.timeline import SAMPLE_RATE, STEP, to_frame
from pydiar.io.audio import Audio, side_by_side
from pydiar.multichannel.echo import correlations, onset_spectra
from pydiar.multichannel.levels import STEP_SAMPLES, band_levels
from pydiar.multichannel.selection import SpeechDetector

_CHUNK, _MOST_CHUNKS = 32 * SAMPLE_RATE, 30


def dubs(audio: Audio, detect: SpeechDetector, config: MultichannelConfig) -> list[int]:
    """Their numbers. People on tracks of their own take turns, or talk regardless of each other."""
    numbers, speech, levels = list(audio.tracks), list[Floats](), list[Floats]()
    probe = side_by_side(audio.name, [track.mixed() for track in audio.tracks.values()])
    frames = 0
    for chunk in islice(chunks(probe.blocks(), _CHUNK, 0, STEP_SAMPLES), _MOST_CHUNKS):
        speech.append(np.array([detect(track)[0] > 0 for track in chunk.padded], np.float32))
        talking = speech[-1][0].repeat(STEP) > 0
        levels.append(np.array([band_levels(track)[talking] for track in chunk.padded]))
        if (frames := frames + talking.sum()) >= to_frame(config.dubs.probe_seconds):
            break
    if not frames:
        return []
    timing = np.hstack(speech)
    timing = unit(timing - timing.mean(axis=1, keepdims=True))
    spectra = onset_spectra(np.hstack(levels), config.echo)
    longest = to_frame(config.echo.longest_delay_seconds)
    return [
        number
        for number, own_timing, onsets in zip(numbers[1:], timing[1:], spectra[1:], strict=True)
        if own_timing @ timing[0] >= config.dubs.least_timing_correlation
        and correlations(onsets, spectra[0], longest).max() <= config.dubs.most_onset_correlation
    ]
