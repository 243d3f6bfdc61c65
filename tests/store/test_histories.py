"""Any history of operations keeps what a store promises.

The files are real, but a stand-in diarizes them: the level of each second names its speaker.
"""

import os
import re
import shutil
import sqlite3
import tempfile
import zlib
from contextlib import closing
from functools import wraps
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from made_up import WIDTH, contents, turns, voice

import pydiar
from pydiar import Diarization, InputError, Store, Turn
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import joined
from pydiar.io.identity import stamp_of
from pydiar.io.tracks import sound_of
from pydiar.pipelines.pipeline import Pipeline
from pydiar.store import apart, centroids, database, incremental

RATE = 4000
casts = st.lists(st.integers(1, 5), max_size=3)
picks = st.integers(0, 50)
names = st.sampled_from(["Ann", "Bob", "Zoë Roy", "Dan"])
files = st.sampled_from(["a.wav", "b.wav", "a.flac", "sub/a.wav"])


def summarize(pipeline, recording, task):
    levels = soundfile.read(task.source, dtype="int16")[0][1::RATE].tolist()
    spoken = [Turn(n, n + 1, f"S{n + 1}") for n, level in enumerate(levels) if level]
    spoken, sound = tuple(task.turns or spoken), sound_of(task.source)
    first = {turn.speaker: levels[int(turn.start)] for turn in reversed(spoken)}
    noise = np.random.default_rng(int(sound.digest, 16)).normal(0, 0.4, (len(first), WIDTH))
    vectors = np.reshape([voice(person) for person in first.values()], noise.shape) + noise
    seconds, space = np.full(len(first), 60.0), pipeline.embedder.space_id
    table = SpeakerTable(tuple(first), vectors.astype(np.float32), seconds, space)
    sound = sound._replace(stamp=stamp_of(task.source))
    return Diarization(recording, spoken, len(levels), task.source, table, sound=sound)


def speech(one):
    return joined(Turn(start, end, "") for start, end, _ in one)


class Killed(BaseException):
    pass


