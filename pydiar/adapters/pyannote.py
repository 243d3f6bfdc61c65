"""`PyannotePipeline`."""

import os
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np

from pydiar.api import diarize
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.errors import InputError, PydiarError
from pydiar.io.audio import open_audio
from pydiar.io.sources import is_file
from pydiar.pipelines.options import MOST_SPEAKERS, Options
from pydiar.pipelines.presets import settle


class PyannotePipeline:
    """Takes the place of pyannote.audio's speaker diarization pipeline, without torch.

    It is called as `pipeline(file, num_speakers=None, min_speakers=None, max_speakers=None)`. The
    file is a path, bytes, an open file, `{"audio": file}`, or `{"waveform": channels x samples,
    "sample_rate": rate}`; a dictionary may give a `"uri"` and a `"channel"`. The result is a
    `pyannote.core.Annotation` of `SPEAKER_00` and so on, which also has version 4's
    `speaker_diarization`, `exclusive_speaker_diarization`, `speaker_embeddings` and `serialize()`.
    As in those tools, times count from the first sample, even if a video's sound starts late.

    Args:
        jobs: The most threads to use.
        **options: As for `diarize`.

    Raises:
        PydiarError: pyannote.core is not installed, or an option cannot be used.
    """

    def __init__(self, *, jobs: int | None = None, **options: Unpack[Options]) -> None:
        if not (find_spec("pyannote") and find_spec("pyannote.core")):
            raise PydiarError("PyannotePipeline needs pyannote.core; install it with pip")
        settle(**options)
        self._jobs, self._options = jobs, options

    def __call__(
        self,
        file: Any,
        num_speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
        return_embeddings: bool = False,
        hook: Callable[..., object] | None = None,
    ) -> Any:
        """With `return_embeddings`, as in version 3.1, it returns the embeddings too."""
        from pydiar.adapters.annotation import DiarizeOutput

        if isinstance(file, list):  # Version 4's batch.
            counts = num_speakers, min_speakers, max_speakers
            return ((one, self(one, *counts, return_embeddings, hook)) for one in file)
        given = file if isinstance(file, Mapping) else {"audio": file}
        audio, rate, uri = _audio_of(given)
        options = self._options.copy()
        if num_speakers or min_speakers or max_speakers:
            options["speakers"] = num_speakers or (min_speakers or 1, max_speakers or MOST_SPEAKERS)
        one = diarize(audio, rate=rate, jobs=self._jobs, **options)
        output = DiarizeOutput.of(one, given.get("uri", uri))
        if hook is not None:
            hook("embeddings", output.speaker_embeddings, file=given, total=1, completed=1)
        return (output, output.speaker_embeddings) if return_embeddings else output

    def whisperx(
        self,
        audio: Any,
        num_speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
        return_embeddings: bool = False,
        progress_callback: Callable[[float], object] | None = None,
    ) -> Any:
        """Takes the place of a WhisperX `DiarizationPipeline`.

        Args:
            audio: A file, or samples at 16 kHz as from `whisperx.load_audio`.
            num_speakers: How many speak, if that is known.
            min_speakers: Or else the least.
            max_speakers: And the most.
            return_embeddings: Whether to return each speaker's embedding too, by label.
            progress_callback: It is called with 100 at the end.

        Returns:
            The pandas `DataFrame` that `whisperx.assign_word_speakers` takes.

        Raises:
            InputError: The audio or the counts cannot be used.
        """
        import pandas

        file = audio if is_file(audio) else {"waveform": audio, "sample_rate": SAMPLE_RATE}
        output = self(file, num_speakers, min_speakers, max_speakers)
        turns = [(*track, *track[0]) for track in output.itertracks(yield_label=True)]
        table = pandas.DataFrame(turns, columns=["segment", "label", "speaker", "start", "end"])
        if progress_callback is not None:
            progress_callback(100.0)
        embeddings = dict(zip(output.labels(), output.speaker_embeddings.tolist(), strict=True))
        return (table, embeddings) if return_embeddings else table

    def to(self, device: object) -> Self:
        """Changes nothing. The neural preset's `provider` option picks a device.

        Args:
            device: Any.

        Returns:
            The pipeline.
        """
        return self


def _audio_of(file: Mapping[str, Any]) -> tuple[Any, float | None, str]:
    """What `diarize` takes as audio and as rate, and the name that pyannote would give it."""
    if "waveform" in file:
        audio, rate, uri = file["waveform"], file.get("sample_rate"), "waveform"
        audio = np.asarray(audio.detach().cpu().float() if hasattr(audio, "detach") else audio)
    elif is_file(audio := file.get("audio")):
        rate, uri = None, Path(audio).stem if isinstance(audio, str | os.PathLike) else "stream"
    else:
        raise InputError('give a file, {"audio": file} or {"waveform": ..., "sample_rate": ...}')
    if (channel := file.get("channel")) in (None, "downmix"):
        return audio, rate, uri
    opened = open_audio(audio, rate)
    if channel not in range(opened.channels):
        raise InputError(f"{opened.name}: has no channel {channel!r}, counting from 0")
    own = (block[:, channel] for block in opened.blocks())
    return np.concatenate([np.empty(0, np.float32), *own]), SAMPLE_RATE, uri
