"""`voices`: real people, each recorded on several occasions, for measuring linking.

It has 40 people, 176 recordings, 87 minutes and 337 same-person pairs. A recording is one person on
one occasion, its clips joined, at most 60 s. Its reference is one turn over the whole file, pauses
included, so it scores linking and not speech detection. The numbers of the recordings say nothing
of the person. The licences are narrow or unstated: train no model on this audio, and share none.

telephone (f4xx and m4xx): 32 people on 4 to 6 occasions each, 148 recordings, 65 minutes
    Petku/IKR and hornikmatej/sur_project (licence: none stated): data of a Brno University of
    Technology course, whose file names give the person and the occasion. Two utterances per
    occasion, with long pauses: about 14 s of speech. Every clip opens with noise, so its first 2 s
    are dropped. The file names look like those of the mobile-phone corpus MOBIO, which Idiap
    licenses for research only.
rooms (first names): 6 people on 2 occasions each, 12 recordings, 11 minutes
    Sherif-Sakran/speaker_identification (licence: none stated): each person in two environments,
    on different days and devices. In the first, all six were recorded on one day, apparently with
    one device.
videos (id102xx): 2 people in 7 and 9 videos, 16 recordings, 11 minutes
    yeseg11/VoxCeleb (MIT, for the repository; none stated for the audio): YouTube interviews from
    the test part of VoxCeleb1. Speaker models trained on VoxCeleb normally leave these people out.
"""

import hashlib
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE as RATE
from pydiar.core.timeline import Turn

from .clones import Clone, decode
from .sets import Recording, Recordings

SHORTEST_S, LONGEST_S = 8, 60
PEOPLE = {"telephone": r"[fm]4\d\d", "rooms": "[A-Za-z]+", "videos": r"id\d+"}
TELEPHONE = rf"/(?P<who>{PEOPLE['telephone']})_(?P<when>\d\d)_\w\d\d_i0_0\.wav"
ROOMS = rf"Environment (?P<when>\d)/(Training/)?(?!Testing)(?P<who>{PEOPLE['rooms']})(/|\.m4a)"
# The video that is left out seems to repeat part of 8jEAjG6SegY.
VIDEOS = rf"(?P<who>{PEOPLE['videos']})/(?!zjwijMp0Qyw)(?P<when>.+)/"


class Source(NamedTuple):
    commit: str
    prefix: str
    pattern: str
    dropped_s: int = 0
    """From the start of each clip."""


SOURCES = {
    "Petku/IKR": Source("9130ebaff65fda882621c0f6f9748027d006a479", "train/", TELEPHONE, 2),
    "hornikmatej/sur_project": Source(
        "0580bd0ac8a5796014f6610c792bf2fde6ba7957", "data/non_target_", TELEPHONE, 2
    ),
    "Sherif-Sakran/speaker_identification": Source(
        "fe683b54a28a1d0d89d1bce465676a11e0f462d9", "Datasets_orig", ROOMS
    ),
    "yeseg11/VoxCeleb": Source("8dfcd8e3832aa92ff9263300698a0bf0a27877bf", "wav_", VIDEOS),
}


def source_of(person: str) -> str:
    return next((kind for kind, names in PEOPLE.items() if re.fullmatch(names, person)), "other")


def voices(clones: Path) -> Recordings:
    found = occasions(clones)
    order = sorted(found, key=lambda key: hashlib.sha256("/".join(key).encode()).digest())
    for number, key in enumerate(order):
        yield Recording(f"voices{number:03}", found[key], [Turn(0, len(found[key]) / RATE, key[0])])


def occasions(clones: Path) -> dict[tuple[str, str], Floats]:
    """Joined audio by person and occasion. The first source that has an occasion supplies it."""
    found: dict[tuple[str, str], Floats] = {}
    for repository, (commit, prefix, pattern, dropped_s) in SOURCES.items():
        clips = defaultdict(list)
        for path, data in Clone(clones, repository, commit).files(prefix, (".wav", ".m4a")).items():
            match = re.search(pattern, path)
            if match and (key := (match["who"], match["when"])) not in found:
                clips[key].append(decode(data)[dropped_s * RATE :])
        found |= {key: np.concatenate(parts)[: LONGEST_S * RATE] for key, parts in clips.items()}
    return {key: audio for key, audio in found.items() if len(audio) >= SHORTEST_S * RATE}
