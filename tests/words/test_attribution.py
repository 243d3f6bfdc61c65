import copy
import html
import json

import numpy as np
import pytest
import srt
import webvtt
from click.testing import CliRunner

from pydiar.cli import main
from pydiar.core.timeline import Turn
from pydiar.errors import InputError, PydiarWarning
from pydiar.results.types import Archive, Diarization
from pydiar.words.attribution import attribute

TALK = Diarization("talk", (Turn(0, 2, "Ann"), Turn(2.2, 6, "Bo"), Turn(8, 10, "Ann")))
WORDS = [
    {"word": " Ready?", "start": 0.5, "end": 1.5, "probability": 0.9},
    {"word": " Yes,", "start": 2.3, "end": 3.0},
    {"word": " 42"},
    {"word": " times.", "start": 4.0, "end": 5.0},
]
WHISPER = {
    "language": "en",
    "segments": [
        {"id": 0, "start": 0.5, "end": 5.0, "text": " Ready? Yes, 42 times.", "words": WORDS},
        {"id": 1, "start": 7.5, "end": 7.9, "text": " 1 < 2 --> good."},
    ],
}
CUES = [
    (0.5, 1.5, "Ready?", "Ann"),
    (2.3, 5, "Yes, 42 times.", "Bo"),
    (7.5, 7.9, "1 < 2 --> good.", "Ann"),
]
SRT = "1\n00:00:00,500 --> 00:00:01,500\n<i>Ready?</i>\n\n"
SRT += "2\n00:00:02,300 --> 00:00:05,000\nYes,\n42\n\n"
VTT = (
    "WEBVTT\n\nintro\n00:00.500 --> 00:01.500 align:start\n<v Old><i>Ready?</i></v>\n\n"
    "NOTE checked\n\nreply\n00:00:02.300 --> 00:00:05.000\nYes,\n&#52;2\n"
)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="talk.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def test_json_keeps_all_it_had_and_gains_speakers(tmp_path):
    given = copy.deepcopy(WHISPER)
    given["segments"][0]["end"] = np.float32(5)
    attribute(given, TALK).write(tmp_path / "a.json")
    assert given == WHISPER
    found = json.loads((tmp_path / "a.json").read_text())
    assert [one.pop("speaker") for one in found["segments"]] == ["Bo", "Ann"]
    assert [one.pop("speaker") for one in found["segments"][0]["words"]] == ["Ann", *["Bo"] * 3]
    assert found == WHISPER


def test_segments_are_cut_where_the_speaker_changes(saved):
    result = attribute(saved(json.dumps(WHISPER)), TALK)
    assert list(result) == CUES
    assert (
        str(result)
        == "[0:00] Ann: Ready?\n[0:02] Bo: Yes, 42 times.\n[0:08] Ann: 1 < 2 --> good.\n"
    )


@pytest.mark.parametrize("key", ["words", "word_segments"])
def test_bare_words_beside_the_segments(key):
    segments = [{k: v for k, v in one.items() if k != "words"} for one in WHISPER["segments"]]
    words = [{**word, "word": word["word"].strip(" ?,.")} for word in WORDS]
    result = attribute({"segments": segments, key: words}, TALK)
    assert list(result) == CUES
    assert result.document[key][2]["speaker"] == "Bo"


def test_subtitles_in_the_libraries_that_read_them():
    name = "<b>A&\n\nB"
    result = attribute(WHISPER, {"talk": [(0, 2, name), *TALK.turns[1:]]})
    cues = list(srt.parse(result.to_text("srt")))
    assert [cue.content for cue in cues[:2]] == ["\u2039b\u203aA& B: Ready?", "Bo: Yes, 42 times."]
    assert [cue.start.total_seconds() for cue in cues] == [0.5, 2.3, 7.5]
    captions = webvtt.from_string(result.to_text("vtt"))
    assert "<v &lt;b&gt;A&amp; B>" in result.to_text("vtt")
    # Only newer versions of the library decode the name and the text.
    assert [html.unescape(caption.voice) for caption in captions] == ["<b>A& B", "Bo", "Ann"]
    assert (captions[2].end, html.unescape(captions[2].text)) == ("00:00:07.900", "1 < 2 --> good.")
    assert "1 &lt; 2 --&gt; good." in result.to_text("vtt")


