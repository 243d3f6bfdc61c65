"""Another tool's turns and speaker embeddings, made ready to link."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from pydiar._utils.arrays import Floats, Ints, unit
from pydiar.core.calibration import NEURAL
from pydiar.core.speakers import SpeakerTable
from pydiar.core.timeline import Turn, joined
from pydiar.errors import InputError
from pydiar.io.folders import safe_id
from pydiar.results.display import talk_times
from pydiar.results.types import Diarization

_PREFIX = "given:"
_USUAL_NON_TARGET_COSINE = 0.2
_MOST_SPEAKERS = 1000
_CLEAR_GAP = 2.0


def with_embeddings(
    recording: str,
    turns: Iterable[tuple[float, float, str]],
    embeddings: Mapping[str, ArrayLike],
    *,
    model: str,
) -> Diarization:
    """Makes another tool's result ready for `link`, which then needs no audio.

    Args:
        recording: The recording's id.
        turns: Its turns, as (start, end, speaker) in seconds.
        embeddings: One vector for each speaker. Give zeros for a speaker who has none.
        model: Any name for what made the vectors. Only vectors of one name are compared.

    Returns:
        The turns, with their embeddings.

    Raises:
        InputError: If a turn's times are impossible, a speaker has no vector, or the vectors are
            not finite or differ in length.
    """
    result = Diarization(safe_id(recording), tuple(joined(checked_turns(recording, turns))))
    if not result.turns:
        return result
    if not isinstance(embeddings, Mapping):
        raise InputError(f"{recording}: give the embeddings by speaker, as a dict")
    given = {str(speaker): vector for speaker, vector in embeddings.items()}
    if missing := [speaker for speaker in result.speakers if speaker not in given]:
        raise InputError(f"{recording}: has no embedding for {', '.join(missing):.300}")
    try:
        vectors = np.array([np.squeeze(given[s]) for s in result.speakers], np.float32)
    except (TypeError, ValueError):
        vectors = np.empty(0, np.float32)
    if vectors.ndim != 2 or vectors.shape[1] < 2:
        raise InputError(f"{recording}: each embedding must be one vector, all of one length")
    for speaker, vector in zip(result.speakers, vectors, strict=True):
        if not np.isfinite(vector).all():
            raise InputError(
                f"{recording}: the embedding of {speaker} is not finite; give zeros for none"
            )
    talk = talk_times(result)
    seconds = np.array([talk[speaker] for speaker in result.speakers]) * vectors.any(axis=1)
    space = f"{_PREFIX}{model}:{vectors.shape[1]}"
    return replace(
        result, speaker_table=SpeakerTable(result.speakers, unit(vectors), seconds, space)
    )


def checked_turns(recording: str, turns: Iterable[tuple[float, float, str]]) -> list[Turn]:
    checked = [Turn(float(start), float(end), str(speaker)) for start, end, speaker in turns]
    for turn in checked:
        if not 0 <= turn.start <= turn.end < inf:
            raise InputError(f"{recording}: a turn cannot run from {turn.start} to {turn.end} s")
    return checked


def calibrated(recordings: Mapping[str, Diarization]) -> dict[str, Diarization]:
    """Nothing is known of the model behind given embeddings but what they show together."""
    result = dict(recordings)
    table = {name: p for name, one in sorted(recordings.items()) if (p := one.speaker_table)}
    for space in {one.space_id for one in table.values() if one.space_id.startswith(_PREFIX)}:
        own = {name: one for name, one in table.items() if one.space_id == space}
        parts = [one.embeddings[one.seconds > 0] for one in own.values()]
        sources = np.arange(len(parts)).repeat([len(part) for part in parts])
        non_targets = _non_target_cosine(
            np.concatenate(parts)[:_MOST_SPEAKERS], sources[:_MOST_SPEAKERS]
        )
        calibration = NEURAL.with_offset(non_targets)
        for name, one in own.items():
            result[name] = replace(
                result[name], speaker_table=replace(one, calibration=calibration)
            )
    return result


def _non_target_cosine(vectors: Floats, recordings: Ints) -> float:
    cosines, others = vectors @ vectors.T, ~np.eye(len(vectors), dtype=bool)
    if (together := others & (recordings[:, None] == recordings)).any():
        return float(np.median(cosines[together]))
    if len(vectors) > 2:
        # One speaker a recording: the far pairs are non-targets if some pairs are much nearer.
        far = np.quantile(cosines[others], 0.25)
        nearest = np.quantile(np.where(others, cosines, -1).max(axis=1), 0.75)
        if 1 - far > _CLEAR_GAP * (1 - nearest):
            return float(far)
    return _USUAL_NON_TARGET_COSINE
