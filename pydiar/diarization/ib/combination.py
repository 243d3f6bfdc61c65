"""Which streams the paper preset combines, with what weights, and how it realigns."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, TypeAlias

from pydiar._utils.arrays import Floats
from pydiar.diarization.ib.relevance import Stream
from pydiar.errors import InputError
from pydiar.io.features import FeatureSource, read_features
from pydiar.io.files import PathLike, read_text
from pydiar.io.output import write_text

TWO_STREAMS = {"mfcc": 0.7, "tdoa": 0.3}
FOUR_STREAMS = {"mfcc": 0.5, "tdoa": 0.2, "modulation": 0.05, "fdlp": 0.25}
REALIGNERS = ("kl", "gmm", "none")
_OWN_WEIGHT = 0.3

StreamChoice: TypeAlias = Mapping[str, float] | Iterable[str]


@dataclass(frozen=True, eq=False)
class Combination:
    weights: Mapping[str, float]
    """Only their ratios matter."""
    own: Mapping[str, FeatureSource] = field(default_factory=dict)
    realign: str = "kl"

    def __post_init__(self) -> None:
        for name, weight in self.weights.items():
            if name not in FOUR_STREAMS and name not in self.own:
                known = ", ".join({**FOUR_STREAMS, **self.own})
                raise InputError(
                    f"there is no stream {name!r}; choose from {known}, or add features"
                )
            if isinstance(weight, bool) or not (isinstance(weight, Real) and 0 <= weight < 1e30):
                raise InputError(f"the weight of {name} must be a number from 0, not {weight!r}")
        if unused := [name for name in self.own if name not in self.weights]:
            raise InputError(f"the features {unused[0]!r} are not among the streams")
        if not self.names:
            raise InputError("at least one stream needs a weight above 0")
        if self.realign not in REALIGNERS:
            raise InputError(
                f"realign must be one of {', '.join(REALIGNERS)}, not {self.realign!r}"
            )

    @property
    def names(self) -> list[str]:
        """Of the streams that have any weight."""
        return [name for name, weight in self.weights.items() if weight > 0]

    def streams(self, computed: Mapping[str, Floats], recording: str) -> dict[str, Stream]:
        """`computed` holds MFCC and what else the audio has. The user's own features go first."""
        features, frames = dict(computed), len(computed["mfcc"])
        for name in self.own.keys() & self.names:
            features[name] = read_features(self.own[name], recording, frames)
        if features.keys().isdisjoint(self.names):
            raise InputError(f"{recording}: has none of the streams {', '.join(self.names)}")
        return {
            name: Stream(features[name], self.weights[name], soft=name == "tdoa")
            for name in self.names
            if name in features
        }


def combine(
    streams: StreamChoice | None = None,
    features: Mapping[str, FeatureSource] | None = None,
    realign: str | None = None,
    config: PathLike | None = None,
) -> Combination:
    """From the user's settings, which override the file. Bare names get the paper's weights."""
    saved, own = {} if config is None else _read_config(config), features or {}
    if not isinstance(own, Mapping):
        raise InputError('features must be given by name, as in {"pitch": array}')
    if streams is None:
        streams = saved.get("streams", [*TWO_STREAMS, *own])
    if not isinstance(streams, Mapping):
        names = [streams] if isinstance(streams, str) else list(streams)
        paper = FOUR_STREAMS if {"modulation", "fdlp"} & set(names) else TWO_STREAMS
        streams = {name: paper.get(name, _OWN_WEIGHT) for name in names}
    return Combination(streams, own, saved.get("realign", "kl") if realign is None else realign)


def write_config(path: PathLike, weights: Mapping[str, float]) -> None:
    lines = ["[streams]\n"]
    for name, weight in weights.items():
        key = name if name in FOUR_STREAMS else json.dumps(name, ensure_ascii=False)
        lines.append(f"{key} = {weight:g}\n")
    write_text(path, lines, "weights")


def _read_config(path: PathLike) -> dict[str, Any]:
    try:
        saved = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: is not TOML ({error})") from None
    if not isinstance(saved.get("streams"), dict):
        raise InputError(f"{path}: has no [streams] table of weights")
    if unknown := sorted(saved.keys() - {"streams", "realign"}):
        raise InputError(f"{path}: has the unknown setting {unknown[0]!r}")
    return saved
