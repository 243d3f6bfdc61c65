"""Transcripts as their makers write them. Ann speaks until 8 s, and Bob after that."""

import json
import re

import pytest

from pydiar import Diarization, InputError, Turn, attribute

TALK = Diarization("talk", (Turn(0, 8, "Ann"), Turn(8, 16, "Bob")))
BOTH = "[0:05] Ann: Shall we begin?\n[0:09] Bob: Yes, please.\n"
WORDS = [
    (" Shall", 5, 5.5),
    (" we", 5.5, 6),
    (" begin?", 6, 6.8),
    (" Yes,", 9, 9.5),
    (" please.", 9.5, 10),
]
SENTENCES = [(" Shall we begin?", 5, 6.8), (" Yes, please.", 9, 10)]
TEXT = " Shall we begin? Yes, please."


@pytest.fixture
def read(tmp_path):
    def attributed(content, suffix="srt"):
        if not isinstance(content, str | bytes):
            content, suffix = json.dumps(content), "json"
        path = tmp_path / f"talk.{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return attribute(path, TALK)

    return attributed


def cpp(pieces):
    return [{"offsets": {"from": 1000 * a, "to": 1000 * b}, "text": text} for text, a, b in pieces]


def chunks(pieces):
    return [{"timestamp": [a, b], "text": text} for text, a, b in pieces]


def bare(pieces):
    return [{"word": text.strip(" ?,.").lower(), "start": a, "end": b} for text, a, b in pieces]


def subtitles(*cues, header=""):
    return header + "".join(
        f"00:00:{a:06.3f} --> 00:00:{b:06.3f}\n{text}\n\n" for a, b, text in cues
    )


TOKENS = [("[_BEG_]", 5, 5), (" Sh", 5, 5.2), ("all", 5.2, 5.5), *WORDS[1:], ("[_TT_500]", 10, 10)]


@pytest.mark.parametrize(
    "document",
    [
        {"transcription": cpp(SENTENCES)},
        {"transcription": cpp([("", 5, 5), *TOKENS[1:-1]])},
        {"transcription": [cpp([(TEXT, 5, 10)])[0] | {"tokens": cpp(TOKENS)}]},
        {"transcription": [one | {"tokens": cpp([(" x", 0, 0)])} for one in cpp(SENTENCES)]},
        {"text": TEXT, "chunks": chunks(SENTENCES)},
        {"text": TEXT, "chunks": chunks([(text, a, None) for text, a, _ in SENTENCES])},
        {"text": TEXT, "chunks": chunks(WORDS)},
        {"chunks": chunks([(text.strip(), a, b) for text, a, b in WORDS])},
        {"text": TEXT, "words": bare(WORDS)},
        {"text": TEXT, "words": bare(WORDS), "segments": None},
        [{"start": 5, "end": 10, "text": TEXT, "words": bare(WORDS)}],
        [{"start": a, "end": a - 0.02, "text": text} for text, a, _ in SENTENCES],
    ],
)
def test_json_of_each_maker_and_our_own_from_it(read, document):
    result = read(document)
    assert str(result) == BOTH
    assert result.to_text("srt").count("-->") == 2
    assert str(read(result.to_text("json"), "json")) == BOTH
    assert isinstance(document, list) or result.document.keys() >= document.keys()


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"chunks": chunks([("a b", 26, 29), ("c d", 0, 4)])}, "segment 2: its clock starts again"),
        ({"chunks": [{"text": "a"}]}, "segment 1: needs"),
        ({"transcription": [{"text": "a", "offsets": 3}]}, "segment 1: needs"),
        ({"words": [{"text": "in milliseconds", "start": 250, "end": 650}]}, 'no "segments"'),
    ],
)
def test_json_that_would_be_misread_is_refused(read, document, cause):
    with pytest.raises(InputError, match=cause):
        read(document)


@pytest.mark.parametrize(
    ("first", "space", "second", "words"),
    [
        ('It says "closed."', " ", '"Try" again.', "it says closed|try again"),
        ("Er sagt „zu“.", " ", "„Nein“, STRASSE.", "er sagt zu|nein straße"),
        ("Il dit «\u00a0non\u00a0»\u00a0!", " ", "«\u00a0Été\u00a0»\u202f?", "il dit non|ete"),
        ("Ya.", " ", "— ¿Qué?", "ya|qué"),
        ("彼は「閉店」。", "", "「もう一度」\u3000どうぞ", "彼 は 閉店|もう 一度 どうぞ"),
        ("هل نبدأ؟", " ", "نعم، شكرا.", "هل نبدأ|نعم شكرا"),
        ("शुरू करें।", " ", "हाँ जी।", "शुरू करें|हाँ जी"),
        ("สวัสดี", "", "ครับ", "สวัสดี|ครับ"),
        ("It is 42%.", " ", "$5 a day.", "it is forty-two|5 a day"),
    ],
)
def test_text_is_cut_as_it_was_written(first, space, second, words):
    sides = zip((7, 9), words.split("|"), strict=True)
    timed = [{"word": w, "start": at, "end": at + 0.5} for at, side in sides for w in side.split()]
    result = attribute(
        [{"start": 7, "end": 10, "text": first + space + second, "words": timed}], TALK
    )
    assert [cue[2:] for cue in result] == [(first, "Ann"), (second, "Bob")]


