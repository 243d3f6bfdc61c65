"""The user's choices, checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any, TypedDict

from pydiar.diarization.ib.combination import StreamChoice
from pydiar.embedding.function import EmbeddingFunction, FunctionModel
from pydiar.errors import InputError
from pydiar.io.features import FeatureSource
from pydiar.io.files import PathLike
from pydiar.linking.base import LinkOptions

MOST_SPEAKERS = 500


class Options(TypedDict, total=False):
    """The keywords that `diarize`, `diarize_all` and `link` share. None is the default."""

    speakers: int | tuple[int, int] | None
    """How many speak in each recording: a count, or (least, most)."""
    preset: str | None
    """One of "fast" (the default), "neural" and "paper"."""
    model: PathLike | None
    """A file from `fit` or `train`, in place of the shipped model."""
    embedder: PathLike | EmbeddingFunction | None
    """An ONNX file, folder or Hub name, which implies the neural preset; or a function."""
    provider: str | None
    """The neural preset's onnxruntime provider, such as "cuda"."""
    streams: StreamChoice | None
    """The paper preset's feature streams: names, or weights by name."""
    features: Mapping[str, FeatureSource] | None
    """Streams of your own for the paper preset, by name."""
    realign: str | None
    """The paper preset's realignment: "kl" (the default), "gmm" or "none"."""
    config: PathLike | None
    """A file of stream weights from `tune`."""
    audio_track: int | None
    """The one audio track to read, counted from 1."""


@dataclass(frozen=True, eq=False)
class Settings:
    """Small enough to send to a worker with every task. The worker builds its own pipeline."""

    preset: str
    speakers: tuple[int, int] | None
    model: Path | None
    own: Any = None
    """What the preset made of the options that belong to it alone."""
    linking: LinkOptions = field(default_factory=LinkOptions)
    audio_track: int | None = None
    """The one to read, counted from 1. By default, all that belong together."""
    function: FunctionModel | None = None
    """The user's own embedder, in place of the preset's."""

    @property
    def counted(self) -> bool:
        """Whether merging a recording's speakers could leave fewer than the user asked for."""
        return self.speakers is not None and self.speakers[0] > 1


def speaker_range(speakers: object) -> tuple[int, int] | None:
    match speakers:
        case None:
            return None
        case Integral():
            return speaker_range((speakers, speakers))
        case [Integral() as least, Integral() as most]:
            if 1 <= int(least) <= int(most) <= MOST_SPEAKERS:
                return int(least), int(most)
    raise InputError(
        f"speakers must be a count or (least, most), from 1 to {MOST_SPEAKERS}, not {speakers!r}"
    )
