"""The presets by name, and from the user's options to a pipeline."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from pydiar.core.config import Config
from pydiar.embedding.function import FunctionEmbedder, FunctionModel
from pydiar.errors import InputError
from pydiar.io.audio_tracks import checked_track
from pydiar.linking.base import LinkOptions
from pydiar.models.model import Model, load_model
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.pipelines import fast, neural, paper
from pydiar.pipelines.options import Options, Settings, speaker_range
from pydiar.pipelines.pipeline import Pipeline, Task
from pydiar.results.types import Diarization


class Preset(NamedTuple):
    build: Callable[[Settings, Model, Config], Pipeline]
    options: tuple[str, ...] = ()
    """Those that belong to it alone. Giving one implies the preset."""
    check: Callable[..., Any] = lambda: None
    """From those options to `Settings.own`."""
    thresholds: tuple[str, ...] = ("vad", "clustering", "resegmentation", "overlap")
    """The parts of its config that `fit` searches by default."""


PRESETS = {
    "fast": Preset(fast.build),
    "neural": Preset(neural.build, ("embedder", "provider"), neural.choose),
    "paper": Preset(
        paper.build,
        ("streams", "features", "realign", "config"),
        paper.combine,
        ("bottleneck", "linking.cosine_height"),
    ),
}
DEFAULT_PRESET = "fast"


def settle(linking: LinkOptions | None = None, /, **options: Unpack[Options]) -> Settings:
    """Refuses any bad option, model or network once, before any audio is read."""
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"there is no option {unknown[0]!r}")
    function = None
    if callable(embedder := options.get("embedder")):
        function, options["embedder"] = embedder, None
    given = {name for name, value in options.items() if value is not None}
    implied = [name for name, preset in PRESETS.items() if given & set(preset.options)]
    name = options.get("preset") or [DEFAULT_PRESET, *implied][-1]
    if name not in PRESETS:
        raise InputError(f"the preset must be one of {', '.join(PRESETS)}, not {name!r}")
    for other in implied:
        if other != name:
            *some, last = PRESETS[other].options
            raise InputError(f"{', '.join(some)} and {last} belong to the {other} preset")
    if function is not None and (name != DEFAULT_PRESET or (linking and linking.distance)):
        raise InputError(
            f"a function as the embedder goes with the {DEFAULT_PRESET} preset, and with none of"
            " the paper's distances"
        )
    model, preset = options.get("model"), PRESETS[name]
    load_model(model)
    settings = Settings(
        name,
        speaker_range(options.get("speakers")),
        None if model is None else Path(model).absolute(),
        preset.check(*map(options.get, preset.options)),
        linking or LinkOptions(),
        checked_track(options.get("audio_track")),
        None if function is None else FunctionModel(function),
    )
    build(settings)
    return settings


def build(settings: Settings) -> Pipeline:
    """Quick, since models stay loaded."""
    model = load_model(settings.model)
    config = model.configs[settings.preset]
    pipeline = PRESETS[settings.preset].build(settings, model, config)
    if settings.function is None:
        return pipeline
    mono = ChannelMixer.of(model, config).mono_blocks
    return replace(pipeline, embedder=FunctionEmbedder(settings.function, mono))


def summarize(settings: Settings, recording: str, task: Task) -> Diarization:
    """A worker's job."""
    return build(settings).summarize(recording, task)
