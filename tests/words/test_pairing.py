"""The right recording, and the right clock."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from made_up import meeting
from programs import ffmpeg

import pydiar
from pydiar import Archive, Diarization, InputError, Turn, attribute
from pydiar.io.identity import Sound


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def transcript(name, *starts):
    Path(name).parent.mkdir(exist_ok=True)
    if name.endswith(".json"):
        text = json.dumps([{"start": at, "end": at + 3, "text": "Hi."} for at in starts or [1]])
    else:
        text = "".join(f"00:00:{at:02},000 --> 00:00:{at + 3:02},000\nHi.\n\n" for at in starts)
    Path(name).write_text(text)
    return name


def record(name, level=0.25):
    Path(name).parent.mkdir(exist_ok=True)
    soundfile.write(name, np.full(16000, level), 16000)
    return Path(name).absolute()


def archive(**sources):
    return Archive({n: Diarization(n, (Turn(0, 9, n),), source=s) for n, s in sources.items()})


@pytest.mark.parametrize(
    "name",
    [
        "monday.en-US.json",
        "monday.mp3.large-v3.json",
        "monday_transcript.json",
        "output.json",
        "new.json",
    ],
)
def test_names_that_stand_for_the_only_recording(name):
    archive(monday=None).write("new.rttm")
    assert attribute(transcript(name), "new.rttm").recording == "monday"


@pytest.mark.parametrize("name", ["tuesday.json", "monday.2.json", "monday.night.json", "out.json"])
def test_the_only_recording_is_not_taken_for_another(name):
    record("monday.night.wav")
    record("out.wav")
    with pytest.raises(InputError, match=r"--recording.*\(monday\)"):
        attribute(transcript(name), archive(monday=None))
    assert attribute(name, archive(monday=None), recording="monday").recording == "monday"
    assert attribute(name, archive(monday=None)["monday"]).recording == "monday"


def test_namesakes_are_told_apart_by_their_folders():
    for folder, person in ("a", 1), ("b", 2):
        one = replace(meeting("talk", [person]), source=record(f"{folder}/talk.wav", person / 9))
        pydiar.link(one, store="index")
    pydiar.Store("index").archive().write("all.rttm")
    for turns in "index", pydiar.Store("index").archive(), "all.rttm":
        found = [attribute(transcript(f"{one}/talk.json"), turns).recording for one in "ab"]
        assert found == ["talk", "b_talk"]
    with pytest.raises(InputError, match="several recordings have its name"):
        attribute(transcript("texts/talk.json"), "index")


def test_a_transcript_beside_other_audio_of_that_name_is_refused():
    turns = archive(talk=record("a/talk.wav"))
    assert attribute(transcript("b/talk.json"), turns).recording == "talk"
    record("b/talk.flac")
    assert attribute("b/talk.json", turns).recording == "talk"
    record("b/talk.flac", 0.2)
    with pytest.raises(InputError, match=r"beside talk\.flac"):
        attribute("b/talk.json", turns)


def test_a_reused_path_leaves_its_transcript_in_doubt():
    with pytest.raises(InputError, match="REC, REC_2"):
        attribute(transcript("REC.json"), archive(REC=None, REC_2=record("REC.wav")))


TURNS = Turn(7, 15, "Ann"), Turn(15, 23, "Bob"), Turn(23, 31, "Cleo")
LATE = Diarization("talk", TURNS, sound=Sound("", 7))


@pytest.mark.parametrize("name", ["talk.json", "talk.srt"])
@pytest.mark.parametrize("starts", [(2, 10, 18), (9, 17, 25)])
def test_either_clock_gives_the_videos(name, starts):
    result = attribute(transcript(name, *starts), LATE)
    assert str(result) == "[0:09] Ann: Hi.\n[0:17] Bob: Hi.\n[0:25] Cleo: Hi.\n"
    assert "00:00:17,000 --> 00:00:20,000\nBob: Hi." in result.to_text("srt")


def test_where_both_clocks_fit():
    result = attribute(transcript("talk.json", 10), LATE)
    assert str(result) == str(attribute(result.document, LATE)) == "[0:17] Bob: Hi.\n"
    with pytest.raises(InputError, match="--offset 7 if a recogniser"):
        attribute(transcript("talk.srt", 10), LATE)
    assert str(attribute("talk.srt", LATE, offset=0)) == "[0:10] Ann: Hi.\n"


def test_with_rttm_the_video_beside_the_transcript_tells_the_clock():
    picture = "-f", "lavfi", "-i", "color=s=32x32:r=2:d=9"
    sound = "-itsoffset", 7, "-i", record("sound.wav")
    ffmpeg(*picture, *sound, "-c:v", "mpeg4", "-c:a", "aac", "talk.mp4")
    LATE.write("all.rttm")
    result = attribute(transcript("talk.json", 2, 10, 18), "all.rttm")
    assert [cue.speaker for cue in result] == ["Ann", "Bob", "Cleo"]
    assert result.offset == pytest.approx(7, abs=0.1)