def correction(method):
    """Notes how the rule changed what is expected, and the store before and after it."""

    @wraps(method)
    def noted(self, **arguments):
        expected, before = [dict(one) for one in self.expectations()], contents(self.store)
        method(self, **arguments)
        self.drop_absent_pairs()
        if (after := contents(self.store)) != before:
            earlier = [
                {key: old.get(key) for key in {*old, *new} if old.get(key) != new.get(key)}
                for old, new in zip(expected, self.expectations(), strict=True)
            ]
            self.corrections[self.store.history()[0].number] = earlier, before, after

    return noted


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        (self.folder / "sub").mkdir()
        self.store, self.takes = Store(self.folder / "index"), 0
        self.digests = {}  # By recording.
        self.names = {}  # By id.
        self.pins = {}  # By recording and cluster.
        self.words, self.erased = {}, set()  # The first by recording.
        self.pairs = {}  # Of people who are apart.
        self.corrections = {}  # By number.
        self.forgotten, self.seen, self.retired, self.returned = set(), set(), set(), set()

    def teardown(self):
        shutil.rmtree(self.folder)

    def record(self, file, cast):
        self.takes += 1
        samples = np.repeat([*cast, 0], RATE).astype(np.int16)
        samples[0] = self.takes
        soundfile.write(self.folder / file, samples, RATE)
        return self.folder / file

    def pick(self, among, number):
        return sorted(among)[number % len(among)]

    def people(self):
        return {one.id for one in self.store.people.list()}

    def remembered(self):
        return self.people() - self.forgotten

    def expectations(self):
        return self.names, self.pins, self.pairs

    def drop_absent_pairs(self):
        present = self.remembered()
        self.pairs = {pair: True for pair in self.pairs if pair <= present}

    def drop_final_corrections(self):
        left = {one.number for one in self.store.history()}
        self.corrections = {n: one for n, one in self.corrections.items() if n in left}

    def owners(self):
        return {one[:2]: who for who in self.people() for one in self.store.people.show(who)}

    def audio(self):
        return sorted(
            path for path in self.folder.rglob("[abm]*.*") if path.suffix in (".wav", ".flac")
        )

    def link(self, paths, **options):
        before = turns(self.store) if self.takes > 1 else {}
        owners = self.owners() if self.pairs else {}
        added = pydiar.link(paths, store=self.store, only_new=True, jobs=1, **options)
        now = self.store.archive()
        digests = {name: one.sound.digest for name, one in now.items()}
        replaced = {name for name in self.digests if digests[name] != self.digests[name]}
        assert len(replaced) <= options.get("replace", 0)
        self.drop(replaced)
        after = self.owners()
        for pair in self.pairs:
            kept = [key for key in owners if key[0] not in replaced]
            one, other = ({after[key] for key in kept if owners[key] == who} for who in pair)
            assert one.isdisjoint(other)
        if replaced:
            self.drop_final_corrections()
            self.drop_absent_pairs()
        if not options.get("relink"):
            assert all(now[name].turns == before[name] for name in before.keys() - replaced)
        given = {sound_of(path).digest for path in paths if not added.failures}
        assert given <= {*digests.values()}
        assert {one.sound.digest for one in added.values()} == given - self.returned
        self.digests, self.returned = digests, self.returned | given

    def drop(self, recordings):
        self.erased.update(*(self.words.pop(name, ()) for name in recordings))
        self.returned -= {self.digests.pop(name) for name in recordings}
        self.pins = {key: one for key, one in self.pins.items() if key[0] not in recordings}

    @initialize(cast=casts)
    def begin(self, cast):
        self.link([self.record("a.wav", cast)])
        self.keep_words(0)

    @rule(file=files, cast=casts, replace=st.booleans(), relink=st.booleans())
    def add(self, file, cast, replace, relink):
        self.link([self.record(file, cast)], replace=replace, relink=relink)

    @rule(file=files, cast=casts)
    def add_and_be_killed(self, file, cast):
        def killed(_):
            raise Killed

        with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
            patch.setattr(incremental, "admit_waiting", killed)
            pydiar.link(self.record(file, cast), store=self.store, jobs=1)

    @rule(number=picks, in_place=st.booleans())
    def tag_or_convert(self, number, in_place):
        path = self.pick(self.audio(), number)
        samples = soundfile.read(path, dtype="int16")[0]
        path.unlink()
        path = path if in_place else self.folder / f"m{self.takes}.flac"
        self.takes += 1
        with soundfile.SoundFile(path, "w", RATE, 1) as file:
            file.title = f"take {self.takes}"
            file.write(samples)
        self.link([path])

    @rule(relink=st.booleans())
    def link_everything(self, relink):
        self.link(self.audio(), relink=relink)

    @rule(options=st.sampled_from([{}, {"people": 2}, {"threshold": 1 - 1e-15}]))
    def relink(self, options):
        self.link([], relink=True, **options)

    @precondition(lambda self: self.digests)
    @rule(number=picks)
    def remove(self, number):
        name = self.pick(self.digests, number)
        present = set(self.store[name].speakers)
        self.store.remove(name)
        self.drop([name])
        content = (self.store.folder / database.FILE).read_bytes()
        # FTS5 stores only the end of a term that starts like the one before it.
        assert not [word for word in self.erased if word[-6:].encode() in content]
        remaining = self.people()
        assert all(one in remaining or name in present for one, name in self.names.items())
        self.names = {one: name for one, name in self.names.items() if one in remaining}
        self.drop_final_corrections()
        self.drop_absent_pairs()
        assert not any(f" of {name} " in one.text for one in self.store.history())

    @precondition(lambda self: self.digests)
    @rule(number=picks)
    def keep_words(self, number):
        name, self.takes = self.pick(self.digests, number), self.takes + 1
        said = [f"w{zlib.crc32(f'{self.takes} {n}'.encode()):08x}" for n in range(12)]
        words = [{"word": w, "start": n / 4, "end": n / 4 + 0.2} for n, w in enumerate(said)]
        pydiar.attribute({"words": words}, self.store, recording=name, keep=True)
        self.erased.update(self.words.get(name, ()))
        self.words[name] = said

    @rule(without_missing=st.booleans())
    def recompute(self, without_missing):
        before = turns(self.store), self.store.people.list()
        try:
            self.store.recompute(without_missing=without_missing, jobs=1)
        except InputError as error:
            assert "is gone" in str(error) and not without_missing
        assert (turns(self.store), self.store.people.list()) == before

    @precondition(lambda self: self.remembered())
    @rule(number=picks, name=names | st.just(""))
    @correction
    def name(self, number, name):
        person = self.pick(self.remembered(), number)
        if any(name == taken and one != person for one, taken in self.names.items()):
            with pytest.raises(InputError, match="already called"):
                self.store.people.name(person, name)
        else:
            self.store.people.name(person, name)
            self.names = {one: n for one, n in (self.names | {person: name}).items() if n}

    @rule(name=names, who=st.integers(1, 5))
    @correction
    def enroll(self, name, who):
        sample = self.record(f"sample{self.takes}.wav", [who])
        person = self.store.people.enroll(name, sample)
        assert self.names.setdefault(person, name) == name
        assert person not in self.forgotten

    @rule(who=st.integers(1, 5))
    def find(self, who):
        before = (self.store.folder / database.FILE).read_bytes()
        (match,) = self.store.people.find(self.record("clip.wav", [who]))
        assert match.id in {None, *self.remembered()}
        assert (self.store.folder / database.FILE).read_bytes() == before

    @precondition(lambda self: len(self.remembered()) > 1)
    @rule(first=picks, second=picks)
    @correction
    def merge(self, first, second):
        kept = self.pick(self.remembered(), first)
        gone = self.pick(self.remembered() - {kept}, second)
        if {kept, gone} <= self.names.keys():
            with pytest.raises(InputError, match="both have names"):
                self.store.people.merge(kept, gone)
            return
        theirs = [one[:2] for person in (kept, gone) for one in self.store.people.show(person)]
        self.store.people.merge(kept, gone)
        self.pins |= dict.fromkeys(theirs, kept)
        if gone in self.names:
            self.names[kept] = self.names.pop(gone)
        pairs = (frozenset(kept if one == gone else one for one in pair) for pair in self.pairs)
        self.pairs = {pair: True for pair in pairs if len(pair) == 2}

    @precondition(lambda self: len(self.remembered()) > 1)
    @rule(first=picks, second=picks)
    @correction
    def apart(self, first, second):
        one = self.pick(self.remembered(), first)
        other = self.pick(self.remembered() - {one}, second)
        self.store.people.apart(one, other)
        self.pairs[frozenset([one, other])] = True

    @precondition(lambda self: self.corrections)
    @rule(steps=st.integers(1, 3))
    def undo(self, steps):
        for number in sorted(self.corrections, reverse=True)[:steps]:
            earlier, before, after = self.corrections.pop(number)
            untouched_since = contents(self.store) == after
            assert Store(self.store.folder).undo().number == number
            assert not untouched_since or contents(self.store) == before
            for expected, values in zip(self.expectations(), earlier, strict=True):
                expected.update(values)
                for key in (key for key in values if values[key] is None):
                    del expected[key]
            self.retired -= {f"P{person[0]}" for person in before["people"]}
        self.drop_absent_pairs()

    @precondition(lambda self: any(self.store.values()))
    @rule(which=picks, to=st.just(None) | picks, stretch=st.booleans())
    @correction
    def assign(self, which, to, stretch):
        everywhere = [one for person in self.people() for one in self.store.people.show(person)]
        recording, cluster, _, _, spoken = self.pick(everywhere, which)
        person = self.pick(self.remembered(), to) if to and self.remembered() else "new"
        time = (spoken[0].start, spoken[0].start + spoken[0].duration / 2) if stretch else None
        before = speech(self.store[recording])
        donor, is_new = self.owners()[recording, cluster], person == "new"
        person = self.store.people.assign(recording, person, speaker=cluster, time=time)
        if is_new:
            self.pairs[frozenset([donor, person])] = True
        assert speech(self.store[recording]) == before
        if time:
            shown = self.store.people.show(person)
            (cluster,) = (a.cluster for a in shown if a[0] == recording and a.turns[0][:2] == time)
        self.pins[recording, cluster] = person

    @precondition(lambda self: self.people())
    @rule(number=picks)
    def forget(self, number):
        person = self.pick(self.people(), number)
        self.store.people.forget(person)
        self.forgotten.add(person)
        traces = "|".join(filter(None, [person, self.names.pop(person, None)]))
        self.drop_final_corrections()
        self.drop_absent_pairs()
        assert not any(re.search(rf"\b({traces})\b", one.text) for one in self.store.history())

    @rule()
    def report_and_export(self):
        pydiar.report(self.store, self.folder / "report.html", clips=0)
        self.store.archive().write(self.folder / "turns.json")

    @invariant()
    def nothing_is_lost_and_no_id_comes_back(self):
        everyone = self.store.people.list()
        ids = {one.id for one in everyone}
        assert {name: one.sound.digest for name, one in self.store.items()} == self.digests
        assert len({*self.digests.values()}) == len(self.digests)
        assert {one.id: one.name for one in everyone if one.name} == self.names
        assert {one.id for one in everyone if one.forgotten} == self.forgotten & ids
        assert not ids & self.retired
        self.retired, self.seen = self.retired | (self.seen - ids), ids
        for key, person in self.pins.items():
            assert key in [one[:2] for one in self.store.people.show(person)]

    @invariant()
    def words_are_found_under_whoever_speaks_then(self):
        for name, one in self.store.archive().items():
            words = self.store.transcript(name).words
            assert [word.text for word in words] == self.words.get(name, [])
            for start, end, text, speaker in words:
                (hit,) = self.store.search(text, person=speaker)
                assert (hit.recording, hit.person) == (name, speaker)
                during = [turn.speaker for turn in one if turn.start <= start and end <= turn.end]
                assert during in ([], [speaker])
        assert not any(self.store.search(word) for word in sorted(self.erased)[:5])

    @invariant()
    def corrections_and_pairs_are_kept(self):
        assert [one.number for one in self.store.history()] == sorted(self.corrections)[::-1]
        with database.reading(self.store.folder) as db:
            assert {frozenset([f"P{a}", f"P{b}"]) for a, b in apart.pairs(db)} == {*self.pairs}

    @invariant()
    def the_file_is_consistent(self):
        with closing(sqlite3.connect(self.store.folder / database.FILE)) as db:
            assert not db.execute("PRAGMA foreign_key_check").fetchall()
            assert not db.execute(
                "SELECT 1 FROM voiceprints JOIN clusters ON cluster = clusters.id"
                " JOIN people ON person = people.id WHERE forgotten"
            ).fetchall()
            kept = stored_centroids(db)
            db.execute("DELETE FROM pools")  # It is never committed.
            centroids.rebuild(db, [person for (person,) in db.execute("SELECT id FROM people")])
            np.testing.assert_allclose(kept, stored_centroids(db), rtol=1e-3, atol=1e-3)


def stored_centroids(db):
    blob = b"".join(rows for (rows,) in db.execute("SELECT rows FROM pools"))
    rows = np.frombuffer(blob, "<f4").reshape(-1, WIDTH + 1)
    return np.column_stack([np.arange(len(rows)), rows])[rows.any(axis=1)]


@pytest.mark.filterwarnings("ignore::pydiar.errors.PydiarWarning")
def test_any_history(monkeypatch):
    monkeypatch.setattr(Pipeline, "summarize", summarize)
    monkeypatch.setattr("pydiar.store.settings._copy", lambda *_: None)
    chosen = settings(
        max_examples=int(os.environ.get("PYDIAR_FUZZ_ROUNDS", 10)),
        stateful_step_count=30,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(0)(History), settings=chosen)
