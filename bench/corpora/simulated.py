"""The simulated sets by name, and what each is built from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pydiar.core.timeline import Turn

from . import backgrounds, meetings, speaking
from .sets import Recordings, write_set
from .voices import Voice

ABOUT = "\n".join(str(module.__doc__) for module in (meetings, backgrounds, speaking))


@dataclass(frozen=True)
class Material:
    """What the user has given. A set is made from it and from the sets in `out`."""

    out: Path
    voices: list[Voice]
    ami: list[list[Turn]]
    voxconverse: list[list[Turn]]
    music: list[Path]
    noise: list[Path]


class Simulation(NamedTuple):
    needs: tuple[str, ...]
    """Fields of `Material`."""
    make: Callable[[Material, Generator], Recordings]
    base: str | None = None
    """The set that it is derived from."""


def _meetings(name: str, given: Material, rng: Generator) -> Recordings:
    plan = meetings.PLANS[name]
    return meetings.meetings(name, plan, given.voices, getattr(given, plan.turns), rng)


def _with_music(pieces: int, given: Material, rng: Generator) -> Recordings:
    return backgrounds.with_music(given.out / "shows", given.music, pieces, rng)


def _lively(by_telephone: bool, given: Material, rng: Generator) -> Recordings:
    return speaking.lively(given.out / "meet56ch", given.voices, by_telephone, rng)


SETS = {
    **{
        name: Simulation(("voices", plan.turns), partial(_meetings, name))
        for name, plan in meetings.PLANS.items()
    },
    "clean": Simulation((), lambda given, _: backgrounds.clean(given.out / "shows"), "shows"),
    "phone": Simulation((), lambda given, _: backgrounds.phone(given.out / "shows"), "shows"),
    "notes": Simulation(
        (), lambda given, rng: backgrounds.notes(given.out / "shows", rng), "shows"
    ),
    "music": Simulation(("music",), partial(_with_music, 8), "shows"),
    "bed": Simulation(("music",), partial(_with_music, 1), "shows"),
    "noise": Simulation(
        ("noise", "music"), lambda given, _: backgrounds.noise(given.noise, given.music)
    ),
    "calls": Simulation(("voices",), lambda given, rng: speaking.calls(given.voices, rng)),
    "lively": Simulation(("voices",), partial(_lively, False), "meet56ch"),
    "chats": Simulation(("voices",), partial(_lively, True), "meet56ch"),
    "talks": Simulation(("voices",), lambda given, rng: speaking.talks(given.voices, rng)),
    "single": Simulation(("voices",), lambda given, _: speaking.single(given.voices)),
    "visits": Simulation(("voices",), lambda given, rng: speaking.visits(given.voices, False, rng)),
    "callers": Simulation(("voices",), lambda given, rng: speaking.visits(given.voices, True, rng)),
    "chapters": Simulation(("voices",), lambda given, rng: speaking.chapters(given.voices, rng)),
    "alike": Simulation(("voices",), lambda given, rng: speaking.alike(given.voices, rng)),
}


def build(name: str, given: Material, seed: int) -> None:
    """A set does not depend on which others are built with it."""
    recordings = SETS[name].make(given, np.random.default_rng([seed, *name.encode()]))
    if name not in meetings.PLANS:  # Those draw their own level.
        recordings = (
            one._replace(audio=0.7 * one.audio / abs(one.audio).max(initial=1e-9))
            for one in recordings
        )
    write_set(given.out / name, recordings, with_uem=name in meetings.PLANS)
