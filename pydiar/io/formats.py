"""The text of each format that results are written in."""

import csv
import io
import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Protocol

from pydiar.core.timeline import SAMPLE_RATE, Turn, joined
from pydiar.errors import InputError
from pydiar.io.folders import track_files
from pydiar.io.identity import Sound
from pydiar.io.rttm import distinct, one_word, rttm_lines

KALDI_FILES = "wav.scp", "segments", "utt2spk", "spk2utt", "text", "reco2dur", "rttm"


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
    @property
    def sound(self) -> Sound | None: ...
    @property
    def made_from(self) -> Sequence[Path]: ...


def as_rttm(results: Sequence[Diarized]) -> Iterator[str]:
    return rttm_lines({one.recording: one.turns for one in results})


def as_json(results: Sequence[Diarized]) -> Iterator[str]:
    """One object, with a line for each recording."""
    yield '{"recordings": {'
    for index, one in enumerate(results):
        entry = {
            "source": one.source and str(one.source),
            "duration": one.duration and float(one.duration),
            "confidence": {name: float(value) for name, value in one.confidence.items()},
            "turns": [turn._asdict() for turn in _rounded(one)],
        }
        yield f"{',' if index else ''}\n{_json(one.recording)}: {_json(entry)}"
    yield "\n}}\n"


def as_csv(results: Sequence[Diarized]) -> Iterator[str]:
    yield "recording,start,end,speaker\r\n"
    ids = distinct((one.recording for one in results), inert)
    names = distinct((turn.speaker for one in results for turn in one.turns), inert)
    for one in results:
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
            (ids[one.recording], start, end, names[name]) for start, end, name in _rounded(one)
        )
        yield text.getvalue()


def as_lhotse(results: Sequence[Diarized]) -> Iterator[str]:
    """A manifest of supervisions."""
    people = _people(results)
    for one in results:
        for index, turn in enumerate(_rounded(one)):
            entry = {
                "id": f"{one.recording}-{index:06d}",
                "recording_id": one.recording,
                "start": turn.start,
                "duration": round(turn.duration, 3),
                "channel": 0,
                "speaker": people[one.recording, turn.speaker],
            }
            yield _json(entry) + "\n"


def as_audacity(one: Diarized) -> Iterator[str]:
    names = _one_line_names(one)
    for start, end, speaker in one.turns:
        yield f"{start:.3f}\t{end:.3f}\t{names[speaker]}\n"


def as_textgrid(one: Diarized) -> Iterator[str]:
    """Praat's long form, with a tier per speaker. Its intervals must tile the whole recording."""
    tiers: dict[str, list[Turn]] = {}
    names = _one_line_names(one)
    for start, end, speaker in joined(turn for turn in _rounded(one) if turn.duration > 0):
        tiers.setdefault(names[speaker], []).append(Turn(start, end, names[speaker]))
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
    files: dict[str, list[str]] = {name: [] for name in KALDI_FILES}
    utterances: dict[str, list[str]] = {}
    recordings, people = distinct((one.recording for one in results), one_word), _people(results)
    # Utterances must sort as their speakers do, so nothing in a name may sort before "-".
    speakers = distinct(people.values(), lambda name: re.sub(r"[!-\-]", "_", one_word(name)))
    for one in results:
        recording = recordings[one.recording]
        # Kaldi takes no segment without length, and no recording without a segment.
        turns = [(index, turn) for index, turn in enumerate(_rounded(one)) if turn.duration > 0]
        if turns:
            files["wav.scp"].append(f"{recording} {_wav_command(one)}\n")
            files["reco2dur"].append(f"{recording} {float(one.duration or 0)}\n")
        for index, (start, end, name) in turns:
            speaker = speakers[people[one.recording, name]]
            utterance = f"{speaker}-{recording}-{index:06d}"
            files["segments"].append(f"{utterance} {recording} {start:.3f} {end:.3f}\n")
            files["utt2spk"].append(f"{utterance} {speaker}\n")
            utterances.setdefault(speaker, []).append(utterance)
    if results and not utterances:
        raise InputError("nobody speaks in these recordings, and Kaldi takes no empty folder")
    files["spk2utt"] = [f"{name} {' '.join(sorted(ids))}\n" for name, ids in utterances.items()]
    files["text"] = [f"{name}\n" for ids in utterances.values() for name in ids]  # Lhotse needs it.
    if any(one.duration is None for one in results):
        del files["reco2dur"]
    return {name: sorted(lines) for name, lines in files.items()} | {"rttm": [*as_rttm(results)]}


def _people(results: Sequence[Diarized]) -> dict[tuple[str, str], str]:
    """By recording and speaker, for formats in which a name is one person everywhere.

    The S1 of one recording is not the S1 of another.
    """
    return {
        (one.recording, name): f"{one.recording}_{name}"
        if len(results) > 1 and not one.confidence and re.fullmatch("S[0-9]+", name)
        else name
        for one in results
        for name in {turn.speaker for turn in one.turns}
    }


def _one_line_names(one: Diarized) -> dict[str, str]:
    return distinct((turn.speaker for turn in one.turns), lambda name: " ".join(name.split()))


def _rounded(one: Diarized) -> Iterator[Turn]:
    return (Turn(round(float(a), 3), round(float(b), 3), name) for a, b, name in one.turns)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + text if re.match(r"[\t\r\n]|\s*[=+@-]", text) else text


def _praat(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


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
    """It pads a late start and any gap with silence, so that its clock is that of the turns."""
    files = [] if one.source is None else track_files(one.source.absolute())
    if not files or not all(str(file).isprintable() for file in files):
        raise InputError(f"{one.recording}: a Kaldi folder needs a printable path to its audio")
    inputs = " ".join(f"-i {shlex.quote(str(file))}" for file in files)
    picked = one.sound and one.sound.track
    tracks = [
        f"[{n}:a:{track - 1}]" for n, file in enumerate(files) for track in _read(file, picked)
    ]
    pad = "aresample=async=1:first_pts=0"
    filters = tracks[0] + pad
    if len(tracks) > 1:
        filters = "".join(f"{track}{pad}[t{n}];" for n, track in enumerate(tracks))
        filters += "".join(f"[t{n}]" for n in range(len(tracks))) + f"amix={len(tracks)}"
    output = f"-filter_complex {shlex.quote(filters)} -ac 1 -ar {SAMPLE_RATE} -f wav -"
    return f"ffmpeg -nostdin -v error {inputs} {output} |"


def _read(file: Path, picked: int | None) -> list[int]:
    """The audio tracks that the turns are of, counted from 1."""
    from pydiar.io.audio import open_audio

    if picked:
        return [picked]
    with suppress(InputError):
        audio = open_audio(file)
        return [*audio.tracks] or [next(n for n in count(1) if n not in audio.left_out)]
    return [1]
