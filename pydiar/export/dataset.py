"""The names and manifests by which other tools read a folder of clips."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pydiar.io.formats import inert
from pydiar.io.output import write_text
from pydiar.io.rttm import distinct

_LONGEST_NAME_BYTES = 120
_OF_A_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\w", re.IGNORECASE)
# Hugging Face's loader would take a path with one of these for a split, and load only that.
_OF_A_SPLIT = re.compile(
    r"(?<![A-Za-z])(?:(?:train|test)(?:ing)?|val(?:id|idation)?|dev|eval(?:uation)?)(?![A-Za-z])"
)


class Clip(NamedTuple):
    """One file of one voice."""

    file_name: str
    """Within the output folder."""
    person: str
    recording: str
    start: float
    """In the recording, in seconds, as is `end`."""
    end: float
    text: str
    """Empty where the store has no words for it."""
    rate: int
    samples: int


def plain_names(names: Iterable[str]) -> dict[str, str]:
    """A distinct name for each, which any file system, loader and spreadsheet takes as it is."""
    return distinct(names, _plain, str.casefold)


def _plain(name: str) -> str:
    kept = (c if unicodedata.category(c)[0] in "LMN" or c == "-" else " " for c in name)
    text = "_".join("".join(kept).split()).lstrip("-_")
    text = text.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore") or "unnamed"
    text = _OF_A_SPLIT.sub(lambda word: word[0].capitalize(), text)
    return f"{text}_" if _OF_A_DEVICE.fullmatch(text) else text


def write_manifests(folder: Path, clips: Sequence[Clip], destination: Path) -> None:
    """Lhotse needs absolute paths, which lead to where the folder will be."""
    write_text(folder / "metadata.csv", _as_csv(clips), "clips")
    write_text(folder / "cuts.jsonl", (_as_cut(one, destination) for one in clips), "clips")


def _as_csv(clips: Sequence[Clip]) -> Iterator[str]:
    yield "file_name,person,recording,start,end,text\r\n"
    people = distinct((clip.person for clip in clips), inert)
    ids = distinct((clip.recording for clip in clips), inert)
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(
        (file_name, people[person], ids[recording], start, end, inert(words))
        for file_name, person, recording, start, end, words, *_ in clips
    )
    yield text.getvalue()


def _as_cut(clip: Clip, folder: Path) -> str:
    name, seconds = clip.file_name.removesuffix(".wav").replace("/", "."), clip.samples / clip.rate
    whole = {"id": name, "start": 0, "duration": seconds, "channel": 0}
    recording = {
        "id": name,
        "sources": [{"type": "file", "channels": [0], "source": str(folder / clip.file_name)}],
        "sampling_rate": clip.rate,
        "num_samples": clip.samples,
        "duration": seconds,
    }
    supervision = whole | {"recording_id": name, "speaker": clip.person, "text": clip.text or None}
    cut = {"type": "MonoCut", **whole, "supervisions": [supervision], "recording": recording}
    return json.dumps(cut) + "\n"
