"""The published methods: the Information Bottleneck, then Ward's method on JFA."""

from functools import partial

from pydiar.core.config import Config
from pydiar.diarization.ib.combination import Combination
from pydiar.diarization.ib.combination import combine as combine
from pydiar.diarization.ib.diarizer import BottleneckDiarizer
from pydiar.embedding.builtin import BuiltinEmbedder
from pydiar.features.frontend import BuiltinExtractor, Frontend
from pydiar.linking.ward import WardLinker
from pydiar.models.model import Model
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.pipelines.options import Settings
from pydiar.pipelines.pipeline import Pipeline
from pydiar.pipelines.streams import StreamMixer
from pydiar.vad.binarize import Binarizer


def build(settings: Settings, model: Model, config: Config) -> Pipeline:
    combination: Combination = settings.own
    mixer = partial(StreamMixer, ChannelMixer.of(model, config), names=combination.names)
    return Pipeline(
        settings,
        Frontend(mixer, BuiltinExtractor(config.features, model.vad)),
        Binarizer(config.vad),
        BottleneckDiarizer(combination, config),
        BuiltinEmbedder(model, config),
        WardLinker(model, config.linking, settings.linking, settings.counted),
    )
