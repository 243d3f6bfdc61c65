"""Speaker embeddings of single clips."""

import os
from dataclasses import replace
from pathlib import Path

from pydiar._utils.blas import blas_threads
from pydiar.core.speakers import SpeakerTable
from pydiar.errors import InputError
from pydiar.io.audio import AudioSource, open_audio
from pydiar.pipelines.options import Settings
from pydiar.pipelines.pipeline import Task
from pydiar.pipelines.presets import summarize
from pydiar.results.types import Diarization


def embed_clip(
    settings: Settings, clip: AudioSource, rate: float | None, keep_jfa: bool = True
) -> tuple[Diarization, SpeakerTable]:
    audio = open_audio(clip, rate, settings.audio_track)
    source = Path(clip).absolute() if isinstance(clip, str | os.PathLike) else audio
    with blas_threads(1):
        one = summarize(settings, "clip", Task(source, keep_jfa=keep_jfa))
    if one.speaker_table is None or not one.turns:
        raise InputError(f"{audio.name}: holds no speech")
    return one, one.speaker_table


def one_speaker(settings: Settings, clip: AudioSource, rate: float | None) -> SpeakerTable:
    return embed_clip(replace(settings, speakers=(1, 1)), clip, rate, keep_jfa=False)[1]
