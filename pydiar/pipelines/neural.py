"""The default's stages, with a downloaded segmentation model and embedder to help."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Stack
from pydiar._utils.chunking import chunks
from pydiar._utils.threads import map_ahead
from pydiar.core.config import Config, VadConfig
from pydiar.diarization.diarizer import ClusteringDiarizer
from pydiar.diarization.neural_merging import NeuralMerger
from pydiar.embedding.chunks import ChunkEmbedder
from pydiar.embedding.onnx import OnnxModel
from pydiar.errors import InputError
from pydiar.features.base import Extractor, Features
from pydiar.features.packed import Packed, pack
from pydiar.io.files import PathLike
from pydiar.models.hub import EMBEDDER, SEGMENTATION, HubFile, digest, fetch, source_of
from pydiar.models.model import Model
from pydiar.models.onnx import Session, provider_named
from pydiar.pipelines import fast
from pydiar.pipelines.options import Settings
from pydiar.pipelines.pipeline import Pipeline
from pydiar.vad.segmentation import SEGMENT, segment, solo_speakers, with_segmentation

_loading = Lock()


class Choice(NamedTuple):
    """Names the networks, so that a worker on another machine can fetch its own copies."""

    embedder: Path | HubFile
    provider: str


def choose(embedder: PathLike | None, provider: str | None) -> Choice:
    return Choice(EMBEDDER if embedder is None else source_of(embedder), provider_named(provider))


def build(settings: Settings, model: Model, config: Config) -> Pipeline:
    if settings.linking.distance:
        raise InputError("the paper's distances need JFA, which the neural preset replaces")
    with _loading:  # or each of a run's threads would load its own
        path = fetch(settings.own.embedder)
        network, segmentation = _load(path, digest(path), settings.own.provider)
    base, embedder = fast.build(settings, model, config), ChunkEmbedder(network, config)
    extractor = NeuralExtractor(base.frontend.extractor, config.vad, segmentation, network)
    mono = ClusteringDiarizer(model, config, NeuralMerger(config.clustering, embedder))
    return replace(
        base,
        frontend=replace(base.frontend, extractor=extractor),
        diarizer=replace(fast.diarizer(model, config), mono=mono),
        embedder=embedder,
    )


@lru_cache(maxsize=2)
def _load(path: Path, _sha256: str, provider: str) -> tuple[OnnxModel, Session]:
    return OnnxModel(path, provider), Session(fetch(SEGMENTATION), provider)


@dataclass(frozen=True)
class NeuralExtractor:
    """Adds the embedder's own fbank and the segmentation's local speakers, and better logits."""

    builtin: Extractor
    config: VadConfig
    segmentation: Session
    embedder: OnnxModel

    def __call__(self, blocks: Iterable[Floats], with_vad: bool, threads: int) -> Features:
        def analysed(samples: Floats) -> tuple[Floats, Packed, Floats]:
            found = segment(self.segmentation, samples if with_vad else samples[:0])
            return samples, pack(self.embedder.filterbank(samples)), found

        def passed_on() -> Iterator[Floats]:
            own = (chunk.own for chunk in chunks(blocks, 4 * SEGMENT, 0, 1))
            for samples, packed, found in map_ahead(analysed, own, threads):
                fbank.add(packed)
                classes.add(found)
                yield samples

        fbank, classes = map(Stack, analysed(np.empty(0, np.float32))[1:])
        features = self.builtin(passed_on(), with_vad, 1)
        found = classes.rows()[: len(features.vad_logits)]
        return replace(
            features,
            vad_logits=with_segmentation(features.vad_logits, found, self.config),
            extras={"fbank": fbank.rows(), "local_speakers": solo_speakers(found)},
        )
