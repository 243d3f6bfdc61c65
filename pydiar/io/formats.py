"""The text of each format that results are written in."""

import csv
import io
import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from pydiar.core.timeline import SAMPLE_RATE, Turn, joined
from pydiar.errors import InputError
from pydiar.io.rttm import one_word, rttm_lines


class Diarized(Protocol):
    """What the formats need of a `Diarization`."""

    @property
    def recording(self) -> str: ...
    @property
    def turns(self) -> Sequence[Turn]: ...
    @property
    def duration(self) -> float | None: ...
    @property
    def source(self) -> Path | None: ...
    @property
    def confidence(self) -> Mapping[str, float]: ...


def as_rttm(results: Sequence[Diarized]) -> Iterator[str]:
    return rttm_lines({one.recording: one.turns for one in results})


def as_json(results: Sequence[Diarized]) -> Iterator[str]:
    """One object, with a line for each recording."""
    yield '{"recordings": {'
    for index, one in enumerate(results):
        entry = {
            "source": one.source and str(one.source),
            "duration": one.duration,
            "confidence": {name: float(value) for name, value in one.confidence.items()},
            "turns": [turn._asdict() for turn in _rounded(one)],
        }
        yield f"{',' if index else ''}\n{_json(one.recording)}: {_json(entry)}"
    yield "\n}}\n"


def as_csv(results: Sequence[Diarized]) -> Iterator[str]:
    yield "recording,start,end,speaker\r\n"
    for one in results:
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
            (_inert(one.recording), start, end, _inert(name)) for start, end, name in _rounded(one)
        )
        yield text.getvalue()


def as_lhotse(results: Sequence[Diarized]) -> Iterator[str]:
    """A manifest of supervisions."""
    for one in results:
        for index, turn in enumerate(_rounded(one)):
            entry = {
                "id": f"{one.recording}-{index:06d}",
                "recording_id": one.recording,
                "start": turn.start,
                "duration": round(turn.duration, 3),
                "channel": 0,
                "speaker": turn.speaker,
            }
            yield _json(entry) + "\n"


def as_audacity(one: Diarized) -> Iterator[str]:
    for start, end, speaker in one.turns:
        yield f"{start:.3f}\t{end:.3f}\t{' '.join(speaker.split())}\n"


def as_textgrid(one: Diarized) -> Iterator[str]:
    """Praat's long form, with a tier per speaker. Its intervals must tile the whole recording."""
    tiers: dict[str, list[Turn]] = {}
    for turn in joined(turn for turn in _rounded(one) if turn.duration > 0):
        tiers.setdefault(turn.speaker, []).append(turn)
    length = max([one.duration or 0.001, *(turns[-1].end for turns in tiers.values())])
    tiers = tiers or {"speakers": []}  # Praat opens no grid without a tier.
    yield 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
    yield f"xmin = 0\nxmax = {length}\ntiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    for number, (speaker, turns) in enumerate(tiers.items(), 1):
        intervals = list(_tiled(turns, length))
        yield f'    item [{number}]:\n        class = "IntervalTier"\n'
        yield f"        name = {_praat(speaker)}\n        xmin = 0\n        xmax = {length}\n"
        yield f"        intervals: size = {len(intervals)}\n"
        for index, (start, end, text) in enumerate(intervals, 1):
            yield f"        intervals [{index}]:\n            xmin = {start}\n"
            yield f"            xmax = {end}\n            text = {_praat(text)}\n"


def as_kaldi(results: Sequence[Diarized]) -> dict[str, list[str]]:
    """The files of a data folder, each sorted as Kaldi demands."""
    files: dict[str, list[str]] = {name: [] for name in ("wav.scp", "segments", "utt2spk")}
    utterances: dict[str, list[str]] = {}
    for one in results:
        recording = one_word(one.recording)
        files["wav.scp"].append(f"{recording} {_wav_command(one)}\n")
        for index, (start, end, name) in enumerate(_rounded(one)):
            # Utterances must sort as their speakers do, so nothing in a name may sort before "-".
            speaker = re.sub(r"[!-\-]", "_", one_word(name))
            utterance = f"{speaker}-{recording}-{index:06d}"
            files["segments"].append(f"{utterance} {recording} {start:.3f} {end:.3f}\n")
            files["utt2spk"].append(f"{utterance} {speaker}\n")
            utterances.setdefault(speaker, []).append(utterance)
    files["spk2utt"] = [f"{name} {' '.join(sorted(ids))}\n" for name, ids in utterances.items()]
    files["text"] = [f"{name}\n" for ids in utterances.values() for name in ids]  # Lhotse needs it.
    if all(one.duration is not None for one in results):
        files["reco2dur"] = [f"{one_word(one.recording)} {one.duration}\n" for one in results]
    return {name: sorted(lines) for name, lines in files.items()} | {"rttm": [*as_rttm(results)]}


def _rounded(one: Diarized) -> Iterator[Turn]:
    return (Turn(round(float(a), 3), round(float(b), 3), name) for a, b, name in one.turns)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + text if re.match(r"[\t\r\n]|\s*[=+@-]", text) else text


def _praat(text: str) -> str:
    return '"' + " ".join(text.split()).replace('"', '""') + '"'


def _tiled(turns: Sequence[Turn], length: float) -> Iterator[Turn]:
    time = 0.0
    for turn in turns:
        if turn.start > time:
            yield Turn(time, turn.start, "")
        yield turn
        time = turn.end
    if length > time:
        yield Turn(time, length, "")


def _wav_command(one: Diarized) -> str:
    if one.source is None or not str(one.source).isprintable():
        raise InputError(f"{one.recording}: a Kaldi folder needs a printable path to its audio")
    path = shlex.quote(str(one.source.absolute()))
    return f"ffmpeg -nostdin -v error -i {path} -ac 1 -ar {SAMPLE_RATE} -f wav - |"
