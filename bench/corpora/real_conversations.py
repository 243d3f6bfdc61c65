"""Small sets of real, labelled conversation. Train no model on this audio, and share none.

gap: 1 recording, 2.4 minutes, 2 people
    gmfraser/gap-corpus (CC BY-NC 4.0): group 2 of the GAP corpus, two people ranking survival
    items, with much overlap. The corpus's transcribers timed the utterances to 0.1 s. Pure
    laughter is left out.
greek: 3 recordings, 1.6 minutes, 14 people
    tyiannak/pyAudioAnalysis (Apache-2.0): its two diarization examples, of 4 and 6 speakers.
    avlab-auth/avlab-multimodal-speaker-diarization (licence: none stated): its test clip, of 4.
    Short turns, labelled by the repositories' authors. pyAudioAnalysis counts pauses as speech.
townhall: 3 recordings, 8.6 minutes, 6 people
    rafamestre/m-arg_multimodal-argumentation-dataset (a BSD licence with added terms: research,
    education or evaluation only, and cite Mestre et al. 2021, "M-Arg"; the source audio is said to
    be public domain): parts of the two televised US town halls of October 2020. Two people are in
    two parts. Speakers come from published transcripts, and times from the authors' forced
    alignment of sentences. Pauses count as speech, overlap is unmarked, and a change of speaker
    can be late.
calls: 2 recordings, 8.0 minutes, 4 people
    aws-samples/amazon-transcribe-live-call-analytics (Apache-2.0): sample calls about car repairs,
    at 8 kHz, with the two sides mixed. The voices in repairs49 are alike. Nobody labelled them: the
    reference comes from each channel's energy, and the calls are taken to share no speaker.
"""

import csv
import io
from pathlib import Path

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import Turn, runs

from .clones import Clone, decode
from .sets import Recording, Recordings

LATE = {("biden6", "39.760"): 36.4, ("biden6", "186.120"): 184.2, ("biden6", "193.320"): 188.6}
"""Changes of speaker that the forced alignment puts seconds late, and where the voice changes."""
PAUSE_S = 0.3


def gap(clones: Path) -> Recordings:
    def seconds(clock: str) -> float:
        minutes, rest = clock.split(":")
        return 60 * int(minutes) + float(rest)

    clone, meeting = Clone(clones, "gmfraser/gap-corpus", "be5e41e"), "Group 2 Feb 8 553"
    folder = "Final-Corpus-Transcripts-Annotations-Data/Transcripts/Transcripts (txt)"
    turns = [
        Turn(seconds(start), seconds(end), "group2_" + who.split(".")[1])
        for who, start, end, text in table(clone, f"{folder}/Transcript {meeting}.txt", "\t")[1:]
        if text != "$"
    ]
    audio = decode(clone.file(f"browser-beta/Audio/MP4 {meeting}.mp4.mp3"))
    yield Recording("group2", audio, bridged(turns))


def greek(clones: Path) -> Recordings:
    analysis = Clone(clones, "tyiannak/pyAudioAnalysis", "ae00ebd")
    avlab = Clone(clones, "avlab-auth/avlab-multimodal-speaker-diarization", "d243aee")
    first = "pytests/test_data/diarizationExample"
    second = "pyAudioAnalysis/data/diarizationExample2"
    for name, clone, audio, labels in (
        ("example1", analysis, f"{first}.wav", f"{first}.segments"),
        ("example2", analysis, f"{second}.wav", f"{second}.segments"),
        ("avlab", avlab, "tests/fixtures/trimmed-audio.wav", "tests/fixtures/ground_truth.txt"),
    ):
        turns = [
            Turn(float(start), float(end), f"{name}_{who}")
            for start, end, who in table(clone, labels, "\t")
        ]
        yield Recording(name, decode(clone.file(audio)), turns)


def townhall(clones: Path) -> Recordings:
    clone = Clone(clones, "rafamestre/m-arg_multimodal-argumentation-dataset", "08b5515")
    for name, part in ("biden6", "part6"), ("biden7", "part7"), ("trump1", "1"):
        event = f"us_election_2020_{name[:-1]}_town_hall"
        times = table(clone, f"data/timestamps/{event}_{part}_timestamp.csv")
        script = table(clone, f"data/tokenised text/{event}_split.csv")
        # A part is an unbroken run of the event's sentences.
        first = [sentence for _, sentence in script].index(times[0][3])
        spans = [[LATE.get((name, time), float(time)) for time in line[1:3]] for line in times]
        turns = [
            Turn(start, end, who.replace(" ", "_"))
            for (start, end), (who, _) in zip(spans, script[first:], strict=False)
        ]
        audio = decode(clone.file(f"data/split audio/{event}_{part}.mp3"))
        yield Recording(name, audio, bridged(turns))


def calls(clones: Path) -> Recordings:
    clone = Clone(clones, "aws-samples/amazon-transcribe-live-call-analytics", "b375717")
    sides, rate = ("agent", "caller"), 8000
    for number in 40, 49:
        stem = f"lca-chimevc-stack/asterisk-test-scripts/recordings/Auto_Repairs_{number}_UTC"
        audio = np.stack([decode(clone.file(f"{stem}_{side}.wav"), rate) for side in sides], axis=1)
        turns = channel_turns(audio, rate, [f"repairs{number}_{side}" for side in sides])
        yield Recording(f"repairs{number}", audio.mean(axis=1), turns, rate)


def table(clone: Clone, path: str, delimiter: str = ",") -> list[list[str]]:
    text = io.StringIO(clone.file(path).decode(), newline="")
    return list(filter(None, csv.reader(text, delimiter=delimiter)))


def bridged(turns: list[Turn]) -> list[Turn]:
    """With each speaker's turns joined across short pauses."""
    result: list[Turn] = []
    for turn in sorted(turns, key=lambda turn: (turn.speaker, turn.start)):
        if result and result[-1].speaker == turn.speaker and turn.start - result[-1].end < PAUSE_S:
            result[-1] = result[-1]._replace(end=max(turn.end, result[-1].end))
        else:
            result.append(turn)
    return sorted(result)


def channel_turns(audio: Floats, rate: int, speakers: list[str]) -> list[Turn]:
    """The turns of audio with one speaker per channel, from the energy of 20 ms frames.

    A frame is speech within 25 dB of its channel's 99th percentile, unless another channel is 15 dB
    louder. Clicks under 60 ms go, pauses are bridged, and then turns under 0.15 s go.
    """
    hop = rate // 50
    frames = audio[: len(audio) // hop * hop].reshape(-1, hop, len(speakers))
    level = 10 * np.log10((frames**2).mean(axis=1) + 1e-10)
    active = level > np.percentile(level, 99, axis=0) - 25
    active &= level > level.max(axis=1, keepdims=True) - 15
    bursts = [
        Turn(first / 50, last / 50, who)
        for who, speech in zip(speakers, active.T, strict=True)
        for first, last in runs(speech).tolist()
        if last - first >= 3
    ]
    return [turn for turn in bridged(bursts) if turn.duration >= 0.15]
