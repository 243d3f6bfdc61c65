"""Whisper, run by faster-whisper."""

import os
from functools import lru_cache
from itertools import pairwise
from threading import Lock
from typing import Any, NamedTuple

from pydiar._utils.arrays import Floats
from pydiar._utils.system import usable_jobs
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.errors import InputError
from pydiar.models.whisper import engine_library, folder_of
from pydiar.transcripts.segments import Entry, ends_a_sentence

_LOOPING_COMPRESSION = 2.4
"""Whisper's own sign of a window whose text repeats itself."""
_WINDOW_SECONDS = 30
_SECONDS_PER_LETTER = 0.1
_loading = Lock()


class Whisper(NamedTuple):
    """Names the model, so that a worker on another machine can fetch its own copy."""

    model: str
    language: str | None
    device: str
    jobs: int | None

    @property
    def recogniser(self) -> str:
        """What a store notes of it: all that changes the words."""
        return ascii([self.model, self.language])

    def check(self) -> None:
        """Refuses a bad model, device or language once, before any audio is read."""
        if self.language not in (None, *(known := self._loaded().supported_languages)):
            raise InputError(
                f"{self.model}: has no language {self.language!r}; give one of {', '.join(known)}"
            )

    def __call__(self, samples: Floats) -> list[Entry]:
        """The words, with their times and the spaces before them.

        Whisper's way out of a loop is to sample, which would give other words on each run. Here
        that window is decoded again, with repeats forbidden.
        """
        segments, language = self._decoded(samples, self.language)
        windows: dict[int, list[Any]] = {}
        for segment in segments:
            windows.setdefault(segment.seek, []).append(segment)
        words, starts = [], [own[0].start for own in windows.values()]
        for number, own in enumerate(windows.values()):
            offset = 0.0
            if own[0].compression_ratio > _LOOPING_COMPRESSION:
                offset = own[0].start
                end = min([offset + _WINDOW_SECONDS, *starts[number + 1 : number + 2]])
                window = samples[round(offset * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
                own, _ = self._decoded(window, language, no_repeat_ngram_size=4)
            words += [
                {"word": word.word, "start": offset + word.start, "end": offset + word.end}
                for segment in own
                for word in segment.words
            ]
        for before, word in pairwise(words):
            if ends_a_sentence(before["word"]):  # Whisper counts the pause into the next word.
                longest = _SECONDS_PER_LETTER * (len(word["word"].strip()) + 1)
                word["start"] = max(word["start"], word["end"] - longest)
        return words

    def _decoded(self, samples: Floats, language: str | None, **more: Any) -> tuple[list[Any], str]:
        segments, facts = self._loaded().transcribe(
            samples,
            language=language,
            temperature=0,
            condition_on_previous_text=False,  # which would pass one window's mistakes on
            word_timestamps=True,
            **more,
        )
        return list(segments), facts.language

    def _loaded(self) -> Any:
        with _loading:  # or each of a run's threads would load its own
            return _load(self.model, self.device, usable_jobs(self.jobs))


def unload() -> None:
    """Frees the model's memory, and its threads, which a forked worker would wait for in vain."""
    _load.cache_clear()


@lru_cache(maxsize=1)
def _load(model: str, device: str, workers: int) -> Any:
    """The workers share its weights. Each has one thread, so their number changes no result."""
    folder = os.fspath(folder_of(model))
    try:
        return engine_library().WhisperModel(
            folder, device, compute_type="auto", cpu_threads=1, num_workers=workers
        )
    except Exception as error:  # CTranslate2's, and the tokenizer's, which has no class of its own
        raise InputError(f"{model}: cannot be run as Whisper on {device} ({error})") from None
