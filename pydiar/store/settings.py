"""The settings that a store remembers, and its copies of the models that they name."""

import logging
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import Any, cast

from pydiar.diarization.ib.combination import Combination
from pydiar.embedding import function
from pydiar.errors import InputError
from pydiar.io.files import explained
from pydiar.io.output import replacing
from pydiar.linking.base import LinkOptions
from pydiar.models import hub, model
from pydiar.pipelines import neural
from pydiar.pipelines.options import Options, Settings
from pydiar.pipelines.pipeline import Pipeline
from pydiar.pipelines.presets import DEFAULT_PRESET, PRESETS, build, settle
from pydiar.store import database, embeddings
from pydiar.store.queries import fact, fact_fields, set_fact
from pydiar.store.validation import require

_log = logging.getLogger(__name__)

CURRENT_MODEL = "default"
"""As the name of a model: the one that is shipped, in place of the store's own."""
_BY_FUNCTION = (
    "the store's embeddings were made by a Python function, of which it has no copy; give the same"
    " one as embedder=, or recompute the store with another embedder or with --preset fast"
)
_SUFFIXES = {"model": ".npz", "embedder": ".onnx"}
_STREAMS = "streams", "features"
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("preset", "model", "embedder", "realign", "distance"), str),
    **dict.fromkeys(_STREAMS, dict),
    "shipped": bool,
    "threshold": float,
}


def pipeline_of(
    folder: Path,
    given: Options,
    linking: LinkOptions | None = None,
    relink: bool = False,
    upgrade: bool = False,
) -> Pipeline:
    """From the options that are given and, for the rest, those that the store remembers.

    With `upgrade`, the shipped model takes the place of an older shipped one.
    """
    kept: dict[str, Any] = {}
    by_function = False
    if database.exists(folder):
        with database.reading(folder) as db:
            kept = _remembered(db, "settings") | _remembered(db, "linking")
            by_function = _is_by_function(db)
    options = {name: value for name, value in given.items() if value is not None}
    if options.get("model") == CURRENT_MODEL and not Path(CURRENT_MODEL).exists():
        del options["model"]
    elif "model" not in options and "model" in kept and not (upgrade and kept.get("shipped")):
        options["model"] = _model_file(folder, kept["model"])
    implied = (name for name, preset in PRESETS.items() if options.keys() & {*preset.options})
    preset = options.get("preset") or next(implied, kept.get("preset"))
    if callable(options.get("embedder")):
        preset = options.get("preset") or DEFAULT_PRESET
    elif upgrade and by_function and not options.keys() & {"preset", "embedder"}:
        raise InputError(_BY_FUNCTION)
    if preset == kept.get("preset"):
        options = _own_options(folder, kept, options) | options
    if kept.get("linked_as", preset or "fast") == (preset or "fast"):
        linking = _with_remembered(linking or LinkOptions(), kept, relink)
    return build(settle(linking, **cast(Options, options)))


def fits(db: Connection, pipeline: Pipeline) -> bool:
    """Whether its embeddings can be compared with the stored ones."""
    if embeddings.fits(db, pipeline.embedder.space_id):
        return True
    old = fact(db, "format1_space")
    return bool(old) and old == _format1_space(pipeline.settings)


def require_fit(db: Connection, pipeline: Pipeline) -> None:
    if fits(db, pipeline):
        return
    if _is_by_function(db):
        raise InputError(_BY_FUNCTION)
    if not _is_complete(_remembered(db, "settings")):
        raise InputError(
            "the store's embeddings were made with a model that it has no copy of; give that"
            " --model or --embedder once, with its --preset, or run `pydiar store recompute`,"
            " which keeps ids and names"
        )
    embeddings.require_fit(db, pipeline.embedder.space_id)


def adopt(folder: Path, pipeline: Pipeline) -> None:
    """A store that does not know what made its embeddings remembers a pipeline that fits them."""
    with database.reading(folder) as db:
        unknown = fact(db, "space") == fact(db, "format1_space")
        unknown = unknown or not _is_complete(_remembered(db, "settings"))
        if not (unknown and embeddings.exist(db) and fits(db, pipeline)):
            return
    if database.is_writable(folder):
        described = copied_into(folder, pipeline)
        with database.writing(folder) as db:
            remember(db, pipeline, described)


def copied_into(folder: Path, pipeline: Pipeline) -> dict[str, Any]:
    """Copies its models into the store, and returns its settings for `remember`."""
    settings = pipeline.settings
    files = {"model": settings.model or model.SHIPPED}
    described: dict[str, Any] = {"preset": settings.preset}
    if isinstance(own := settings.own, neural.Choice):
        files["embedder"] = hub.fetch(own.embedder)
    elif isinstance(own, Combination):
        described |= _lasting(own)
    for name, source in files.items():
        described[name] = hub.digest(source)
        _copy(source, _copy_in(folder, name, described[name]))
    with database.reading(folder) as db:
        kept = _remembered(db, "settings")
    was_shipped = kept.get("shipped", False) and kept.get("model") == described["model"]
    return described | {"shipped": was_shipped or _shipped(described["model"]) is not None}