@pytest.mark.parametrize(
    "text",
    [
        SRT,
        VTT,
        "\ufeff" + SRT.replace("\n", "\r\n"),
        SRT.replace("\n", "\r\r\n"),
        SRT.replace("\n\n", "\n"),
        SRT.replace("\n", "  \n"),
        SRT.replace("0,", "0.").replace(" --> ", "-->"),
        "\n" + VTT.replace("\n", "\r\n"),
    ],
)
def test_subtitles_as_people_save_them(saved, text):
    assert list(attribute(saved(text), TALK)) == [CUES[0], (2.3, 5, "Yes, 42", "Bo")]


def test_subtitles_keep_their_styles_and_notes(saved):
    expected = SRT.replace("<i>", "Ann: <i>").replace("Yes", "Bo: Yes")
    assert attribute(saved(SRT), TALK).to_text("srt") == expected
    expected = VTT.replace("Old", "Ann").replace("</v>", "").replace("Yes", "<v Bo>Yes")
    assert attribute(saved(VTT), TALK).to_text("vtt") == expected


def test_in_an_overlap_words_follow_their_segment():
    turns = {"a": [(0, 10, "Ann"), (4, 5, "Bo")]}
    word = {"word": "so", "start": 4.2, "end": 4.6}
    segments = [{"start": a, "end": b, "text": "so", "words": [word]} for a, b in [(1, 9), (4, 5)]]
    assert [cue.speaker for cue in attribute(segments, turns)] == ["Ann", "Bo"]


def test_text_far_from_any_turn_has_no_speaker():
    segments = [{"start": 30, "end": 31, "text": "Thanks for watching", "speaker": "old"}]
    for turns in TALK, {}:
        with pytest.warns(PydiarWarning, match="1 of 1 segments"):
            assert str(attribute(segments, turns)) == "[0:30] Thanks for watching\n"


def test_the_file_name_picks_the_recording(saved):
    archive = Archive({"my_talk": TALK, "other": Diarization("other", (Turn(0, 9, "Cy"),))})
    assert next(iter(attribute(saved(SRT, "my talk.en.srt"), archive))).speaker == "Ann"
    assert next(iter(attribute(saved(SRT), archive, recording="other"))).speaker == "Cy"
    with pytest.raises(InputError, match=r"no recording 'talk'.*my_talk, other"):
        attribute(saved(SRT), archive)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hello there", "not a transcript"),
        (SRT.replace("300 -->", "300 ->"), "line 6: .* is not like"),
        (SRT.replace("05,000", "01,000"), "line 6: the cue ends before"),
        (SRT.replace("05,000", "75,000"), "line 6: .* is not like"),
        ('{"segments":\n[}', "line 2: is not JSON"),
        ("[" * 100_000, "nesting"),
        ("[" + "9" * 5000 + "]", "numbers"),
        ('{"text": "hi"}', 'no "segments"'),
        ('{"segments": [1]}', "list of objects"),
        ('[{"start": 0, "text": "a"}]', "segment 1: needs"),
        ('[{"start": "0,5", "end": 1, "text": "a"}]', "segment 1: the start '0,5' is not"),
        ('[{"start": 2, "end": 1, "text": "a"}]', "ends before"),
        ('[{"start": 0, "end": 1, "text": "a", "words": [{}]}]', "segment 1, word 1: needs"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_transcripts_are_named(saved, text, cause):
    with pytest.raises(InputError, match=f"talk.txt.*{cause}"):
        attribute(saved(text), TALK)


def test_an_empty_file_is_silence_as_srt_and_an_error_as_json_or_vtt(saved):
    assert not list(attribute(saved("", "talk.srt"), TALK))
    with pytest.raises(InputError, match="not JSON"):
        attribute(saved("", "talk.json"), TALK)
    with pytest.raises(InputError, match="not a transcript"):
        attribute(saved("", "talk.vtt"), TALK)


def test_the_command(saved, tmp_path):
    TALK.write(tmp_path / "all.rttm")
    command = ["attribute", str(saved(SRT, "talk.srt")), str(tmp_path / "all.rttm")]
    assert CliRunner().invoke(main, command).stdout == "[0:00] Ann: Ready?\n[0:02] Bo: Yes, 42\n"
    assert CliRunner().invoke(main, [*command, "-o", str(tmp_path / "a.vtt")]).exit_code == 0
    assert [caption.voice for caption in webvtt.read(tmp_path / "a.vtt")] == ["Ann", "Bo"]
    assert "also an input" in CliRunner().invoke(main, [*command, "-o", command[1]]).stderr
