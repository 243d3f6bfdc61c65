"""Gives each window a speaker, from a bounded memory of earlier speech.

The offline HMM assigns new windows to the speakers so far. A stretch that fits none of them becomes
a new speaker if the offline merge model agrees. Now and then the memory is clustered from scratch,
which mends mistakes for the future, and its clusters take over the speakers whose speech they hold.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from pydiar._utils.arrays import Floats, Ints, Mask, without_gaps
from pydiar.core.config import Config
from pydiar.core.live_config import LiveConfig
from pydiar.core.timeline import FRAME_RATE, WINDOW
from pydiar.diarization.initial import InitialClusters, initial_labels
from pydiar.diarization.overlap import second_speakers
from pydiar.diarization.resegmentation import Speech, clusters_of, decode, resegment
from pydiar.diarization.whitening import POWER, Whitening, whitened
from pydiar.streaming.comparing import Comparer
from pydiar.streaming.windows import Update, Windows, as_speech

MOST_SPEAKERS = 32
"""In memory. Past that, whoever has been silent longest is forgotten."""

_WINDOWS_A_SECOND = FRAME_RATE / WINDOW
_LEAST_WINDOWS_EACH = 100
_RUN_WINDOWS, _GOLDEN_RATIO = 32, (1 + 5**0.5) / 2
_SHORTEST, _LONGEST = 4, 64
"""The windows of a stretch that is tested as a new speaker."""


class Tracker:
    """Speakers are numbers, of which none is used again before `most` are taken."""

    def __init__(
        self, config: Config, comparer: Comparer, kind: np.dtype[np.void], most: int
    ) -> None:
        penalty = config.live.small_cluster_penalty
        decoding = replace(config.resegmentation, small_cluster_penalty=penalty)
        self._config = replace(config, resegmentation=decoding)
        self._comparer, self._most = comparer, most
        self._buffer = np.zeros(0, kind)
        self.windows: Windows = self._buffer
        """The memory, and then the speech that is not final."""
        self._final = 0
        self._issued = 1
        self.speakers: Ints = np.zeros(1, int)
        """Of each label."""
        self._whitening: Whitening | None = None
        self._until_reclustering = 0.0

    def __call__(self, update: Update) -> Ints:
        """The leading and the second speaker, or -1, of each window that has become final."""
        if not len(update.windows):
            return np.empty((2, 0), int)
        seen = self._take_in(update.windows)
        if self._whitening:
            self._assign(seen)
        self._until_reclustering -= update.final
        if self._until_reclustering <= 0 or not self._whitening:
            self._recluster(update.background)
        self._look_for_a_new_speaker(update.final)
        return self._finish(update.final)

    def windows_of(self, speaker: int) -> Windows:
        own: Mask = self.speakers[self.windows["label"]] == speaker
        return self.windows[own]

    def remembered(self) -> set[int]:
        """The speakers who may still be given a window."""
        return {*self.speakers.tolist(), *self.windows["given"].tolist()}

    def _take_in(self, new: Windows) -> Ints:
        """Returns the places of the windows that have a label from before."""
        before = self.windows[self._final :]
        numbers, labels = before["number"].copy(), before["label"].copy()
        if (size := self._final + len(new)) > len(self._buffer):
            self._buffer = np.resize(self._buffer, size + size // 4)
        self._buffer[self._final : size] = new
        self.windows = self._buffer[:size]
        pending = self.windows[self._final :]
        pending["label"], pending["given"], pending["stands_for"] = -1, -1, 1
        if len(numbers):
            places = np.minimum(np.searchsorted(numbers, new["number"]), len(numbers) - 1)
            pending["label"] = np.where(numbers[places] == new["number"], labels[places], -1)
        if self._whitening:
            self._whitening.fill(pending["vector"], pending["spectrum"], pending["embedding"])
        else:
            pending["label"] = 0
        return np.flatnonzero(pending["label"] < 0) + self._final

    def _assign(self, unseen: Ints) -> None:
        """Labels the windows that are not final."""
        labels, speech = self.windows["label"], as_speech(self.windows)
        if len(self.speakers) == 1:
            labels[unseen] = 0
            return
        labels[unseen] = len(self.speakers)
        sums, sizes = clusters = clusters_of(speech, labels)
        if not len(alive := np.flatnonzero(sizes[: len(self.speakers)])):
            labels[:] = 0
        else:
            first = max(self._final - self._config.live.recent_windows, 0)
            recent = as_speech(self.windows[first:])
            clusters = clusters._replace(sums=sums[alive], sizes=sizes[alive])
            chosen = alive[decode(recent, clusters, self._config.resegmentation, 1)]
            labels[self._final :] = chosen[self._final - first :]
        self._relabel(labels, self.speakers)

    def _relabel(self, labels: Ints, speakers: Ints) -> None:
        """Speakers without a window leave."""
        self.speakers = speakers[np.flatnonzero(np.bincount(labels))]
        self.windows["label"] = without_gaps(labels)

    def _look_for_a_new_speaker(self, final: int) -> None:
        live, labels = self._config.live, self.windows["label"]
        if not final or len(self.speakers) >= self._most or not self._is_countable():
            return
        speech = as_speech(self.windows)
        first = max(self._final - live.recent_windows, 0)
        recent = as_speech(self.windows[first : self._final + final + _LONGEST])
        means = clusters_of(speech, labels).means[labels[first:][: len(recent.weights)]]
        # One that starts later can wait for more evidence.
        start, end, gain = _oddest_stretch(recent, means, self._final + final - first, self._config)
        if gain < live.least_gain:
            return
        trial = labels.copy()
        trial[first + start : first + end] = new = len(self.speakers)
        if np.bincount(trial).all() and len(
            self._distinct(trial, np.array([new]), live.new_speaker_logit)
        ):
            self._relabel(trial, np.append(self.speakers, self._new_speaker(self.speakers)))
            self._assign(np.empty(0, int))

    def _is_countable(self) -> bool:
        return len(self.windows) > self._config.live.single_speaker_seconds * _WINDOWS_A_SECOND

    def _recluster(self, background: Floats) -> None:
        self._forget()
        windows, config = self.windows, self._config
        windows["vector"], self._whitening = whitened(
            windows["spectrum"],
            windows["embedding"],
            windows["weight"] == windows["weight"].max(),
            background,
            config.clustering,
        )
        self._until_reclustering = min(
            config.live.recluster_growth * len(windows),
            config.live.recluster_seconds * _WINDOWS_A_SECOND,
        )
        if self._most == 1 or not self._is_countable():
            return
        speech = as_speech(windows)
        speech = speech._replace(vectors=np.ascontiguousarray(speech.vectors))
        labels = initial_labels(speech, config, len(self.speakers), 1)
        labels = self._comparer.merged(self._initial(labels), windows)
        labels = resegment(speech, labels, config.resegmentation, 1)
        labels = self._with_lost_speakers(labels)
        self._relabel(labels, self._inherited(labels))

    def _with_lost_speakers(self, labels: Ints) -> Ints:
        """One who has said little may have no cluster yet."""
        before, size = self.windows["label"], labels.max() + 1
        _, found = _matched(labels, before, self.windows["weight"])
        lost = ~np.isin(before, found)
        if not lost.any() or size >= self._most:
            return labels
        trial = np.where(lost, size + before, labels)
        present = np.flatnonzero(np.bincount(trial))
        own, below = np.flatnonzero(present >= size), self._config.live.kept_speaker_logit
        kept = present[self._distinct(without_gaps(trial), own, below)]
        return without_gaps(np.where(np.isin(trial, kept[: self._most - size]), trial, labels))

    def _inherited(self, labels: Ints) -> Ints:
        """A speaker for each cluster, so that most speech, even forgotten, keeps its speaker."""
        windows = self.windows
        given = np.where(windows["given"] < 0, self.speakers[windows["label"]], windows["given"])
        known, given = np.unique(given, return_inverse=True)
        speakers = np.full(labels.max() + 1, -1)
        clusters, chosen = _matched(labels, given, windows["weight"] * windows["stands_for"])
        speakers[clusters] = known[chosen]
        for cluster in np.flatnonzero(speakers < 0):
            speakers[cluster] = self._new_speaker(speakers)
        return speakers

    def _new_speaker(self, present: Ints) -> int:
        if self._issued == self._most:
            return int(np.setdiff1d(np.arange(self._most), present)[0])
        self._issued += 1
        return self._issued - 1

    def _initial(self, labels: Ints) -> InitialClusters:
        assert self._whitening
        windows = self.windows
        return InitialClusters(
            np.arange(len(windows)),
            as_speech(windows),
            windows["overlap_logit"],
            labels,
            self._whitening.network_share,
            windows["embedding"],
            (1, self._most),
            self._comparer.directions,
        )

    def _distinct(self, labels: Ints, clusters: Ints, below: float) -> Ints:
        return self._comparer.distinct(self._initial(labels), self.windows, clusters, below)

    def _finish(self, count: int) -> Ints:
        windows, ended = self.windows, slice(self._final, self._final + count)
        logits = np.full(len(windows), -np.inf)
        logits[ended] = windows["overlap_logit"][ended]
        tracks = np.array([windows["label"][ended], np.full(count, -1)])
        if logits.max() > self._config.overlap.least_logit:
            speech = as_speech(windows)
            tracks[1] = second_speakers(speech, windows["label"], logits, self._config.overlap)[
                ended
            ]
        speakers = np.where(tracks < 0, -1, self.speakers[tracks])
        windows["given"][ended] = speakers[0]
        self._final += count
        return speakers

    def _forget(self) -> None:
        """Speech of those who have most, down to the size of the memory."""
        labels = self.windows["label"][: self._final]
        owned = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        owned = sorted(filter(self._is_worth_keeping, owned), key=lambda own: own[-1])[
            -MOST_SPEAKERS:
        ]
        room = max(
            round(self._config.live.memory_seconds * _WINDOWS_A_SECOND),
            _LEAST_WINDOWS_EACH * len(owned),
        )
        kept = np.arange(len(self.windows)) >= self._final
        for left, own in zip(range(len(owned), 0, -1), sorted(owned, key=len), strict=True):
            share = min(len(own), room // left)
            kept[own[_sample(self.windows["number"][own], share, self._config.live)]] = True
            room -= share
        if not kept.all():
            given = np.unique(self.windows["given"], return_inverse=True)[1]
            talk = np.bincount(given, self.windows["stands_for"])
            self.windows["stands_for"] = (talk / np.bincount(given, kept).clip(1))[given]
            self._final -= int(np.count_nonzero(~kept))
            self._buffer[: kept.sum()] = self.windows[kept]
            self.windows = self._buffer[: kept.sum()]
            self._relabel(self.windows["label"], self.speakers)

    def _is_worth_keeping(self, own: Ints) -> bool:
        """Or every cough that passed for a speaker would stay for good."""
        live, numbers = self._config.live, self.windows["number"]
        silent = (numbers[self._final - 1] - numbers[own[-1]]) / _WINDOWS_A_SECOND
        return bool(
            len(own) > live.brief_seconds * _WINDOWS_A_SECOND or silent < live.patience_seconds
        )


def _sample(numbers: Ints, size: int, config: LiveConfig) -> Ints:
    """The places of one speaker's latest windows, and of runs from all of their past.

    A run's rank never changes, which makes this a reservoir sample.
    """
    ranks = numbers // _RUN_WINDOWS * _GOLDEN_RATIO % 1
    ranks[len(ranks) - round(config.latest_share * size) :] = -1
    return np.argsort(ranks, kind="stable")[:size]


def _oddest_stretch(
    speech: Speech, means: Floats, before: int, config: Config
) -> tuple[int, int, float]:
    """The start and end of the windows that gain most from a mean of their own, and that gain.

    `means` has the mean of each window's speaker. The stretch starts before the window `before`.
    """
    vectors, weights = speech.vectors, speech.weights
    fits = weights * (2 * np.vecdot(vectors, means) - np.vecdot(means, means))
    totals = np.zeros((len(weights) + 1, vectors.shape[1] + 2))
    np.cumsum(np.column_stack([weights, fits, weights[:, None] * vectors]), axis=0, out=totals[1:])
    sizes, fitted = (totals[:, column] - totals[:before, column, None] for column in (0, 1))
    products = totals[:, 2:] @ totals[:, 2:].T
    own = products.diagonal()
    squares = own + own[:before, None] - 2 * products[:before]
    gains = squares / np.maximum(sizes, 1) - fitted - config.clustering.mean_noise * POWER
    gains = np.where(sizes >= _SHORTEST, gains * config.resegmentation.acoustic_scale / 2, -np.inf)
    start, end = divmod(int(gains.argmax()), gains.shape[1])
    return start, end, float(gains[start, end])


def _matched(one: Ints, other: Ints, weights: Floats) -> tuple[Ints, Ints]:
    """The labels of both that are paired so that most windows agree."""
    width = other.max() + 1
    shared = np.bincount(one * width + other, weights, (one.max() + 1) * width).reshape(-1, width)
    first, second = linear_sum_assignment(shared, maximize=True)
    real = shared[first, second] > 0
    return first[real], second[real]
