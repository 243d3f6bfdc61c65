"""The default preset, which needs no download."""

from functools import partial

from pydiar.core.config import Config
from pydiar.diarization.diarizer import ClusteringDiarizer
from pydiar.diarization.merging import BuiltinMerger
from pydiar.embedding.builtin import BuiltinEmbedder
from pydiar.features.frontend import BuiltinExtractor, Frontend
from pydiar.linking.base import Linker
from pydiar.linking.calibrated import CalibratedLinker
from pydiar.linking.ward import WardLinker
from pydiar.models.model import Model
from pydiar.multichannel.diarizer import MultichannelDiarizer
from pydiar.multichannel.gcc_phat import Locator
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.pipelines.options import Settings
from pydiar.pipelines.pipeline import Pipeline
from pydiar.vad.binarize import Binarizer


def build(settings: Settings, model: Model, config: Config) -> Pipeline:
    linker: Linker = CalibratedLinker(settings.linking)
    if settings.linking.distance:
        linker = WardLinker(model, config.linking, settings.linking, settings.counted, linker)
    return Pipeline(
        settings,
        Frontend(
            partial(Locator, ChannelMixer.of(model, config)),
            BuiltinExtractor(config.features, model.vad),
        ),
        Binarizer(config.vad),
        diarizer(model, config),
        BuiltinEmbedder(model, config),
        linker,
    )


def diarizer(model: Model, config: Config) -> MultichannelDiarizer:
    mono = ClusteringDiarizer(model, config, BuiltinMerger(config.clustering))
    extractor = BuiltinExtractor(config.features, model.vad)
    return MultichannelDiarizer(model.jfa, config, mono, extractor, Binarizer(config.vad), mono)