def remember(db: Connection, pipeline: Pipeline, described: dict[str, Any]) -> None:
    """In the transaction that saves embeddings from this pipeline, and before them."""
    require_fit(db, pipeline)
    if not embeddings.exist(db):
        db.execute("DELETE FROM facts WHERE name = 'format1_space'")
    elif fact(db, "space") != pipeline.embedder.space_id:
        set_fact(db, "space", pipeline.embedder.space_id)
        set_fact(db, "jfa", model.load_model(pipeline.settings.model).jfa_id)
    set_fact(db, "settings", described)


def remember_linking(db: Connection, settings: Settings) -> None:
    """Of a run that links the whole store. A number of people holds for that run only."""
    threshold, distance = settings.linking.threshold, settings.linking.distance
    chosen = {"threshold": None if threshold is None else float(threshold), "distance": distance}
    chosen = {name: value for name, value in chosen.items() if value is not None}
    set_fact(db, "linking", chosen | {"linked_as": settings.preset})


def note_an_older_model(folder: Path, settings: Settings) -> None:
    with database.reading(folder) as db:
        kept = _remembered(db, "settings")
    shipped = kept.get("shipped") and _is_complete(kept)
    if shipped and settings.model and kept["model"] == hub.digest(settings.model) != _current():
        _log.info(
            "this store goes on under the older model that made it;"
            " `pydiar store recompute` moves it to the current one"
        )


def _remembered(db: Connection, name: str) -> dict[str, Any]:
    kept = fact_fields(db, name)
    require(all(isinstance(kept[key], _TYPES.get(key, object)) for key in kept), "settings")
    digests = (kept[key] for key in _SUFFIXES if key in kept)
    require(all(re.fullmatch("[0-9a-f]{64}", digest) for digest in digests), "settings")
    require(all(isinstance(path, str) for path in kept.get("features", {}).values()), "settings")
    return kept


def _is_by_function(db: Connection) -> bool:
    return embeddings.exist(db) and fact(db, "space").startswith(function.PREFIX)


def _is_complete(kept: dict[str, Any]) -> bool:
    return {"preset", "model"} <= kept.keys()


def _own_options(folder: Path, kept: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Those of the remembered preset. Streams and their features are remembered or given whole."""
    names = ["preset"]
    if "config" not in given:
        names += ["realign", *(() if given.keys() & {"streams", "features"} else _STREAMS)]
    options = {name: kept[name] for name in names if name in kept}
    if "embedder" in kept and "embedder" not in given:
        copy = _copy_in(folder, "embedder", kept["embedder"])
        # Workers on other machines fetch the default for themselves.
        if kept["embedder"] != hub.EMBEDDER.sha256:
            options["embedder"] = _present(copy)
    return options


def _with_remembered(linking: LinkOptions, kept: dict[str, Any], relink: bool) -> LinkOptions:
    """A distance, and the paper preset's threshold for it, only serve to link everything anew."""
    distance = linking.distance or (kept.get("distance") if relink else None)
    applies = kept.get("linked_as") != "paper" or (relink and distance == kept.get("distance"))
    if applies and linking.threshold is None and linking.people is None:
        linking = replace(linking, threshold=kept.get("threshold"))
    return replace(linking, distance=distance)


def _lasting(combination: Combination) -> dict[str, Any]:
    """Without features that were given as an array or a file, which are one recording's."""
    folders = {
        name: str(Path(source).absolute())
        for name, source in combination.own.items()
        if isinstance(source, str | os.PathLike) and Path(source).is_dir()
    }
    streams = {
        name: float(weight)
        for name, weight in combination.weights.items()
        if name in folders or name not in combination.own
    }
    chosen = {"streams": streams, "features": folders} if any(streams.values()) else {}
    return chosen | {"realign": combination.realign}


def _format1_space(settings: Settings) -> str | None:
    """What format 1 called the space of these settings, if it could hold their embeddings."""
    loaded = model.load_model(settings.model)
    now, then = loaded.configs[settings.preset], model.FORMAT1_CONFIGS[settings.preset]
    if settings.function or (now.features, now.embedding) != (then.features, then.embedding):
        return None
    if isinstance(settings.own, neural.Choice):
        return f"onnx:{hub.digest(hub.fetch(settings.own.embedder))[:16]}"
    return loaded.format1_id


def _current() -> str:
    return hub.digest(model.SHIPPED)


def _shipped(digest: str) -> Path | None:
    files = model.SHIPPED, model.FORMAT1_SHIPPED
    return next((file for file in files if hub.digest(file) == digest), None)


def _model_file(folder: Path, digest: str) -> Path | None:
    """None for the current model, which workers on other machines have for themselves."""
    if digest == _current():
        return None
    return _shipped(digest) or _present(_copy_in(folder, "model", digest))


def _copy_in(folder: Path, what: str, digest: str) -> Path:
    return folder / f"{what}-{digest[:16]}{_SUFFIXES[what]}"


def _present(copy: Path) -> Path:
    if not copy.is_file():
        raise InputError(
            f"{copy}: the store's copy of its model is gone; put it back, give the original with"
            " --model or --embedder, or run `pydiar store recompute` with another"
        )
    return copy


def _copy(source: Path, target: Path) -> None:
    with explained(target, "written"):
        if target.is_file() and target.stat().st_size == source.stat().st_size:
            return
        with replacing(target) as temporary, source.open("rb") as original:
            temporary.touch(0o600)
            with temporary.open("wb") as file:
                shutil.copyfileobj(original, file, 2**20)
                file.flush()
                os.fsync(file.fileno())
