"""Pairs recordings with their turns in a reference."""

import warnings
from collections.abc import Mapping

from pydiar.core.timeline import Turn
from pydiar.errors import InputError, PydiarWarning
from pydiar.io.files import PathLike
from pydiar.io.rttm import read_rttm
from pydiar.io.sources import File, named_after


def with_reference(
    paths: Mapping[str, File], reference: PathLike
) -> dict[str, tuple[File, list[Turn]]]:
    """The recordings that have both audio and turns. A warning names the others."""
    turns = read_rttm(reference)
    paths = named_after(paths, turns)
    unlabelled = ", ".join(name for name in paths if name not in turns)
    without_audio = ", ".join(name for name in turns if name not in paths)
    if not paths.keys() & turns.keys():
        raise InputError(
            f"{reference}: has none of the recordings {unlabelled:.300}; an id is a file's name"
            f" without its suffix, and the reference has {without_audio or 'no turns':.300}"
        )
    for names, lack in (unlabelled, "not in the reference"), (without_audio, "without audio"):
        if names:
            warnings.warn(f"recordings {lack}, so left out: {names}", PydiarWarning, stacklevel=3)
    return {name: (path, turns[name]) for name, path in paths.items() if name in turns}
