"""Diarization on any number of channels: by how speech sounds, and by where it comes from."""

from dataclasses import dataclass, replace

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, run_means
from pydiar._utils.chunking import chunks
from pydiar._utils.threads import map_ahead
from pydiar.core.config import Config
from pydiar.core.job import Job
from pydiar.core.timeline import SAMPLE_RATE, STEP
from pydiar.diarization.base import Diarizer
from pydiar.features.base import Extractor, Features
from pydiar.io.audio import Audio
from pydiar.models.jfa import Jfa
from pydiar.multichannel.crosstalk import advantages, close_channels, own_sound
from pydiar.multichannel.fusion import with_position
from pydiar.multichannel.levels import band_levels, decibels
from pydiar.multichannel.tracks import (
    concatenated,
    diarize_tracks,
    typical_advantages,
    with_the_rest,
)
from pydiar.vad.base import Vad

_TRACK_CHUNK = 120 * SAMPLE_RATE
_FRAMES_PER_LEVEL = 2


@dataclass(frozen=True)
class MultichannelDiarizer:
    """Wraps `mono`, which diarizes the mix. Channels with speakers of their own go singly."""

    jfa: Jfa
    config: Config
    mono: Diarizer
    track_extractor: Extractor
    track_vad: Vad
    track_diarizer: Diarizer
    needs_vad_logits = True

    def __call__(self, features: Features, speech: Mask, job: Job) -> tuple[Ints, Features]:
        if (position := features.extras.get("position")) is None:
            return self.mono(features, speech, job)
        steps, config = len(features.vad_logits), self.config.multichannel
        allowed, levels = position.own[:steps].T, decibels(position.powers[:steps].T)
        speaking = np.flatnonzero(allowed.any(axis=1))
        close = close_channels(levels[speaking], config.crosstalk) if len(speaking) > 1 else []
        if len(channels := speaking[close].tolist()) > 1:
            tracks, own = self._each_channel(position.audio, channels, job.threads)
            own &= allowed[channels]
            found = self._by_track([*tracks, features], own, levels[channels], speech, job)
            if found and _has_enough(found[0], job.speakers):
                return found
        labels, features = self.mono(features, speech, job)
        fused = with_position(self.jfa, self.config, features, position, labels, job.speakers)
        return fused if _has_enough(fused, job.speakers) else labels, features

    def _each_channel(
        self, audio: Audio, channels: list[int], threads: int
    ) -> tuple[list[Features], Mask]:
        """A second pass: each channel by itself, and the steps in which its sound is its own."""

        def extracted(samples: Floats) -> tuple[Features, Floats]:
            levels = band_levels(samples)[::_FRAMES_PER_LEVEL]
            return self.track_extractor([samples], True, 1), levels.astype(np.float16)

        cut = chunks((block[:, channels] for block in audio.blocks()), _TRACK_CHUNK, 0, 1)
        parts = list(map_ahead(extracted, (track for one in cut for track in one.own), threads))
        tracks, levels = [], []
        for index in range(len(channels)):
            features, bands = zip(*parts[index :: len(channels)], strict=True)
            tracks.append(concatenated(features))
            levels.append(np.concatenate(bands))
        own = own_sound(np.array(levels), self.config.multichannel.crosstalk)
        return tracks, run_means(own.T, STEP // _FRAMES_PER_LEVEL).T >= 0.5

    def _by_track(
        self, tracks: list[Features], own: Mask, levels: Floats, given: Mask, job: Job
    ) -> tuple[Ints, Features] | None:
        """None unless two tracks turn out to have speakers of their own. The last is the mix."""
        mix, frames = tracks[-1], tracks[-1].frames
        masks = (given if job.speech_given else self.track_vad(track) for track in tracks)
        speech = np.array([run_means(mask, STEP) > 0 for mask in masks])
        config = self.config.multichannel
        lead = advantages(levels, config.crosstalk)
        logits = np.array([track.vad_logits[:, 0] for track in tracks])
        typical = typical_advantages(own & speech[:-1], levels, lead, logits, config.tracks)
        if not typical.any():
            return None
        owned, advantage = own & speech[:-1] & (typical > 0)[:, None], typical[typical > 0].min()
        talking = with_the_rest(owned, speech[-1], job.speech_given, config.tracks)
        by_track = diarize_tracks(
            self.jfa, config, self.track_diarizer, tracks, talking, advantage, job.speakers
        )

        reach, lead = config.tracks.lead_reach_steps, np.pad(lead, ((0, 1), (0, 0)))
        lead = np.array(
            [np.convolve(one, np.ones(2 * reach + 1))[reach:][: len(one)] for one in lead]
        )
        loudest = np.where(talking, lead, -np.inf).argmax(axis=0)
        steps = np.vstack([by_track[loudest, 0, np.arange(len(loudest))], *by_track])
        labels = steps.repeat(STEP, axis=1)[:, :frames]
        if job.speech_given:
            labels[:, ~given] = -1
        mfcc, fbank, source = mix.mfcc.copy(), mix.fbank.copy(), loudest.repeat(STEP)[:frames]
        for index, track in enumerate(tracks[:-1]):  # a speaker is cleanest on their own track
            leads = source == index
            mfcc[leads], fbank[leads] = track.mfcc[leads], track.fbank[leads]
        return labels, replace(mix, mfcc=mfcc, fbank=fbank)


def _has_enough(labels: Ints, speakers: tuple[int, int] | None) -> bool:
    """Position works in steps, of which a very short clip may have too few."""
    return speakers is None or len(np.unique(labels[labels >= 0])) >= speakers[0]
