"""The choices that decide how one recording is diarized."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TypedDict, Unpack

from pydiar.diarization.ib.combination import Combination, StreamChoice, combine
from pydiar.errors import InputError
from pydiar.io.features import FeatureSource
from pydiar.io.files import PathLike
from pydiar.models.model import load_model
from pydiar.pipelines.neural import Choice, choose

PRESETS = ("fast", "neural", "paper")
MOST_SPEAKERS = 500


class Options(TypedDict, total=False):
    """The keywords that `diarize`, `diarize_all` and `link` share; see docs/usage.md."""

    speakers: int | tuple[int, int] | None
    preset: str | None
    model: PathLike | None
    embedder: PathLike | None
    provider: str | None
    streams: StreamChoice | None
    features: Mapping[str, FeatureSource] | None
    realign: str | None
    config: PathLike | None


@dataclass(frozen=True, eq=False)
class Settings:
    """Checked options, small enough to send to a worker with every task."""

    preset: str
    speakers: tuple[int, int] | None
    model: Path | None
    combination: Combination
    networks: Choice | None = None
    """Of the neural preset."""


def settle(**options: Unpack[Options]) -> Settings:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"there is no option {unknown[0]!r}")
    of_paper = [options.get(name) for name in ("streams", "features", "realign", "config")]
    needs_paper = any(value is not None for value in of_paper)
    embedder, provider = options.get("embedder"), options.get("provider")
    needs_neural = embedder is not None or provider is not None
    implied = "paper" if needs_paper else "neural" if needs_neural else "fast"
    preset = options.get("preset") or implied
    if preset not in PRESETS:
        raise InputError(f"the preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    if needs_paper and preset != "paper":
        raise InputError("streams, features, realign and config belong to the paper preset")
    if needs_neural and preset != "neural":
        raise InputError("embedder and provider belong to the neural preset")
    model = options.get("model")
    load_model(model)  # a bad one is refused once, before any audio is read
    return Settings(
        preset,
        _speaker_range(options.get("speakers")),
        None if model is None else Path(model).absolute(),
        combine(
            options.get("streams"),
            options.get("features"),
            options.get("realign"),
            options.get("config"),
        ),
        choose(embedder, provider) if preset == "neural" else None,
    )


def _speaker_range(speakers: object) -> tuple[int, int] | None:
    match speakers:
        case None:
            return None
        case Integral():
            return _speaker_range((speakers, speakers))
        case [Integral() as least, Integral() as most]:
            if 1 <= int(least) <= int(most) <= MOST_SPEAKERS:
                return int(least), int(most)
    raise InputError(
        f"speakers must be a count or (least, most), from 1 to {MOST_SPEAKERS}, not {speakers!r}"
    )
