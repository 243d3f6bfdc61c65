import subprocess

import numpy as np
import pytest
import soundfile
from corpora.acting import Actor, cast, perform
from corpora.clones import Clone
from corpora.real_conversations import channel_turns
from corpora.real_voices import source_of
from corpora.sets import Recording, write_set
from corpora.turn_taking import pick_excerpt, read_patterns
from corpora.voices import find_voices, prepare

from pydiar import InputError, Turn
from pydiar.io.rttm import read_rttm, read_uem

RATE = 16_000


def sound(*seconds):
    """Noise and silence in turn."""
    rng = np.random.default_rng(0)
    parts = [rng.normal(0, 0.1 * (1 - i % 2), int(s * RATE)) for i, s in enumerate(seconds)]
    return np.concatenate(parts)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    else:
        soundfile.write(path, content, RATE)


def rttm(recording, *turns):
    return "".join(f"SPEAKER {recording} 1 {a} {d} <NA> <NA> {s} <NA> <NA>\n" for a, d, s in turns)


@pytest.fixture
def librispeech(tmp_path):
    root = tmp_path / "LibriSpeech"
    write(root / "SPEAKERS.TXT", "")
    for speaker, chapter in ("84", "10"), ("84", "11"), ("174", "50"):
        folder = root / "dev-clean" / speaker / chapter
        write(folder / f"{speaker}-{chapter}.trans.txt", "")
        write(folder / f"._{speaker}-{chapter}-0000.flac", "")
        for utterance in range(2):
            write(folder / f"{speaker}-{chapter}-000{utterance}.flac", sound(1, 2, 1))
    return root


def test_a_chapter_is_a_session_with_its_pauses_cut(librispeech):
    voices = find_voices([librispeech / "dev-clean"])
    assert [(voice.name, len(voice.sessions)) for voice in voices] == [("174", 1), ("84", 2)]
    assert len(voices[0].sessions[0].read()) / RATE == 2 * 2.2


def test_prepared_voices_read_as_their_source(librispeech, tmp_path):
    originals = find_voices([librispeech / "dev-clean"])
    for voice in originals:
        prepare(voice, tmp_path / "prepared", 100, opus=False)
    for original, prepared in zip(originals, find_voices([tmp_path / "prepared"]), strict=True):
        assert prepared.name == original.name
        for before, after in zip(original.sessions, prepared.sessions, strict=True):
            np.testing.assert_array_equal(before.read(), after.read())


def test_sessions_share_the_limit(librispeech, tmp_path):
    prepare(find_voices([librispeech / "dev-clean"])[1], tmp_path / "prepared", 3, opus=True)
    (voice,) = find_voices([tmp_path / "prepared"])
    assert [len(session.read()) / RATE for session in voice.sessions] == [1.5, 1.5]


def test_voices_that_cannot_be_used_are_refused(librispeech):
    with pytest.raises(InputError, match="such as LibriSpeech/dev-clean"):
        find_voices([librispeech])
    with pytest.raises(InputError, match="174 is in two folders"):
        find_voices([librispeech / "dev-clean"] * 2)
    soundfile.write(librispeech / "dev-clean/174/50/other.wav", sound(1), 8000)
    with pytest.raises(InputError, match="mono at 16 kHz"):
        find_voices([librispeech / "dev-clean"])[0].sessions[0].read()


def test_a_folder_of_turns_reads_as_one_file(tmp_path):
    first, second = rttm("ES1", (3, 1, "A"), (0, 2, "B")), rttm("IS1", (1, 1, "C"))
    write(tmp_path / "all.rttm", second + first)
    write(tmp_path / "setup/only_words/rttms/test/ES1.rttm", first)
    write(tmp_path / "setup/only_words/rttms/dev/IS1.rttm", second)
    write(tmp_path / "setup/only_words/labs/dev/IS1.lab", "1 2 speech")
    expected = [[(0, 2, "B"), (3, 4, "A")], [(1, 2, "C")]]
    assert read_patterns(tmp_path / "setup") == read_patterns(tmp_path / "all.rttm") == expected

    write(tmp_path / "setup/word_and_vocalsounds/rttms/test/ES1.rttm", first)
    with pytest.raises(InputError, match="ES1 is in both"):
        read_patterns(tmp_path / "setup")
    with pytest.raises(InputError, match="no turns"):
        read_patterns(tmp_path / "setup/only_words/labs")


def test_actors_sound_just_where_the_reference_says(tmp_path):
    for name in "ab":
        write(tmp_path / name / "session.flac", sound(40))
    pattern = [Turn(5 * index, 5 * index + 4, "xy"[index % 2]) for index in range(20)]
    rng, actors = np.random.default_rng(0), [*map(Actor, find_voices([tmp_path]))]
    excerpt = pick_excerpt([pattern], 30, rng)
    roles = cast(excerpt, actors, rng)
    tracks, spoken = perform(excerpt, roles, 30 * RATE, rng)
    np.testing.assert_allclose([t[:2] for t in spoken], [t[:2] for t in excerpt], atol=0.21)
    for actor, track in zip(roles.values(), tracks, strict=True):
        own = [turn for turn in spoken if turn.speaker == actor.name]
        assert sum(turn.duration for turn in own) == pytest.approx(40 - actor.seconds_left)
        for turn in own:
            part = track[round(turn.start * RATE) : round(turn.end * RATE)]
            assert part.any()
            part[:] = 0
        assert not track.any()


def test_a_set_appears_whole_or_not_at_all(tmp_path):
    def recordings(fail):
        yield Recording("a", sound(2), [Turn(1, 9, "Bob"), Turn(-1, 0.5, "Ann"), Turn(3, 4, "Cy")])
        if fail:
            raise InputError("too little speech")

    with pytest.raises(InputError):
        write_set(tmp_path / "set", recordings(fail=True))
    assert not list(tmp_path.iterdir())
    write_set(tmp_path / "set", recordings(fail=False), with_uem=True)
    assert read_rttm(tmp_path / "set/ref.rttm") == {"a": [(0, 0.5, "Ann"), (1, 2, "Bob")]}
    assert read_uem(tmp_path / "set/all.uem") == {"a": [(0, 2)]}
    assert soundfile.info(tmp_path / "set/audio/a.flac").duration == 2


def test_a_clone_is_read_at_its_commit(tmp_path):
    folder = tmp_path / "owner+name"
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for name in "data/a b.txt", "data/c.csv", "other.txt":
        write(folder / name, name)
    for command in "init", "add .", "commit --no-gpg-sign -m first":
        subprocess.run([*git, *command.split()], check=True, capture_output=True)
    write(folder / "data/a b.txt", "changed since")
    clone = Clone(tmp_path, "owner/name", "HEAD")
    assert clone.files("data/", (".txt",)) == {"data/a b.txt": b"data/a b.txt"}
    with pytest.raises(InputError, match="lacks absent"):
        clone.file("absent")
    with pytest.raises(InputError, match="must be a clone of"):
        Clone(tmp_path, "owner/other", "HEAD").files("")


def test_turns_of_a_call_bridge_pauses_and_leave_out_crosstalk():
    left, right = sound(1, 0.2, 0.8, 3), sound(0, 3, 1, 1)
    audio = np.column_stack([left, right + 0.1 * left])
    assert channel_turns(audio, RATE, ["left", "right"]) == [(0, 2, "left"), (3, 4, "right")]


def test_a_name_tells_its_source():
    sources = [*map(source_of, ["f401", "Sherif", "id10270", "ls84"])]
    assert sources == ["telephone", "rooms", "videos", "other"]
