"""The share of words that go to the wrong speaker, and the cost beside Whisper on whole files.

The sets have no reference text. So Whisper transcribes each stretch in which the reference has one
speaker alone, which gives words whose speaker is known whatever their times. Those are aligned
with a transcript's words by spelling, and the error is taken over the words that match.
"""

import argparse
import tempfile
import time
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel
from markdown_tables import percent, print_table
from scipy.optimize import linear_sum_assignment

import pydiar
from pydiar.core.timeline import SAMPLE_RATE, Turn, joined
from pydiar.io.audio import open_audio
from pydiar.io.folders import find_recordings
from pydiar.io.rttm import read_rttm
from pydiar.models.whisper import folder_of, model_named
from pydiar.store.terms import terms

SHORTEST_SECONDS = 1.0
LEAST_MATCHING_WORDS = 2
"""In a row, since one "the" matches any other."""
SAME_OPTIONS = {"temperature": 0, "condition_on_previous_text": False}

Words = list[tuple[str, str | None]]
"""Each one's spelling and speaker."""


def reference_words(model: WhisperModel, samples: np.ndarray, turns: list[Turn]) -> Words:
    solo = []
    for start, end in pairwise(sorted({edge for turn in turns for edge in turn[:2]})):
        speakers = {turn.speaker for turn in turns if turn.start < end and start < turn.end}
        solo += [Turn(start, end, *speakers)] if len(speakers) == 1 else []
    words: Words = []
    for start, end, speaker in joined(solo):
        if end - start >= SHORTEST_SECONDS:
            own = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
            segments, _ = model.transcribe(own, "en", beam_size=1, **SAME_OPTIONS)
            words += [(word, speaker) for one in segments for word in terms(one.text).split()]
    return words


def compared(reference: Words, transcript) -> tuple[int, int]:
    """The matching words, and those of them whose speaker is wrong under the best mapping."""
    found = [(word, cue.speaker) for cue in transcript for word in terms(cue.text).split()]
    spellings = ([word for word, _ in words] for words in (reference, found))
    pairs = Counter(
        (reference[a + n][1], found[b + n][1])
        for a, b, size in SequenceMatcher(None, *spellings, autojunk=False).get_matching_blocks()
        if size >= LEAST_MATCHING_WORDS
        for n in range(size)
    )
    true, given = ({pair[side] for pair in pairs} - {None} for side in (0, 1))
    table = np.array([[pairs[one, other] for other in given] for one in true], ndmin=2)
    return pairs.total(), pairs.total() - table[linear_sum_assignment(table, maximize=True)].sum()


def measured(folder: Path, count: int, whisper: str):
    files = dict(list(find_recordings(folder / "audio").items())[:count])
    truth = read_rttm(folder / "ref.rttm")
    samples = {name: open_audio(path).mono() for name, path in files.items()}
    hours = sum(map(len, samples.values())) / SAMPLE_RATE / 3600
    model = WhisperModel(str(folder_of(whisper)), "cpu", compute_type="auto", cpu_threads=1)
    reference = {name: reference_words(model, samples[name], truth[name]) for name in files}

    def line(route, seconds, transcripts):
        matched, wrong = np.sum([compared(reference[n], transcripts(n)) for n in files], axis=0)
        share = percent(matched / sum(map(len, reference.values())))
        cost = f"{seconds / hours:.0f}" if seconds else ""
        return folder.name, route, cost, f"{matched} ({share}%)", percent(wrong / matched)

    with tempfile.TemporaryDirectory() as scratch:
        store, began = pydiar.Store(scratch), time.process_time()
        pydiar.link(files.values(), store=store, jobs=1)
        pydiar.transcribe(store, whisper=whisper, jobs=1)
        yield line("`link`, then `transcribe`", time.process_time() - began, store.transcript)
        yield line(
            "The same words on the reference's turns",
            None,
            lambda name: pydiar.attribute(store.transcript(name).document, truth, recording=name),
        )
        for route, options in ("its defaults", {}), ("pydiar's options", SAME_OPTIONS):
            began, whole = time.process_time(), {}
            for name in files:
                segments, _ = model.transcribe(samples[name], word_timestamps=True, **options)
                listed = [vars(one) | {"words": [*map(vars, one.words)]} for one in segments]
                whole[name] = pydiar.attribute(listed, store, recording=name)
            route = f"faster-whisper on whole files with {route}, then `attribute`"
            yield line(route, time.process_time() - began, whole.get)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="English, with audio/ and ref.rttm")
    parser.add_argument("--recordings", type=int, default=3, help="how many of each set")
    parser.add_argument("--whisper", help="as for pydiar transcribe")
    given = parser.parse_args()
    print_table(
        f"Words by {(name := model_named(given.whisper))}",
        ["set", "route", "CPU s per audio hour", "words compared", "wrong speaker, %"],
        (line for one in given.sets for line in measured(one, given.recordings, name)),
    )
