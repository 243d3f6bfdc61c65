"""The options that shaped one recording's turns, which the store keeps with it."""

import json
import zlib
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Any, TypeAlias

from pydiar.core.timeline import Turn
from pydiar.diarization.ib.combination import Combination
from pydiar.pipelines.options import Options, Settings
from pydiar.pipelines.pipeline import Task
from pydiar.results.types import Diarization
from pydiar.store.queries import value
from pydiar.store.validation import from_json, require

Recipe: TypeAlias = dict[str, Any]

_SET_BY = {
    "preset": ("preset", "embedder", "streams", "features", "realign", "config"),
    "speakers": ("speakers",),
    "audio_track": ("audio_track",),
    "streams": ("streams", "features", "config"),
    "realign": ("realign", "config"),
}
_ALWAYS_KNOWN = "speakers", "audio_track", "speech", "turns"
"""A stored recipe that lacks one of these was made without that option."""


def of_task(settings: Settings, task: Task) -> Recipe:
    recipe: Recipe = {"audio_track": settings.audio_track}
    if task.turns is not None:
        return recipe | of_turns(task.turns)
    recipe |= {"preset": settings.preset, "speakers": settings.speakers and [*settings.speakers]}
    if isinstance(own := settings.own, Combination):
        streams = {name: float(weight) for name, weight in own.weights.items()}
        recipe |= {"streams": streams, "realign": own.realign}
    return recipe if task.speech is None else recipe | {"speech": _checksum(task.speech)}


def of_diarization(one: Diarization) -> Recipe:
    return of_turns(one.turns) | {"audio_track": one.sound and one.sound.track}


def of_turns(turns: Sequence[Turn]) -> Recipe:
    return {"turns": _checksum(turns)}


def stored(db: Connection, recording: int) -> Recipe:
    return parsed(value(db, "SELECT recipe FROM recordings WHERE id = ?", recording))


def as_text(recipe: Recipe) -> str:
    return json.dumps({name: option for name, option in recipe.items() if option is not None})


def parsed(text: str | None) -> Recipe:
    recipe = from_json(text or "{}", "recipe")
    require(isinstance(recipe, dict), "recipe")
    speakers, track = recipe.get("speakers") or [], recipe.get("audio_track") or 1
    require(isinstance(speakers, list) and {*map(type, [*speakers, track])} == {int}, "recipe")
    return dict(recipe)


def differences(old: Recipe, settings: Settings, task: Task, given: Options) -> list[str]:
    """The options that the user gave, and that the stored recording was not made with."""
    new = of_task(settings, task)
    asked = [
        name
        for name in new
        if name not in _SET_BY or any(given.get(option) is not None for option in _SET_BY[name])
    ]
    if "format1" in old:
        now = format1_checksum(settings.preset, settings.speakers, task.speech, task.turns)
        return [] if now == old["format1"] else asked
    unknown = {name: None if name in _ALWAYS_KNOWN else new[name] for name in asked}
    return [name for name in asked if old.get(name, unknown[name]) != new[name]]


def format1_checksum(
    preset: str,
    speakers: tuple[int, int] | None,
    speech: Sequence[Turn] | None = None,
    turns: Sequence[Turn] | None = None,
) -> str:
    """All that format 1 kept of them."""
    chosen = preset, speakers, speech, turns
    return "" if chosen == ("fast", None, None, None) else f"{zlib.crc32(ascii(chosen).encode()):x}"


def _checksum(turns: Iterable[Turn]) -> str:
    """Whatever the speakers are called."""
    numbers: dict[str, int] = {}
    plain = [
        (round(float(start), 3), round(float(end), 3), numbers.setdefault(speaker, len(numbers)))
        for start, end, speaker in sorted(turns)
    ]
    return f"{zlib.crc32(json.dumps(plain).encode()):x}"
