"""`Stream`."""

import sys
from collections.abc import Iterator
from functools import partial
from numbers import Real
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from pydiar._utils.arrays import Floats, Ints
from pydiar._utils.blas import blas_libraries, blas_threads
from pydiar.core.timeline import (
    FRAME_RATE,
    SAMPLE_RATE,
    WINDOW,
    Turn,
    joined,
    to_frames,
    to_turns,
)
from pydiar.embedding.chunks import ChunkEmbedder
from pydiar.embedding.cohort import normalised
from pydiar.errors import InputError
from pydiar.io.files import PathLike
from pydiar.io.folders import safe_id
from pydiar.io.limits import check_format
from pydiar.io.samples import mixed
from pydiar.models.model import load_model
from pydiar.pipelines.neural import NeuralExtractor
from pydiar.pipelines.options import Options
from pydiar.pipelines.pipeline import Task
from pydiar.pipelines.presets import build, settle
from pydiar.results.types import Diarization
from pydiar.store import Store, settings
from pydiar.streaming.comparing import Comparer, NeuralComparer
from pydiar.streaming.frontend import LiveFrontend
from pydiar.streaming.naming import KnownPeople, Labeller, Recognition
from pydiar.streaming.samples import KeptAudio, checked_samples
from pydiar.streaming.tracking import Tracker

LEAST_LATENCY, MOST_LATENCY = 0.5, 60.0
_WINDOW_SECONDS = WINDOW / FRAME_RATE
_UPDATES_A_LATENCY = 2
"""Each update works on all that is not final, so the cost hardly depends on a long latency."""


