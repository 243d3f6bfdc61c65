"""The stages of a preset, and how one recording or a whole collection passes through them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pydiar._utils.arrays import Ints
from pydiar._utils.system import keep_freed_memory
from pydiar.clustering.tree import Tree
from pydiar.core.job import Job
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import SAMPLE_RATE, Turn, frames_of, joined, talkers, to_mask, to_turns
from pydiar.diarization.base import Diarizer
from pydiar.embedding.base import Embedder
from pydiar.errors import PydiarWarning
from pydiar.features.base import Features
from pydiar.features.frontend import Frontend
from pydiar.io.audio import Audio
from pydiar.io.identity import stamp_of
from pydiar.io.sources import File
from pydiar.io.tracks import open_recording
from pydiar.linking.base import Linker, Links
from pydiar.linking.collection import cannot_link, speaker_table
from pydiar.pipelines.options import Settings
from pydiar.results.types import Diarization
from pydiar.vad.base import Vad


@dataclass(frozen=True, eq=False)
class Task:
    source: File | Audio
    speech: Sequence[Turn] | None = None
    """Where people speak, if the user knows."""
    turns: Sequence[Turn] | None = None
    """Another tool's diarization, which only needs embeddings."""
    keep_jfa: bool = True
    """Only the paper's distances need JFA statistics, which are most of a summary's size."""
    threads: int = 1


@dataclass(frozen=True)
class Pipeline:
    settings: Settings
    frontend: Frontend
    vad: Vad
    diarizer: Diarizer
    embedder: Embedder
    linker: Linker

    def summarize(self, recording: str, task: Task) -> Diarization:
        """A recording's turns, and an embedding for each of its speakers."""
        keep_freed_memory()
        path = task.source if isinstance(task.source, Path) else None
        stamp = stamp_of(path) if path else None
        audio = open_recording(task.source, self.settings.audio_track)
        job = Job(
            recording, self.settings.speakers, task.threads, task.speech is not None, task.keep_jfa
        )
        if task.turns is None:
            with_vad = task.speech is None or self.diarizer.needs_vad_logits
            result, features = self.diarize(
                self.frontend(audio, with_vad, job.threads), job, task.speech
            )
        else:
            result, features = self._with_turns(audio, task.turns, job)
        table = self.embed(result, features, job)
        track = self.settings.audio_track
        sound = audio.sound()._replace(stamp=stamp, track=track) if audio.sound else None
        return replace(result, source=path, speaker_table=table, sound=sound)

    def link(self, recordings: Sequence[Diarization], apart: Ints | None = None) -> Links:
        """A person and a confidence for each speaker of the recordings' tables."""
        if (table := speaker_table(recordings, self.linker.needs_jfa)) is None:
            return Links(np.empty(0, int), np.empty(0))
        return self.linker.link(table, self.cannot_link(recordings) if apart is None else apart)

    def tree(self, recordings: Sequence[Diarization]) -> tuple[Tree, float]:
        """The tree that `link` cuts, and the height of that cut. Someone must speak."""
        table = speaker_table(recordings, self.linker.needs_jfa)
        assert table is not None
        return self.linker.tree(table, self.cannot_link(recordings))

    def cannot_link(self, recordings: Sequence[Diarization]) -> Ints:
        return cannot_link(recordings, self.settings.counted)

    def embed(self, result: Diarization, features: Features, job: Job) -> SpeakerTable:
        labels = _solo_frames(result.turns, result.speakers, features.frames)
        return self.embedder(features, result.speakers, labels, job)

    def diarize(
        self, features: Features, job: Job, given: Sequence[Turn] | None = None
    ) -> tuple[Diarization, Features]:
        """The turns, within any `given` speech, and the features to embed their speakers from."""
        speech = self.vad(features) if given is None else to_mask(given, features.frames)
        labels: Ints = np.full((1, len(speech)), -1)
        if speech.any():
            labels, features = self.diarizer(features, speech, job)
        leading, *others = _named(labels)
        turns = tuple(joined(turn for track in (leading, *others) for turn in track))
        duration = features.samples / SAMPLE_RATE
        return Diarization(job.recording, turns, duration, leading_turns=tuple(leading)), features

    def _with_turns(
        self, audio: Audio, turns: Sequence[Turn], job: Job
    ) -> tuple[Diarization, Features]:
        features = self.frontend(audio, False, job.threads)
        duration = features.samples / SAMPLE_RATE
        if (last := max((turn.end for turn in turns), default=0)) > duration + 1:
            message = f"{audio.name}: ends at {duration:.1f} s, and its turns at {last:.1f} s"
            warnings.warn(message, PydiarWarning, stacklevel=2)
        return Diarization(job.recording, tuple(joined(turns)), duration), replace(
            features, audio=audio
        )


def _named(labels: Ints) -> list[list[Turn]]:
    """The turns in each track of labels, with speakers numbered as they first speak."""
    names = [str(label) for label in range(labels.max(initial=-1) + 1)]
    turns = [to_turns(track, names) for track in labels]
    order = dict.fromkeys(turn.speaker for turn in sorted(t for track in turns for t in track))
    numbers = {name: f"S{number}" for number, name in enumerate(order, 1)}
    return [[turn._replace(speaker=numbers[turn.speaker]) for turn in track] for track in turns]


def _solo_frames(turns: Sequence[Turn], speakers: Sequence[str], frames: int) -> Ints:
    """Labels where each speaker talks alone, or for one who never does, their overlaps."""
    number = {speaker: index for index, speaker in enumerate(speakers)}
    spans = [(frames_of(turn), number[turn.speaker]) for turn in turns]
    labels, talking = np.full(frames, -1, np.int32), talkers(turns, frames)
    for span, label in spans:
        labels[span] = label
    labels[talking > 1] = -1
    solo = np.bincount(labels + 1, minlength=len(speakers) + 1)[1:]
    for span, label in spans:
        if not solo[label]:
            labels[span][talking[span] > 1] = label
    return labels
