"""Real voices with real turn-taking in simulated rooms. No speech is used twice within a set.

meet8     12 meetings of 4 min among 8 people, who return often, as in the paper's AMI8
meet56    48 of 5 min among 56, in one room with four kinds of microphone, as in AMI56
meet56ch  the same in three rooms with twelve kinds, as in AMI56CH
long      6 of 20 min, with much overlap
array     9 of 10 min, on a ring of eight microphones
shows     40 broadcasts of 4 min, with one speaker or many
"""

from dataclasses import dataclass

from numpy.random import Generator

from pydiar.core.timeline import SAMPLE_RATE, Turn

from . import rooms
from .acting import Actor, cast, perform
from .sets import Recording, Recordings
from .turn_taking import pick_excerpt
from .voices import Voice


@dataclass(frozen=True)
class Plan:
    speakers: int
    recordings: int
    minutes: float
    rooms: int = 1
    channels: int = 4
    """Kinds of microphone."""
    microphones: int = 1
    turns: str = "ami"
    rt60_s: tuple[float, float] = (0.3, 0.6)
    snr_db: tuple[float, float] = (15, 28)


PLANS = {
    "meet8": Plan(8, 12, 4),
    "meet56": Plan(56, 48, 5),
    "meet56ch": Plan(56, 48, 5, rooms=3, channels=12),
    "long": Plan(24, 6, 20, rooms=3, channels=6),
    "array": Plan(36, 9, 10, rooms=3, channels=3, microphones=8),
    "shows": Plan(
        56, 40, 4, rooms=20, channels=20, turns="voxconverse", rt60_s=(0.17, 0.3), snr_db=(25, 40)
    ),
}


def meetings(
    name: str, plan: Plan, voices: list[Voice], patterns: list[list[Turn]], rng: Generator
) -> Recordings:
    """Among the voices that have most speech."""
    actors = [*map(Actor, sorted(voices, key=Voice.samples, reverse=True)[: plan.speakers])]
    shapes = [
        (rng.uniform([4, 3.6, 2.5], [8, 6, 3.2]), rng.uniform(*plan.rt60_s))
        for _ in range(plan.rooms)
    ]
    microphones = [rooms.microphone_response(rng) for _ in range(plan.channels)]
    seconds = 60 * plan.minutes
    for index in range(plan.recordings):
        channel, excerpt = index % plan.channels, pick_excerpt(patterns, seconds, rng)
        roles = cast(excerpt, actors, rng)
        tracks, spoken = perform(excerpt, roles, int(seconds * SAMPLE_RATE), rng)
        size, rt60_s = shapes[channel % plan.rooms]
        responses = rooms.round_a_table(size, rt60_s, plan.microphones, len(tracks), rng)
        snr_db = rng.uniform(*plan.snr_db)
        audio = rooms.record(tracks, responses, microphones[channel], snr_db, rng)
        yield Recording(f"{name}_{index:03}", audio, spoken)
