"""Merges a draft's clusters by the embedder's word, and listens again where that is in doubt."""

from collections.abc import Iterator

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, run_means
from pydiar.diarization.initial import Draft
from pydiar.diarization.merging import Merge, merged
from pydiar.diarization.resegmentation import Speech, clusters_of
from pydiar.embedding.chunks import Sample
from pydiar.embedding.windows import ROW
from pydiar.models.convnet import STEP
from pydiar.vad.segmentation import WINDOW_STEPS

MERGE_WEIGHTS = np.array([-6.6, 8.35, 10.0, -1.25, 2.3, 0.33])
"""Turn `_Groups.cues` into the log odds of one speaker. bench/tune_neural.py fits such weights.

These lean less on the spectra than a fit to simulated rooms, in which nobody moves.
"""

_FIRST_CHUNKS, _MORE_CHUNKS = 2, 2
_SPARE_CHUNKS, _USUAL_CLUSTERS = 16, 24
"""For all of a recording's doubts. Very many clusters get more."""
_DOUBT = 3.0
_LEAST_CLEAN_ROWS = 3
_MOST_ROWS = 8000
"""A longer recording has larger clusters, but the embedder hears no more of each."""
_ODD_SHARE, _ODD_ROWS = 0.012, (3, 25)
"""A second of odd sound may be a speaker in a short clip. In a long one it is a cough."""


def merges(draft: Draft, local: Floats, sample: Sample) -> Iterator[Merge]:
    """The likeliest first, down to one cluster. `local` is the segmentation's voices by STEP."""
    groups = _Groups(draft, local, sample)
    groups.hear(groups.left, _FIRST_CHUNKS)
    spare = max(_SPARE_CHUNKS, len(groups.left) - _USUAL_CLUSTERS)
    while len(left := groups.left) > 1:
        cues = groups.cues()
        odds = cues @ MERGE_WEIGHTS
        np.fill_diagonal(odds, -np.inf)
        best = np.unravel_index(odds.argmax(), odds.shape)
        pair = left[list(best)]
        if spare > 0 and abs(odds[best]) < _DOUBT and (heard := groups.hear(pair, _MORE_CHUNKS)):
            spare -= heard
            continue
        yield Merge(groups.of_cluster, tuple(pair), cues[best], odds[best] >= 0)
        groups.join(*pair)


def merge_voices(draft: Draft, local: Floats, sample: Sample, speakers: tuple[int, int]) -> Ints:
    labels = merged(draft.labels, merges(draft, local, sample), speakers)
    return _without_scraps(draft.speech, labels, speakers[0])


def _without_scraps(speech: Speech, labels: Ints, least: int) -> Ints:
    """A cluster too small to be a speaker joins the one that it sounds most like."""
    clusters = clusters_of(speech, labels)
    enough = np.clip(_ODD_SHARE * clusters.rows.sum(), *_ODD_ROWS)
    kept = np.argsort(-clusters.rows, kind="stable")[: max((clusters.rows >= enough).sum(), least)]
    nearest: Ints = _squared_distances(clusters.means)[:, kept].argmin(axis=1)
    return nearest[labels]


def _squared_distances(points: Floats) -> Floats:
    products = points @ points.T
    distances: Floats = np.add.outer(*[np.diag(products)] * 2) - 2 * products
    return distances


class _Groups:
    """The draft's clusters as merged so far. Each group goes by one of its clusters."""

    def __init__(self, draft: Draft, local: Floats, sample: Sample) -> None:
        self._draft, self._sample = draft, sample
        self._sums, self._rows = clusters_of(draft.speech, draft.labels)
        self.of_cluster: Ints = np.arange(len(self._rows))
        self._voices = np.zeros((len(self._rows), sample.vectors.shape[1]), np.float32)
        self._heard = np.zeros(len(self._rows), np.float32)
        windows = draft.rows * ROW // (WINDOW_STEPS * STEP)
        self._local = np.zeros((len(self._rows), windows[-1] + 1, local.shape[1]), np.float32)
        np.add.at(self._local, (draft.labels, windows), run_means(local, ROW // STEP)[draft.rows])

    @property
    def left(self) -> Ints:
        return np.unique(self.of_cluster)

    def hear(self, groups: Ints, chunks: int) -> int:
        """Returns how many chunks there were left to hear."""
        first, labels = len(self._sample.chunks), self.of_cluster[self._draft.labels]
        whose = groups[self._sample.hear([(self._frames(labels == g), chunks) for g in groups])]
        lengths = self._sample.lengths[first:]
        np.add.at(self._voices, whose, self._sample.vectors[first:] * lengths[:, None])
        np.add.at(self._heard, whose, lengths)
        return len(whose)

    def _frames(self, own: Mask) -> Ints:
        clean = own & (self._draft.speech.weights == 1)
        rows = self._draft.rows[clean if clean.sum() >= _LEAST_CLEAN_ROWS else own]
        return (rows[:, None] * ROW + np.arange(ROW)).ravel()

    def join(self, kept: int, gone: int) -> None:
        self.of_cluster = np.where(self.of_cluster == gone, kept, self.of_cluster)
        for values in self._sums, self._rows, self._voices, self._heard, self._local:
            values[kept] += values[gone]

    def cues(self) -> Floats:
        """Groups x groups x cues."""
        left = self.left
        rows = self._rows[left]
        voices, disguised = self._voices[left] / self._heard[left, None], self._sample.disguised
        products = voices @ voices.T - disguised
        lengths = np.sqrt(np.maximum(np.diag(products), 0.1 * (1 - disguised)))
        cosine = np.clip(products / np.outer(lengths, lengths), -1, 1)

        means = self._sums[left] / rows[:, None]
        distance = np.log(_squared_distances(means) + 1) - 3
        sizes = rows * min(_MOST_ROWS / rows.sum(), 1)
        noise = np.sqrt(np.add.outer(*[10 / (sizes + 10)] * 2))
        length = min(np.log(rows.sum()), 8) - 7
        cues = 1, cosine, noise, distance, _agreement(self._local[left]), length
        return np.stack(np.broadcast_arrays(*cues), axis=-1)


def _agreement(local: Floats) -> Floats:
    """From -1 to 1: whether the segmentation took two groups for one voice where it heard both."""
    totals = local.sum(axis=2)
    shares = (local / (totals[..., None] + 3)).reshape(len(local), -1)
    present = totals / (totals + 3)
    together = present @ present.T
    agreement: Floats = (2 * shares @ shares.T - together) / (together + 1)
    return agreement
