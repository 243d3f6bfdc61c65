"""Linking from audio, in the situations where users met wrong ids."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from programs import ffmpeg
from scipy import signal
from spoken import EXAMPLES, PEOPLE, RATE, conversation, labelled_set, lines

import pydiar
from pydiar import _core

REFERENCE = EXAMPLES / "ref.rttm"


def clips(person, seconds):
    speech = np.concatenate(lines(person))
    parts = speech[: len(speech) - len(speech) % (seconds * RATE)].reshape(-1, seconds * RATE)
    return [pydiar.diarize(part, rate=RATE, jobs=1) for part in parts]


def added_one_at_a_time(recordings, store):
    for one in recordings:
        pydiar.link(one, store=store, only_new=True, jobs=1)
    return pydiar.Store(store).archive()


@pytest.mark.parametrize("person", PEOPLE)
def test_an_audiobook_has_one_reader(person, tmp_path):
    chapters = clips(person, 6)
    assert len(chapters) >= 4
    assert len(pydiar.link(chapters, jobs=1).people) == 1
    assert len(added_one_at_a_time(chapters, tmp_path).people) == 1


def test_ids_that_a_strict_threshold_kept_apart_are_not_shown_as_certain():
    archive = pydiar.link(clips("john", 5)[:2], threshold=1 - 1e-12)
    assert len(archive.people) == 2
    assert max(sure for one in archive.values() for sure in one.confidence.values()) < 0.5


@pytest.mark.parametrize("threshold", [0.5, 0.999])
def test_the_report_agrees_with_the_threshold(tmp_path, threshold):
    short = [clip for person in PEOPLE for clip in clips(person, 2)[:6]]
    pydiar.link(short, store=tmp_path / "index", threshold=threshold)
    pydiar.report(tmp_path / "index", page := tmp_path / "report.html", clips=0)
    data = re.search(r'<script id="data"[^>]*>(.*?)</script>', page.read_text("utf-8"), re.DOTALL)
    merges = [one["same"] for one in json.loads(data[1])["doubts"] if "people merge" in str(one)]
    assert max(merges, default=0) <= threshold + 0.2 * (1 - threshold)


def test_voice_notes_link_as_their_originals_do(tmp_path):
    for path in EXAMPLES.glob("*.mp3"):
        codec = "-c:a libopus -b:a 12k -compression_level 0"
        ffmpeg("-i", path, *codec.split(), tmp_path / f"{path.stem}.opus")
    assert pydiar.score(REFERENCE, pydiar.link(tmp_path, jobs=1)).ar_der < 0.06


def test_callers_added_one_at_a_time_stay_strangers(shared, tmp_path):
    line, calls = signal.butter(4, [300, 3400], "bandpass", fs=8000, output="sos"), []
    for reader in sorted((shared / "voices/dev").iterdir()):
        samples = soundfile.read(min(reader.iterdir()), 20 * RATE)[0]
        narrow = signal.sosfilt(line, soxr.resample(0.05 * samples / samples.std(), RATE, 8000))
        soundfile.write(path := tmp_path / f"{reader.name}.wav", narrow, 8000, "ULAW")
        calls.append(pydiar.diarize(path, jobs=1))
    speakers = sum(len(call.speakers) for call in calls)
    for archive in pydiar.link(calls, jobs=1), added_one_at_a_time(calls, tmp_path / "index"):
        assert speakers - len(archive.people) <= 3


@pytest.mark.skipif(_core.isa not in ("avx2", "avx512"), reason="has one instruction set")
def test_every_instruction_set_gives_the_same_turns(tmp_path):
    """Short, noisy turns that overlap, in which many decisions are close."""
    rng, meetings = np.random.default_rng(0), {}
    said = [
        (who, part) for who in PEOPLE for line in lines(who) for part in np.array_split(line, 5)
    ]
    for name in "abc":
        order = rng.permutation(len(said))
        samples, turns = conversation([said[at] for at in order[:25]], 0.1)
        others = np.resize(conversation([said[at] for at in order[25:]], 3)[0], len(samples))
        meetings[name] = 0.5 * (samples + others) + 0.01 * rng.normal(size=len(samples)), turns
    folder, sets = labelled_set(tmp_path / "meetings", meetings), ["baseline", "avx2", "avx512"]
    expected = pydiar.link(folder, jobs=1)
    for isa in sets[: sets.index(_core.isa)]:
        words = "-m", "pydiar", "link", folder, "--jobs", "1", "-o", tmp_path / f"{isa}.rttm"
        subprocess.run([sys.executable, *words], env=os.environ | {"PYDIAR_ISA": isa}, check=True)
        assert pydiar.score(expected, tmp_path / f"{isa}.rttm", collar=0).ar_der < 0.005