class Stream:
    """Who is speaking now, in audio that is still arriving.

    Speakers are S1, S2 and so on, until they are recognised in a store. Its memory and its time
    per piece do not grow with its length. Use one stream from one thread at a time.

    Args:
        rate: The sample rate.
        latency: The longest that any speech waits for its speaker, in seconds of audio, from 0.5
            to 60. A longer one makes fewer errors.
        store: A store's folder, or a `Store`, whose people to recognise. It is read once, here,
            and gives the preset and the model.
        keep_audio: Keep the samples in an unnamed temporary file, for `diarization`.
        **options: The `preset` ("fast" or "neural"), `model`, `embedder`, `provider` or `speakers`,
            as for `diarize`. Only the most speakers count while the stream runs.

    Raises:
        InputError: The rate, the latency or an option is wrong, or the folder is not a store.
    """

    def __init__(
        self,
        rate: float = SAMPLE_RATE,
        latency: float = 2,
        store: PathLike | None = None,
        *,
        keep_audio: bool = False,
        **options: Unpack[Options],
    ) -> None:
        if not (_is_number(latency) and LEAST_LATENCY <= latency <= MOST_LATENCY):
            limits = f"{LEAST_LATENCY:g} to {MOST_LATENCY:g}"
            raise InputError(f"the latency must be from {limits} seconds, not {latency!r}")
        if not _is_number(rate):
            raise InputError(f"the rate must be a number of samples a second, not {rate!r}")
        check_format("samples", rate, 1)
        if store is None:
            pipeline = build(settle(**options))
        else:
            store = store if isinstance(store, Store) else Store(store)
            pipeline = settings.pipeline_of(store.folder, store.options | options)
        chosen = pipeline.settings
        if chosen.preset not in ("fast", "neural") or chosen.function:
            raise InputError("a stream needs the fast or the neural preset, with its own embedder")
        model = load_model(chosen.model)
        config = model.configs[chosen.preset]
        known = None if store is None else KnownPeople(store.folder, pipeline, config.live)

        extractor, embedder = pipeline.frontend.extractor, pipeline.embedder
        neural = extractor if isinstance(extractor, NeuralExtractor) else None
        directions = partial(normalised, cohort=model.cohort.embeddings, config=config.embedding)
        comparer = Comparer(config.clustering, embedder, directions)
        if isinstance(embedder, ChunkEmbedder):
            comparer = NeuralComparer(config.clustering, embedder, directions)
        with_mfcc = bool(known and config.embedding.jfa_share and not neural)
        self._frontend = LiveFrontend(model, config, neural, with_mfcc)
        most = chosen.speakers[1] if chosen.speakers else sys.maxsize
        self._tracker = Tracker(config, comparer, self._frontend.type, most)
        self._labeller = Labeller(known if known and known.exist else None, comparer)
        self._pipeline, self._rate, self._latency = pipeline, float(rate), float(latency)
        self._resampler: Any = None
        if rate != SAMPLE_RATE:
            import soxr

            self._resampler = soxr.ResampleStream(self._rate, SAMPLE_RATE, 1)
        self._kept = KeptAudio(self._rate) if keep_audio else None
        self._stride = int(self._latency / _UPDATES_A_LATENCY / _WINDOW_SECONDS)
        self._final = self._taken = self._fed = self._channels = 0
        self._held: list[Floats] = []
        self._closed, self._blas = False, blas_libraries()

    @property
    def events(self) -> list[Recognition]:
        """Each time that a speaker was recognised, in order. You may empty the list."""
        return self._labeller.events

    def feed(self, samples: ArrayLike) -> list[Turn]:
        """Takes the next piece of audio. The sizes of the pieces never change the result.

        Args:
            samples: Floats or integers, as (samples,) or (samples, channels). Channels are mixed.

        Returns:
            The stretches whose speaker has just become final, in order of their start, in seconds
            from the first sample. A long turn comes as several that touch. None is taken back.

        Raises:
            InputError: The samples are not usable, and were ignored, or the stream is closed.
        """
        if self._closed:
            raise InputError("the stream is closed; make a new one")
        if not len(piece := checked_samples(samples, self._channels)):
            return []
        if self._kept:
            self._kept.add(piece)
        self._held.append(piece)
        self._fed, self._channels = self._fed + len(piece), piece.shape[1]
        return [turn for block in self._due() for turn in self._on_one_thread(block)]

    def close(self) -> list[Turn]:
        """Ends the stream.

        Returns:
            The stretches that `feed` has not returned. A second call returns none.
        """
        if self._closed:
            return []
        self._closed, held, self._held = True, self._held, []
        return self._on_one_thread(np.concatenate(held or [np.empty((0, 1), np.float32)]))

    def diarization(self, recording: str = "live") -> Diarization:
        """Diarizes all of a closed stream again, offline, which makes fewer errors.

        Args:
            recording: Its id.

        Returns:
            What `diarize` gives for the same samples. `link` adds it to a store.

        Raises:
            InputError: The stream is still open, or was made without `keep_audio`.
        """
        if self._kept is None:
            raise InputError("the stream kept no audio; make it with keep_audio=True")
        if not self._closed:
            raise InputError("the stream is still open; close it first")
        with blas_threads(1):
            return self._pipeline.summarize(safe_id(recording), Task(self._kept.audio()))

    def _due(self) -> Iterator[Floats]:
        """The samples up to each moment at which the oldest speech has waited for `latency`."""
        while (
            due := int((self._final * _WINDOW_SECONDS + self._latency) * self._rate)
        ) <= self._fed:
            held = self._held[0] if len(self._held) == 1 else np.concatenate(self._held)
            block, rest = np.split(held, [due - self._taken])
            self._held, self._taken = [rest], due
            yield block

    def _on_one_thread(self, block: Floats) -> list[Turn]:
        """BLAS's own threads would spin for longer than these small products take."""
        with blas_threads(1, self._blas):
            return self._update(block)

    def _update(self, block: Floats) -> list[Turn]:
        samples = np.ascontiguousarray(mixed(block) if len(block) > 1 else block[:, 0])
        if self._resampler:
            samples = self._resampler.resample_chunk(samples, self._closed)
        first, self._final = self._final, self._final + self._stride
        update = self._frontend(samples, None if self._closed else self._final)
        if not (tracks := self._tracker(update)).size:
            return []
        start = first * WINDOW
        names = self._labeller(tracks, self._tracker, start / FRAME_RATE)
        places: Ints = update.windows["number"][: update.final] - first
        local = np.where(tracks < 0, -1, np.searchsorted(sorted(names), tracks))
        labels = [names[speaker] for speaker in sorted(names)]
        frames = to_frames(local, places, WINDOW, update.speech)
        offset = start / FRAME_RATE
        return [
            Turn(round(offset + begin, 2), round(offset + end, 2), speaker)
            for begin, end, speaker in joined(t for one in frames for t in to_turns(one, labels))
        ]


def _is_number(value: object) -> bool:
    return isinstance(value, Real)
