"""From a stream's samples to windows of speech, with the offline stages run on its latest part."""

from collections import deque

import numpy as np

from pydiar._utils.arrays import Floats, Ints, run_means, runs_at
from pydiar.core.config import Config
from pydiar.core.timeline import HOP, STEP, WINDOW, to_frame
from pydiar.diarization.initial import SPECTRUM, clear_windows, to_spectra
from pydiar.embedding.windows import embed_windows
from pydiar.features import fbank, mfcc
from pydiar.features.packed import pack
from pydiar.models.model import Model
from pydiar.pipelines.neural import NeuralExtractor
from pydiar.streaming.windows import Update, Windows, window_type
from pydiar.vad.binarize import Binarizer
from pydiar.vad.segmentation import SEGMENT, SEGMENT_STEPS, segment, with_segmentation

_STEPS = WINDOW // STEP
_PAST_STEPS, _PAST_SPEECH_WINDOWS = 64, 750
_PAUSE_WINDOWS, _PAUSE_EVERY_WINDOWS, _MOST_PAUSES = 4, 40, 24


class LiveFrontend:
    """Holds a few seconds of features, and of samples only what the next frames need."""

    def __init__(
        self, model: Model, config: Config, neural: NeuralExtractor | None, with_mfcc: bool
    ) -> None:
        self._model, self._config, self._neural = model, config, neural
        self._filterbank = fbank.filterbank(config.features)
        onnx_bands = neural.embedder.filterbank(np.zeros(HOP, np.float32)).shape[1] if neural else 0
        self.type = window_type(model.embedder.outputs, mfcc.CEPSTRA * with_mfcc, onnx_bands)
        self._samples: Floats = np.empty(0, np.float32)
        """From the hop before the next frame."""
        self._segment: Floats = np.empty(0, np.float32)
        """For the neural preset: the samples of the latest frames."""
        self._energies: Floats = np.empty((0, fbank.BANDS + mfcc.BANDS + onnx_bands), np.float32)
        self._first = self._final = 0
        """The frame at which the energies start, and the first that is not final."""
        self._peaks: Floats = np.empty((0, 1), np.float32)
        self._past_steps: Floats = np.empty(0, np.float32)
        self._past_logits: Floats = np.empty((0, 2), np.float32)
        self._past_speech: Floats = np.empty((0, fbank.BANDS), np.float32)
        self._pauses: deque[Floats] = deque(maxlen=_MOST_PAUSES)
        self._quiet: list[Floats] = []
        self._next_pause = 0

    def __call__(self, samples: Floats, until: int | None) -> Update:
        """`until` is the window before which all must become final, or None at the end."""
        self._add(samples, until is None)
        start, frames = self._final - self._first, len(self._energies)
        if until is not None:
            frames -= frames % STEP
        final = frames - start if until is None else until * WINDOW - self._final
        if frames <= start:
            return Update(np.empty(0, self.type), 0, np.empty(0, bool), self._background())
        level = fbank.loudness(self._peaks)
        levels = fbank.relative(self._energies[:frames], level, self._config.features)
        logits = self._logits(levels, start)
        steps = np.concatenate([self._past_steps, logits[:, 0]])
        speech = Binarizer(self._config.vad).steps(steps)[len(self._past_steps) :]
        by_window, ended = run_means(logits, _STEPS), -(-final // WINDOW)
        spoken = np.flatnonzero(run_means(speech, _STEPS))
        if until is not None:  # half a window says too little
            spoken = spoken[spoken < (frames - start) // WINDOW]
        count = int(np.searchsorted(spoken, ended))
        spectra = to_spectra(run_means(levels[start:], WINDOW))
        windows = self._windows(spoken, count, by_window[spoken], level)
        windows["spectrum"] = spectra[spoken]
        self._note_pauses(spectra[:ended][by_window[:ended, 0] < 0])

        self._past_steps = steps[: len(self._past_steps) + final // STEP][-_PAST_STEPS:]
        self._final += final
        context = -(-self._model.vad.margin // (2 * WINDOW)) * WINDOW
        if (spent := self._final - context - self._first) > 0:
            self._energies, self._first = self._energies[spent:], self._first + spent
        return Update(windows, count, speech.repeat(STEP)[:final], self._background())

    def _add(self, samples: Floats, last: bool) -> None:
        """A frame reaches a hop beyond itself on either side."""
        before = self._samples if len(self._samples) else samples[:1].repeat(HOP)
        held = np.concatenate([before, samples])
        if last:
            held = np.concatenate([held, held[-1:].repeat(HOP)])
        count = max(len(held) // HOP - 2, 0)
        self._samples = held[count * HOP :].copy()
        if not count:
            return
        energies = self._filterbank(held)[1:-1]
        peaks = np.concatenate([self._peaks, energies[:, fbank.BANDS :].max(axis=1)[:, None]])
        self._peaks = peaks[-max(to_frame(self._config.features.loudness_seconds), 1) :]
        if self._neural:
            energies = np.hstack([energies, self._neural.embedder.filterbank(held)[1:-1]])
            self._segment = np.concatenate([self._segment, held[HOP:][: count * HOP]])
        self._energies = np.concatenate([self._energies, energies])

    def _logits(self, levels: Floats, start: int) -> Floats:
        """For each step from frame `start`."""
        logits = self._model.vad(levels)[start // STEP :]
        if self._neural is None:
            return logits
        # As many whole segments as the steps need, so that the first has its past.
        length = -(-len(logits) // SEGMENT_STEPS) * SEGMENT
        end = len(self._segment) + (start + len(logits) * STEP - len(self._energies)) * HOP
        samples = self._segment[(first := max(end - length, 0)) : end]
        self._segment = self._segment[first:]
        steps = (end - first) // (STEP * HOP)
        classes = segment(self._neural.segmentation, samples)[steps - len(logits) : steps]
        return with_segmentation(logits, classes, self._config.vad)

    def _windows(self, spoken: Ints, final: int, logits: Floats, level: float) -> Windows:
        windows, config = np.zeros(len(spoken), self.type), self._config
        if not len(spoken):
            return windows
        energies = runs_at(self._energies[self._final - self._first :], spoken, WINDOW)
        own, cepstral, onnx = np.split(energies, [fbank.BANDS, fbank.BANDS + mfcc.BANDS], axis=1)
        speech = np.concatenate([self._past_speech, own])
        every = np.concatenate([self._past_logits, logits])
        count, past = len(speech) // WINDOW, len(self._past_speech) // WINDOW
        embedded = embed_windows(
            self._model.embedder,
            config.embedding,
            pack(fbank.relative(speech, level, config.features)),
            np.arange(count),
            clear_windows(every, config.vad.clear_logit)[-count:],
            first=max(past - 1, 0),  # the network's context
        )
        windows["number"] = self._final // WINDOW + spoken
        windows["overlap_logit"] = logits[:, 1]
        windows["weight"] = embedded.weights[-len(spoken) :]
        windows["embedding"] = embedded.vectors[-len(spoken) :]
        if windows["mfcc"].size:
            windows["mfcc"] = mfcc.to_cepstra(cepstral).reshape(windows["mfcc"].shape)
        if onnx.size:
            windows["onnx_fbank"] = pack(onnx).reshape(windows["onnx_fbank"].shape)
        reach = min(max(config.embedding.normalisation_windows, 1), _PAST_SPEECH_WINDOWS)
        self._past_speech = speech[: (past + final) * WINDOW][-reach * WINDOW :]
        self._past_logits = every[: len(self._past_logits) + final][-_PAST_SPEECH_WINDOWS:]
        return windows

    def _note_pauses(self, spectra: Floats) -> None:
        if (window := self._final // WINDOW) >= self._next_pause:
            self._quiet.extend(spectra)
            if len(self._quiet) >= _PAUSE_WINDOWS:
                self._pauses.append(np.mean(self._quiet[:_PAUSE_WINDOWS], axis=0))
                self._quiet, self._next_pause = [], window + _PAUSE_EVERY_WINDOWS

    def _background(self) -> Floats:
        return np.array(self._pauses, np.float32).reshape(-1, SPECTRUM)
