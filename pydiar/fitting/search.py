"""Coordinate search over a config's single numbers, which no formula fits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeAlias

from pydiar._utils.progress import Report
from pydiar.core.config import Config

Place: TypeAlias = tuple[str, ...]

_FACTOR, _LOGIT_STEP = 1.25, 0.4
_MOST_STEPS = 4
_LEAST_GAIN = 0.01
"""Of the error. A smaller gain is more likely luck with these recordings."""


def places(section: Any, names: Sequence[str], within: Place = ()) -> Iterator[Place]:
    """Those whose dotted path is, or lies under, one of the `names`."""
    for field in fields(section):
        place, value = (*within, field.name), getattr(section, field.name)
        if is_dataclass(value):
            yield from places(value, names, place)
        elif not isinstance(value, tuple) and any(
            f"{'.'.join(place)}.".startswith(f"{name}.") for name in names
        ):
            yield place


def search(
    config: Config, names: Sequence[str], error: Callable[[Config], float], report: Report
) -> Config:
    """Moves each number up or down for as long as the error falls."""
    wanted = list(places(config, names))
    least = error(config) if wanted else 0
    for done, place in enumerate(wanted):
        report("Thresholds", done, len(wanted))
        for direction in 1, -1:
            start = config
            for _ in range(_MOST_STEPS):
                trial = _stepped(config, place, direction)
                if trial == config or not (found := error(trial)) < (1 - _LEAST_GAIN) * least:
                    break
                config, least = trial, found
            if config is not start:
                break
    return config


def _stepped(section: Any, place: Place, direction: int) -> Any:
    name, *rest = place
    value = getattr(section, name)
    if rest:
        value = _stepped(value, tuple(rest), direction)
    elif name.endswith("logit"):
        value = round(value + direction * _LOGIT_STEP, 3)
    elif isinstance(value, int):
        value = value and max(value + direction * max(round(value * (_FACTOR - 1)), 1), 1)
    elif 0 < value < 1:  # in odds, so that a share or a probability stays one
        odds = value / (1 - value) * _FACTOR ** (1.5 * direction)
        value = float(f"{odds / (1 + odds):.3g}")
    else:
        value = float(f"{value * _FACTOR**direction:.3g}")
    return replace(section, **{name: value})
