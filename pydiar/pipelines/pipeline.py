"""A worker's job: from one recording to its turns and a voiceprint for each speaker."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from pydiar._utils.arrays import Ints
from pydiar._utils.system import keep_freed_memory
from pydiar.core.timeline import SAMPLE_RATE, Turn, frames_of, joined, talkers, to_turns
from pydiar.diarization.diarizer import diarize_voices
from pydiar.diarization.ib.diarizer import diarize_streams
from pydiar.embedding.builtin import Listener
from pydiar.errors import PydiarWarning
from pydiar.features.frontend import Heard, hear
from pydiar.io.audio import Audio
from pydiar.io.tracks import open_recording
from pydiar.models.model import Model, load_model
from pydiar.multichannel.diarizer import diarize_channels, speech_in
from pydiar.pipelines.neural import load_networks
from pydiar.pipelines.neural_listener import NeuralListener
from pydiar.pipelines.options import Settings
from pydiar.pipelines.streams import Tap
from pydiar.results.types import Diarization


@dataclass(frozen=True, eq=False)
class Task:
    source: Path | Audio
    speech: Sequence[Turn] | None = None
    """Where people speak, if the user knows."""
    turns: Sequence[Turn] | None = None
    """Another tool's diarization, which only needs voiceprints."""
    keep_counts: bool = True
    """Only the paper's distances need them, and they are most of a summary's size."""
    threads: int = 1


def summarize(settings: Settings, recording: str, task: Task) -> Diarization:
    keep_freed_memory()
    model = load_model(settings.model)
    path = task.source if isinstance(task.source, Path) else None
    audio = open_recording(task.source) if isinstance(task.source, Path) else task.source
    listener = (
        NeuralListener(load_networks(settings.networks))
        if settings.networks
        else Listener(model, 1 if settings.preset == "paper" else 2)
    )
    if task.turns is None:
        result, heard = _diarize(settings, model, listener, recording, audio, task)
    else:
        heard = listener.hear(audio.mono_blocks(), None, task.threads)
        duration = heard.samples / SAMPLE_RATE
        result = Diarization(recording, tuple(joined(task.turns)), duration)
        if (last := max((turn.end for turn in result), default=0)) > duration + 1:
            message = f"{audio.name}: ends at {duration:.1f} s, and its turns at {last:.1f} s"
            warnings.warn(message, PydiarWarning, stacklevel=2)
    labels = _solo_frames(result.turns, result.speakers, len(heard.cepstra))
    prints = listener.voiceprints(heard, result.speakers, labels, task.threads)
    if not task.keep_counts:
        prints = replace(prints, factors=None, counts=None)
    return replace(result, source=path, voiceprints=prints)


def _diarize(
    settings: Settings,
    model: Model,
    listener: Listener | NeuralListener,
    recording: str,
    audio: Audio,
    task: Task,
) -> tuple[Diarization, Heard]:
    if settings.preset == "paper":
        heard, layers = _by_the_paper(settings, model, recording, audio, task)
    else:
        diarize = partial(diarize_voices, merge=listener.merge)
        heard, layers = diarize_channels(
            model, audio, task.speech, settings.speakers, task.threads, listener.hear, diarize
        )
    leading, *others = _named(layers)
    turns = tuple(joined(turn for layer in (leading, *others) for turn in layer))
    duration = heard.samples / SAMPLE_RATE
    return Diarization(recording, turns, duration, leading_turns=tuple(leading)), heard


def _by_the_paper(
    settings: Settings, model: Model, recording: str, audio: Audio, task: Task
) -> tuple[Heard, Ints]:
    combination = settings.combination
    tap = Tap(audio, combination.names)
    heard = hear(tap.mono_blocks(), model.activity if task.speech is None else None, task.threads)
    speech = speech_in(heard, task.speech)
    if not speech.any():
        return heard, np.full((1, len(speech)), -1)
    streams = combination.streams({"mfcc": heard.cepstra, **tap.features(len(speech))}, recording)
    labels = diarize_streams([*streams.values()], speech, settings.speakers, combination.realign)
    return heard, labels[None]


def _named(layers: Ints) -> list[list[Turn]]:
    """The turns in each layer of labels, with speakers numbered as they first speak."""
    names = [str(label) for label in range(layers.max(initial=-1) + 1)]
    turns = [to_turns(layer, names) for layer in layers]
    order = dict.fromkeys(turn.speaker for turn in sorted(t for layer in turns for t in layer))
    numbers = {name: f"S{number}" for number, name in enumerate(order, 1)}
    return [[turn._replace(speaker=numbers[turn.speaker]) for turn in layer] for layer in turns]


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
