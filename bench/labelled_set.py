"""A folder with audio/, ref.rttm and perhaps all.uem, and what pydiar makes of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pydiar
from pydiar.io.rttm import read_rttm, read_uem
from pydiar.results.display import talk_times


@dataclass(frozen=True)
class LabelledSet:
    folder: Path
    options: Mapping[str, Any]
    """Keywords for `diarize` and `link`."""

    @property
    def name(self) -> str:
        return self.folder.absolute().name

    @cached_property
    def reference(self) -> dict[str, list[pydiar.Turn]]:
        return read_rttm(self.folder / "ref.rttm")

    @cached_property
    def uem(self) -> dict[str, list[tuple[float, float]]] | None:
        return read_uem(path) if (path := self.folder / "all.uem").exists() else None

    @cached_property
    def diarized(self) -> pydiar.Archive:
        archive = pydiar.diarize_all(self.folder / "audio", **self.options)
        for failure in archive.failures.values():
            raise pydiar.InputError(failure)
        return archive

    @cached_property
    def linked(self) -> pydiar.Archive:
        return pydiar.link(self.diarized, **self.options)

    def score(self, result: pydiar.Archive) -> pydiar.Score:
        return pydiar.score(self.reference, result, uem=self.uem)

    def right_counts(self, result: pydiar.Archive) -> int:
        """How many of the recordings have as many speakers as their reference."""
        return sum(
            name in result and len(result[name].speakers) == len(talk_times(turns))
            for name, turns in self.reference.items()
        )


def main_speaker(turns: Iterable[pydiar.Turn]) -> str | None:
    """Whoever talks most."""
    return next(iter(talk_times(turns)), None)
