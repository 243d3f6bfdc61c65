"""What `diarize` and `link` return."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike as OsPath
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pydiar._utils.arrays import Floats, unit
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import Turn, joined
from pydiar.errors import InputError, PydiarError
from pydiar.io.exports import export
from pydiar.io.files import PathLike
from pydiar.io.identity import Sound
from pydiar.io.rttm import read_rttm
from pydiar.results import display


@dataclass(frozen=True, eq=False, repr=False)
class Diarization:
    """Who spoke when in one recording. Iterating gives the turns in time order."""

    recording: str
    turns: tuple[Turn, ...]
    duration: float | None = None
    source: Path | None = None
    speaker_table: SpeakerTable | None = None
    """What linking works on. Its insides may change, so read `embeddings` instead."""
    confidence: Mapping[str, float] = field(default_factory=dict)
    """Once linked: for each speaker, the probability that their id is right."""
    leading_turns: tuple[Turn, ...] | None = None
    """The turns without second speakers, where the diarizer knows who leads an overlap."""
    sound: Sound | None = None
    """The identity of its audio, by which a store knows it, and the time at which that starts."""
    inputs: tuple[Path, ...] = ()
    """The files besides `source` that it was made from, which `write` never replaces."""

    def __iter__(self) -> Iterator[Turn]:
        return iter(self.turns)

    def __len__(self) -> int:
        return len(self.turns)

    @property
    def speakers(self) -> tuple[str, ...]:
        """In the order in which they first speak."""
        return tuple(dict.fromkeys(turn.speaker for turn in self.turns))

    @property
    def embeddings(self) -> dict[str, Floats]:
        """Each speaker's embedding, of length 1. Empty where none were taken, or kept."""
        if (table := self.speaker_table) is None:
            return {}
        names, labels = np.unique(table.speakers, return_inverse=True)
        pooled = dict(zip(names.tolist(), unit(table.centroids().pooled(labels).sums), strict=True))
        return {speaker: pooled[speaker] for speaker in self.speakers if speaker in pooled}

    @property
    def made_from(self) -> tuple[Path, ...]:
        """Every file that went into it."""
        return self.inputs if self.source is None else (self.source, *self.inputs)

    @property
    def exclusive(self) -> "Diarization":
        """One speaker at a time: who leads an overlap if that is known, or else who began."""
        if (leading := current_leading_turns(self)) is not None:
            return replace(self, turns=leading)
        turns: list[Turn] = []
        for turn in sorted(self.turns, key=lambda turn: (turn.start, -turn.end)):
            start = max(turn.start, turns[-1].end) if turns else turn.start
            if start < turn.end:
                turns.append(turn._replace(start=start))
        return replace(self, turns=tuple(joined(turns)))

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Writes the turns to a file.

        Args:
            path: A file, whose suffix picks the format, or a folder for a format that needs one.
            format: "rttm", "json", "csv", "audacity", "textgrid", "lhotse" or "kaldi".

        Raises:
            InputError: The path cannot be written, is one of the inputs, or holds something other
                than earlier turns from pydiar.
        """
        export([self], path, format)

    def to_pyannote(self) -> Any:
        """Converts the turns for pyannote.

        Returns:
            A `pyannote.core.Annotation`.

        Raises:
            PydiarError: pyannote.core is not installed.
        """
        try:
            from pyannote.core import Annotation, Segment
        except ImportError:
            raise PydiarError("to_pyannote needs pyannote.core; install it with pip") from None
        annotation = Annotation(uri=self.recording)
        for track, (start, end, speaker) in enumerate(self.turns):
            annotation[Segment(start, end), track] = speaker
        return annotation

    def __repr__(self) -> str:
        return f"<Diarization {self.recording!r}: {display.describe(self)}>"

    def _repr_html_(self) -> str:
        return display.timeline_html(self)


def current_leading_turns(one: Diarization) -> tuple[Turn, ...] | None:
    """Its leading turns, unless its turns were edited since, so that the two no longer agree."""

    def speech(turns: Iterable[Turn]) -> list[Turn]:
        return joined(Turn(start, end, "") for start, end, _ in turns)

    leading, turns = one.leading_turns, [Turn(*turn) for turn in one.turns]
    if leading is None or joined([*turns, *leading]) != joined(turns):
        return None
    return leading if speech(leading) == speech(turns) else None


class Change(NamedTuple):
    """A cluster that went from one person to another."""

    recording: str
    cluster: str
    before: str
    after: str


@dataclass(frozen=True, eq=False, repr=False)
class Archive(Mapping[str, Diarization]):
    """A collection's diarizations, by recording id."""

    recordings: Mapping[str, Diarization]
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why each input that is missing from the collection could not be read."""
    changes: Sequence[Change] = ()
    """What relinking a store changed."""

    def __getitem__(self, recording: str) -> Diarization:
        return self.recordings[recording]

    def __iter__(self) -> Iterator[str]:
        return iter(self.recordings)

    def __len__(self) -> int:
        return len(self.recordings)

    @property
    def people(self) -> tuple[str, ...]:
        """Every id or name in the collection, in the order in which they first speak."""
        return tuple(dict.fromkeys(name for one in self.values() for name in one.speakers))

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Writes the turns of all recordings. With none, it leaves an earlier output as it is.

        Args:
            path: A file, whose suffix picks the format, or a folder for a format that needs one.
            format: As for `Diarization.write`.

        Raises:
            InputError: As for `Diarization.write`.
        """
        export(list(self.values()), path, format)

    def __repr__(self) -> str:
        return f"<Archive: {display.describe_all(list(self.values()), len(self.failures))}>"

    def _repr_html_(self) -> str:
        return display.people_html(list(self.values()), len(self.failures))


class Batch(NamedTuple):
    """What came of a job over many recordings."""

    done: list[str]
    """The ids of those that this run finished."""
    failures: dict[str, str]
    """Why each of the others could not be done."""


Turns: TypeAlias = PathLike | Diarization | Mapping[str, Iterable[tuple[float, float, str]]]
"""An RTTM path, a Diarization, an Archive, or (start, end, speaker) by recording."""


def turns_by_recording(turns: Turns) -> Mapping[str, Iterable[Any]]:
    if isinstance(turns, str | OsPath) and not isinstance(turns, Mapping):  # A store is both.
        return read_rttm(turns)
    if isinstance(turns, Diarization):
        return {turns.recording: turns}
    if not isinstance(turns, Mapping):
        raise InputError(f"expected a path or turns by recording, not a {type(turns).__name__}")
    return turns
