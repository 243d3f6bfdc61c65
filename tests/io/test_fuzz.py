"""Whatever is done to a file, its reader gives a result or an InputError."""

import contextlib
import json
import os
import random
import re
import struct

import numpy as np
import pytest
import soundfile

from pydiar.errors import InputError
from pydiar.evaluation.metrics import score
from pydiar.io.audio import open_audio
from pydiar.io.features import read_features
from pydiar.words.attribution import attribute

pytestmark = pytest.mark.filterwarnings("ignore::pydiar.errors.PydiarWarning")

ROUNDS = int(os.environ.get("PYDIAR_FUZZ_ROUNDS", 100))
TURNS = {"a": [(0, 2, "A"), (2, 5, "B")]}
ODD = [
    *("", "-1", "0", "1e400", "1e-400", "nan", "NaN", "Infinity", "9" * 30, "\u0663", "²", "1_0"),
    *(
        "null",
        "true",
        "[]",
        "{}",
        '""',
        '"\\ud800"',
        "[[1]]",
        "\n",
        "\r",
        " ",
        "\0",
        "-->",
        ";;",
        "<",
    ),
]
WORD = {"word": "hi", "start": 0.5, "end": 1}
TOKEN = {"text": " hi", "offsets": {"from": 500, "to": 900}}


def transcribed(path):
    result = attribute(path, TURNS)
    return [result.to_text(format) for format in ("json", "srt", "vtt", "txt")]


TEXTS = {
    "rttm": ("SPEAKER a 1 0.5 1 <NA> <NA> A <NA> <NA>\n" * 2, lambda path: score(path, path)),
    "uem": ("a 1 0.5 4\na 1 5 6\n", lambda path: score(TURNS, TURNS, uem=path)),
    "srt": ("1\n00:00:01,000 --> 00:00:02,000\n<i>hi</i>\n\n" * 2, transcribed),
    "vtt": ("WEBVTT\n\n" + "a\n00:01.000 --> 00:02.000\n<v A>&lt;\n\nNOTE\n\n" * 2, transcribed),
    "json": (
        json.dumps({"segments": [{**WORD, "text": "hi hi", "words": [WORD] * 2}], "words": [WORD]}),
        transcribed,
    ),
    "chunks.json": (
        json.dumps({"chunks": [{"timestamp": [0.5, None], "text": "a"}] * 2}),
        transcribed,
    ),
    "cpp.json": (
        json.dumps({"transcription": [{**TOKEN, "tokens": [TOKEN] * 2}] * 2}),
        transcribed,
    ),
    "words.json": (json.dumps({"text": "Hi. Hi.", "words": [WORD] * 2}), transcribed),
}


@pytest.mark.parametrize("suffix", TEXTS)
def test_mangled_text(tmp_path, suffix):
    text, read = TEXTS[suffix]
    path, rng = tmp_path / f"a.{suffix}", random.Random(0)
    path.write_text(text)
    assert read(path)
    for _ in range(ROUNDS):
        tokens = re.findall(r'"\w*"|[\w.]+|.', text, re.DOTALL)
        for _ in range(rng.randint(1, 2)):
            tokens[rng.randrange(len(tokens))] = rng.choice(rng.choice([ODD, ODD, tokens]))
        path.write_bytes("".join(tokens).encode())
        with contextlib.suppress(InputError):
            read(path)


def mangled(whole, rng):
    data = bytearray(whole[: rng.choice([len(whole), rng.randint(1, len(whole))])])
    for _ in range(rng.randint(1, 3)):
        data[rng.randrange(min(len(data), rng.choice([12, 48, 200, 10**6])))] = rng.randrange(256)
    return data


@pytest.mark.parametrize("suffix", ["wav", "flac", "aiff", "nist", "mp3", "ogg"])
def test_mangled_audio(tmp_path, suffix):
    path, rng = tmp_path / f"a.{suffix}", random.Random(0)
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, (6000, 2)), 16_000)
    whole = path.read_bytes()
    for _ in range(ROUNDS // 4):
        path.write_bytes(mangled(whole, rng))
        with contextlib.suppress(InputError):
            assert np.isfinite(open_audio(path).mono()).all()


@pytest.mark.filterwarnings("ignore:Data type alias:DeprecationWarning")
@pytest.mark.parametrize("kind", ["htk", "compressed.htk", "npy"])
def test_mangled_features(tmp_path, kind):
    path, rng, rows = tmp_path / f"a.{kind}", random.Random(0), np.ones((50, 2), ">f4")
    if kind == "npy":
        np.save(path, rows)
    else:
        sizes = (50, 100_000, 8, 9) if kind == "htk" else (100, 100_000, 4, 9 | 0o2000)
        path.write_bytes(struct.pack(">iiHH", *sizes) + rows.tobytes())
    whole = path.read_bytes()
    assert read_features(path, "a", 70).shape == (70, 2)
    for _ in range(3 * ROUNDS):
        path.write_bytes(mangled(whole, rng))
        with contextlib.suppress(InputError):
            assert np.isfinite(read_features(path, "a", 70)).all()