def test_lines_are_joined_with_a_space_only_where_their_script_has_one(read):
    cues = (1, 2, "今日は\n晴れです。"), (2, 3, "OKです"), (9, 10, "안녕\n하세요"), (10, 11, "Hi")
    assert (
        str(read(subtitles(*cues)))
        == "[0:01] Ann: 今日は晴れです。OKです\n[0:09] Bob: 안녕 하세요 Hi\n"
    )


YOUTUBE = [
    (5, 8.99, " \nShall<00:00:05.500><c> we</c><00:00:06.000><c> begin?</c>"),
    (8.99, 9, "Shall we begin?\n "),
    (9, 11.99, "Shall we begin?\nYes,<00:00:09.500><c> please.</c>"),
    (11.99, 12, "Yes, please.\n "),
]
ROLLING = {
    "a video site's": YOUTUBE,
    "without tags": [(a, b, re.sub("<.*?>", "", text)) for a, b, text in YOUTUBE],
    "three lines": [
        (5, 6, "Shall we"),
        (6, 9, "Shall we\nbegin?"),
        (9, 10, "Shall we\nbegin?\nYes,"),
        (10, 11, "begin?\nYes,\nplease."),
    ],
    "growing": [
        (5, 6, "Shall"),
        (6, 7, "Shall we begin?"),
        (9, 10, "Yes,"),
        (10, 11, "Yes, please."),
    ],
    "lingering": [(5, 9, "Shall we"), (6, 13, "begin?"), (9, 14, "Yes,"), (13, 15, "please.")],
    "highlighted": [
        (a, b, TEXT.replace(word, f" <u>{word[1:]}</u>").strip())
        for word, a, b in [*WORDS[:3], ("none", 6.8, 9), *WORDS[3:]]
    ],
    "karaoke": [(5, 10, "Shall we begin? <00:00:09.000>Yes, please.")],
}


@pytest.mark.parametrize("kind", ROLLING)
def test_captions_give_each_line_once_to_its_speaker(read, kind):
    result = read(subtitles(*ROLLING[kind], header="WEBVTT\n\n"), "vtt")
    assert str(result) == BOTH
    assert str(read(result.to_text("vtt"), "vtt")) == BOTH
    assert [result.to_text("vtt").count(word) for word in ("begin", "please")] == [1, 1]


def test_what_is_really_said_twice_stays(read):
    plain = (6, 7, "No."), (7, 8, "No."), (8, 9, "No.\nReally?")
    assert str(read(subtitles(*plain))) == "[0:06] Ann: No. No.\n[0:08] Bob: No. Really?\n"
    rolled = (
        (5, 7.99, "no"),
        (7.99, 8, "no"),
        (8, 9, "no\nno"),
        (9, 10, "no\nno"),
        (10, 11, "no\nyes"),
    )
    assert str(read(subtitles(*rolled))) == "[0:05] Ann: no\n[0:08] Bob: no no yes\n"


@pytest.mark.parametrize(
    "label", ["[SPEAKER_01]: ", "(speaker 1) ", "SPEAKER_01: ", "P12: ", "Bob: "]
)
def test_an_earlier_label_is_replaced(read, label):
    result = read(subtitles((1, 2, f"{label}Note: begin")))
    assert result.to_text("srt").splitlines()[1] == "Ann: Note: begin"


@pytest.mark.parametrize("header", ["", "WEBVTT\n\n"])
@pytest.mark.parametrize("text", ["It came to\n40", "Open\n9:30 --> 5:15 daily", "1 < 2 and 3 > 2"])
def test_text_that_looks_like_structure(read, header, text):
    result = read(subtitles((1, 2, text), (9, 8.98, "So."), header=header))
    assert [cue.text for cue in result] == [text.replace("\n", " "), "So."]


def test_notes_and_ruby_are_not_speech(read):
    cue = 1, 2, "<ruby>漢<rt>かん</rt></ruby>字\n\nNOTE to do\n0:05 --> cut the cough"
    assert str(read(subtitles(cue, header="WEBVTT\n\n"))) == "[0:01] Ann: 漢字\n"


def test_half_a_character_is_marked_and_another_encoding_is_refused(read):
    cut = subtitles((1, 2, "你好")).encode().replace("好".encode(), "好".encode()[:1])
    assert str(read(cut)) == "[0:01] Ann: 你\ufffd\n"
    for text, encoding in ("Un café", "cp1252"), ("Привет", "cp1251"), ("你好世界", "gbk"):
        with pytest.raises(InputError, match="save it as UTF-8"):
            read(subtitles((1, 2, text)).encode(encoding))
