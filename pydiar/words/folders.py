"""Puts speakers on a whole folder of transcripts."""

import logging
import re
import warnings
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydiar.errors import InputError, SkippedInput
from pydiar.export.transcripts import write_all
from pydiar.io.files import PathLike
from pydiar.io.folders import files_under
from pydiar.io.limits import MAX_TEXT_BYTES
from pydiar.results.types import Batch, Turns
from pydiar.transcripts.transcript import Transcript
from pydiar.words.attribution import attributed, store_of
from pydiar.words.pairing import Pairing

_log = logging.getLogger(__name__)

_SUFFIXES = ".json", ".vtt", ".srt"
"""Recognisers write one transcript in several formats. The first have the finest times."""
_KEY_OF_A_TRANSCRIPT = re.compile(rb'"(?:segments|chunks|transcription|words|word_segments)"\s*:')


def attribute_all(
    folder: PathLike,
    turns: Turns,
    output: PathLike | None = None,
    *,
    format: str | None = None,
    offset: float | None = None,
    keep: bool = False,
) -> Batch:
    """Does as `attribute` for each JSON, SRT and VTT transcript in a folder, to any depth.

    One that cannot be read, or fits no recording, stops no other: a warning names it.

    Args:
        folder: Where the transcripts are. Each one's name tells its recording.
        turns: An `Archive`, a `Store`, or the path of an RTTM file or a store.
        output: A folder for a file per recording, or one txt, md or docx file for all.
        format: That of the output, as for `Transcript.write`.
        offset: As for `attribute`.
        keep: Whether to put the words in the store.

    Returns:
        The recordings that were done, and the failures by the transcript's path.

    Raises:
        InputError: The folder holds no transcript, or the output cannot be written.
    """
    if output is None and not keep:
        raise InputError("give an output, keep=True, or both")
    job = Attributions(folder, turns, output, offset, keep)
    if output is None:
        deque(job, 0)
    else:
        job.write(format)
    for failure in job.batch.failures.values():
        warnings.warn(failure, SkippedInput, stacklevel=2)
    return job.batch


class Attributions:
    """Iterating does them one at a time, so that only one is held in memory."""

    def __init__(
        self,
        folder: PathLike,
        turns: Turns,
        output: PathLike | None,
        offset: float | None,
        keep: bool,
    ) -> None:
        self._store = store_of(turns) if keep else None
        self._pairing, self._output, self._offset = Pairing(turns), output, offset
        self._found = _transcripts_in(Path(folder), output)
        self.batch = Batch([], {})
        self._chosen = self._one_for_each_recording()

    def __iter__(self) -> Iterator[Transcript]:
        for recording, path in self._chosen.items():
            try:
                one = attributed(path, self._pairing, recording, self._offset, self._store)
            except InputError as error:
                self.batch.failures[str(path)] = str(error)
            else:
                self.batch.done.append(recording)
                yield one

    def write(self, format: str | None) -> None:
        write_all(iter(self), self._chosen, self._output, format, self._found)

    def _one_for_each_recording(self) -> dict[str, Path]:
        candidates, chosen, left_out = defaultdict(list), {}, []
        for path in sorted(self._found, key=lambda path: _SUFFIXES.index(path.suffix.lower())):
            try:
                if _is_other_json(path):
                    left_out.append(path)
                else:
                    candidates[self._pairing.named_by(path)].append(path)
            except InputError as error:
                self.batch.failures[str(path)] = str(error)
        for recording, (best, *others) in sorted(candidates.items()):
            if others and others[0].suffix.lower() == best.suffix.lower():
                cause = f"{best} and {others[0]} are both of {recording}; give one of them alone"
                self.batch.failures[str(best)] = cause
            else:
                chosen[recording] = best
                left_out += others
        if left_out:
            names = ", ".join(path.name for path in sorted(left_out))
            _log.info("left out, as no transcripts or as second ones of a recording: %.300s", names)
        if not (chosen or self.batch.failures):
            raise InputError(f"{self._found[0].parent}: holds no transcript with times")
        return chosen


def _transcripts_in(folder: Path, output: PathLike | None) -> list[Path]:
    """An output folder that lies inside holds only earlier outputs."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder")
    found = sorted(file for file in files_under(folder) if file.suffix.lower() in _SUFFIXES)
    if output is not None and folder.resolve() in (inside := Path(output).resolve()).parents:
        found = [file for file in found if inside not in file.parents]
    if not found:
        raise InputError(f"{folder}: holds no JSON, SRT or VTT files")
    return found


def _is_other_json(path: Path) -> bool:
    """Such as a downloader's notes on a video. A damaged transcript is not, and will be named."""
    with suppress(OSError):
        if path.suffix.lower() == ".json" and path.stat().st_size <= MAX_TEXT_BYTES:
            content = path.read_bytes().removeprefix(b"\xef\xbb\xbf").strip()
            is_object = content.startswith(b"{") and content.endswith(b"}")
            return is_object and not _KEY_OF_A_TRANSCRIPT.search(content)
    return False
