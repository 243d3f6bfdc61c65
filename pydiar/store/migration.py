"""Brings a store of an older format up to date, within its caller's transaction."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import product
from sqlite3 import Connection
from typing import Any

from pydiar.core.calibration import NEURAL, Calibration
from pydiar.models import hub, model
from pydiar.pipelines.presets import build, settle
from pydiar.store import centroids, recipes, schema
from pydiar.store.queries import fact, set_fact
from pydiar.store.validation import from_json, require

_FORMAT1_EMBEDDER = "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"
_FORMAT1_NEURAL_MOST_ALIKE = 0.78
_MOST_SPEAKERS_TRIED = 30


def migrate(db: Connection, format: int) -> None:
    """From that format, which is zero for a new store."""
    for step in range(format + 1, schema.FORMAT + 1):
        for statement in schema.STEPS[step].split(";"):
            db.execute(statement)
        if format and step in _CONVERSIONS:
            _CONVERSIONS[step](db)
        db.execute(f"PRAGMA user_version = {step}")


def _remember_settings(db: Connection) -> None:
    """Format 1 kept no settings, but the id of its space tells a shipped model from a user's own.

    That id stays as a fact, by which `settings` knows such a model when it is given.
    """
    db.execute("DELETE FROM files WHERE digest NOT IN (SELECT digest FROM recordings)")
    _convert_calibrations(db)
    preset, space = _convert_recipes(db), fact(db, "space")
    if not space or space.startswith("given:"):
        return
    set_fact(db, "format1_space", space)
    shipped = {"model": hub.digest(model.FORMAT1_SHIPPED), "shipped": True}
    if space == f"onnx:{_FORMAT1_EMBEDDER[:16]}":
        set_fact(db, "settings", shipped | {"preset": "neural", "embedder": _FORMAT1_EMBEDDER})
    elif space.startswith("onnx:"):
        set_fact(db, "settings", shipped)
    elif space == (loaded := model.load_model(model.FORMAT1_SHIPPED)).format1_id:
        pipeline = build(settle(preset=preset, model=model.FORMAT1_SHIPPED))
        set_fact(db, "settings", shipped | {"preset": preset})
        set_fact(db, "space", pipeline.embedder.space_id)
        set_fact(db, "jfa", loaded.jfa_id)
    else:
        set_fact(db, "settings", {"preset": preset})


def _convert_calibrations(db: Connection) -> None:
    """Format 1 described cosines by other figures. Only a neural embedder's offset carries over."""
    query = "SELECT id, calibration FROM recordings WHERE calibration NOT NULL"
    for recording, text in db.execute(query).fetchall():
        old, new = from_json(text, "calibration"), Calibration()
        require(isinstance(old, dict), "calibration")
        if old.get("most_alike") == _FORMAT1_NEURAL_MOST_ALIKE:
            new = replace(NEURAL, offset=old.get("offset"))
        query = "UPDATE recordings SET calibration = ? WHERE id = ?"
        db.execute(query, (json.dumps(asdict(new)), recording))
    centroids.rebuild(db, [person for (person,) in db.execute("SELECT id FROM people")])


def _convert_recipes(db: Connection) -> str:
    """Finds the options behind each checksum. Returns "paper" if most had that, or else "fast"."""
    counts = range(1, _MOST_SPEAKERS_TRIED + 1)
    options: dict[str, dict[str, Any]] = {
        recipes.format1_checksum(preset, speakers): {"preset": preset, "speakers": speakers}
        for preset in ("fast", "neural", "paper")
        for speakers in (None, *product(counts, counts))
    }
    votes = {"fast": 0, "paper": 0}
    query = "SELECT recipe, count(*) FROM recordings WHERE state != 'sample' GROUP BY recipe"
    for checksum, recordings in db.execute(query).fetchall():
        found = options.get(checksum, {"format1": checksum})
        if found.get("preset") in votes:
            votes[found["preset"]] += recordings
        query = "UPDATE recordings SET recipe = ? WHERE recipe = ?"
        db.execute(query, (recipes.as_text(found), checksum))
    return max(votes, key=votes.__getitem__)


_CONVERSIONS: dict[int, Callable[[Connection], None]] = {2: _remember_settings}
"""By format, what its step does besides its SQL."""
