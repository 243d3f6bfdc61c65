"""The neural preset on one recording: the default's steps, with two networks to help."""

from collections.abc import Iterable, Iterator

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Stack
from pydiar._utils.chunking import pieces
from pydiar._utils.threads import map_ahead
from pydiar.core.calibration import unit
from pydiar.core.speakers import Voiceprints, embedding_calibration
from pydiar.core.timeline import FRAME_RATE
from pydiar.diarization.initial import Draft
from pydiar.diarization.neural_merging import merge_voices
from pydiar.embedding.chunks import Sample
from pydiar.embedding.onnx import CHUNK
from pydiar.features.frontend import Heard, hear
from pydiar.features.packed import Packed, pack
from pydiar.models.convnet import Network
from pydiar.pipelines.neural import Networks
from pydiar.vad.segmentation import WINDOW, segment, solo_voices, with_segmentation

_PIECE = 4 * WINDOW
_CHUNKS_PER_VOICEPRINT = 9


class NeuralListener:
    """`hear` comes first. It and `merge` stand in for the default preset's functions."""

    sample: Sample
    local: Floats

    def __init__(self, networks: Networks) -> None:
        self._networks = networks

    def hear(self, blocks: Iterable[Floats], activity: Network | None, threads: int = 1) -> Heard:
        segmentation, embedder, _ = self._networks

        def analysed(samples: Floats) -> tuple[Floats, Packed, Floats]:
            found = segment(segmentation, samples[: 0 if activity is None else None])
            return samples, pack(embedder.filterbank(samples)), found

        def tapped() -> Iterator[Floats]:
            own = (piece.own for piece in pieces(blocks, _PIECE, 0, 1))
            for samples, packed, found in map_ahead(analysed, own, threads):
                bands.add(packed)
                classes.add(found)
                yield samples

        bands, classes = map(Stack, analysed(np.empty(0, np.float32))[1:])
        heard = hear(tapped(), activity)
        self.sample = Sample(embedder, bands.rows(), threads)
        found = classes.rows()[: len(heard.odds)]
        self.local = solo_voices(found)
        return heard._replace(odds=with_segmentation(heard.odds, found))

    def merge(self, draft: Draft, speakers: tuple[int, int]) -> Ints:
        return merge_voices(draft, self.local, self.sample, speakers)

    def voiceprints(
        self, heard: Heard, speakers: tuple[str, ...], labels: Ints, threads: int
    ) -> Voiceprints:
        """From a label per frame. What the embedder heard for merging is not heard again."""
        sample, owners = self.sample, range(len(speakers))
        had = [sample.within(labels == owner).sum() for owner in owners]
        sample.hear(
            [(np.flatnonzero(labels == k), _CHUNKS_PER_VOICEPRINT - had[k]) for k in owners]
        )
        weights = np.zeros((len(speakers), len(sample.chunks)), np.float32)
        for owner in owners:
            weights[owner] = sample.within(labels == owner) * sample.lengths
        return Voiceprints(
            speakers,
            unit(weights @ sample.vectors),
            weights.sum(axis=1) * CHUNK / FRAME_RATE,
            self._networks.space,
            calibration=embedding_calibration(sample.strangers),
        )
