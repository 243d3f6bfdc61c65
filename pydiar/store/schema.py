"""The tables, which docs/archive.md describes. A new store goes through every format's step."""

import re

APPLICATION = int.from_bytes(b"pydr")
FULL_TEXT_INDEX = (
    "CREATE VIRTUAL TABLE passage_index USING fts5(terms, tokenize = ascii, columnsize = 0)"
)

STEPS = {
    1: f"""
PRAGMA application_id = {APPLICATION};
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'linked', 'sample')),
    name TEXT, digest TEXT NOT NULL, path BLOB, recipe TEXT, duration REAL, turns BLOB NOT NULL,
    calibration TEXT,
    UNIQUE (state, name)
);
CREATE INDEX recordings_by_digest ON recordings (digest);
CREATE INDEX recordings_by_path ON recordings (path);
CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, name_key TEXT UNIQUE,
    corrected INTEGER NOT NULL DEFAULT 0, forgotten INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE clusters (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    label TEXT NOT NULL, talk REAL NOT NULL,
    person INTEGER REFERENCES people, confidence REAL, pinned INTEGER NOT NULL DEFAULT 0,
    UNIQUE (recording, label)
);
CREATE INDEX clusters_by_person ON clusters (person);
CREATE TABLE voiceprints (
    cluster INTEGER PRIMARY KEY REFERENCES clusters ON DELETE CASCADE,
    seconds REAL NOT NULL, vector BLOB NOT NULL, factors BLOB, counts BLOB
);
CREATE TABLE pools (block INTEGER PRIMARY KEY, people INTEGER NOT NULL, rows BLOB NOT NULL)
""",
    2: f"""
CREATE TABLE apart (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    other INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    UNIQUE (person, other)
);
CREATE INDEX apart_by_other ON apart (other);
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, text TEXT NOT NULL,
    space TEXT NOT NULL, changed TEXT NOT NULL, mentioned TEXT NOT NULL
);
CREATE TABLE overwritten (
    correction INTEGER NOT NULL REFERENCES corrections ON DELETE CASCADE,
    source TEXT NOT NULL, key INTEGER NOT NULL, field TEXT, value
);
CREATE INDEX overwritten_by_correction ON overwritten (correction);
ALTER TABLE files ADD COLUMN content TEXT;
CREATE INDEX files_by_content ON files (content);
CREATE INDEX files_by_digest ON files (digest);
ALTER TABLE recordings ADD COLUMN sound_start REAL;
ALTER TABLE recordings ADD COLUMN reported INTEGER NOT NULL DEFAULT 0;
ALTER TABLE recordings ADD COLUMN whole_file INTEGER NOT NULL DEFAULT 0;
UPDATE recordings SET reported = state != 'waiting', whole_file = path NOT NULL;
CREATE TABLE transcripts (
    recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    recogniser TEXT, segments BLOB NOT NULL
);
CREATE TABLE transcript_parts (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    digest TEXT NOT NULL, segments BLOB NOT NULL, PRIMARY KEY (recording, digest)
);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, recording INTEGER NOT NULL REFERENCES recordings,
    speaker TEXT, start REAL NOT NULL, end REAL NOT NULL, text TEXT NOT NULL
);
CREATE INDEX passages_by_speaker ON passages (recording, speaker, start);
{FULL_TEXT_INDEX};
CREATE INDEX recordings_of_format1 ON recordings (duration) WHERE whole_file
""",
}
"""By format, the statements that lead to it from the one before. A released step never changes."""

FORMAT = max(STEPS)


def tables(format: int) -> set[str]:
    statements = "".join(STEPS[step] for step in range(1, format + 1))
    own = set(re.findall(r"CREATE (?:VIRTUAL )?TABLE (\w+)", statements))
    of_fts5 = {f"passage_index_{part}" for part in ("data", "idx", "content", "config")}
    return own | of_fts5 if FULL_TEXT_INDEX in statements else own
