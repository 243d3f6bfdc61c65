"""A model whose joint factor analysis is trained on a user's labelled recordings."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory, gettempdir
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, unit
from pydiar._utils.blas import blas_threads
from pydiar._utils.progress import Progress, progress_bar
from pydiar.core.timeline import FRAME_RATE, Turn, frames_of, joined, talkers
from pydiar.errors import InputError, PydiarWarning, SkippedInput
from pydiar.evaluation.pairs import equal_error_rate
from pydiar.execution.runner import collect, each_finished
from pydiar.features.mfcc import mfcc_of_blocks
from pydiar.fitting.held_back import held_back_of, warn_if_worse
from pydiar.io.audio import open_audio
from pydiar.io.files import PathLike, explained
from pydiar.io.labelled import with_reference
from pydiar.io.output import check_output
from pydiar.io.sources import File, FileSources, find_sources, on_disk
from pydiar.linking.jfa_training import JfaOptions, train_jfa
from pydiar.models.jfa import Jfa
from pydiar.models.model import Model, load_model
from pydiar.multichannel.mixing import ChannelMixer

_SHORTEST_SESSION = FRAME_RATE
_MOST_SCORED = 1000
"""Sessions, of the held-back recordings and of the others."""


class Trained(NamedTuple):
    model: Model
    errors: tuple[float, float] | None
    """The equal error rate on held-back recordings before and after, if there can be one."""
    failures: Mapping[str, str]
    """Why each recording that it did not learn from could not be read."""


def train(
    inputs: FileSources,
    reference: PathLike,
    output: PathLike | None = None,
    *,
    from_scratch: JfaOptions | None = None,
    jobs: int | None = None,
    progress: Progress = False,
) -> Model:
    """The shipped model with its speaker factors adapted to labelled recordings.

    The `paper` preset links by them, and they are part of the default preset's embeddings.
    A trial run scores them on every fourth recording, which it holds back, and a warning says so if
    they are worse there than the shipped ones. The model learns from all the recordings.

    Args:
        inputs: Audio files and folders. One that cannot be read is left out with a warning.
        reference: An RTTM file of their turns, in which a name is one person throughout.
        output: Where to save the model.
        from_scratch: The sizes with which to train the factors anew instead. That needs hundreds
            of speakers to serve for anyone else.
        jobs: The most processes that read audio.
        progress: Whether to draw a bar, or a function to call with (done, total).

    Returns:
        The model.

    Raises:
        InputError: The reference matches no recording or has too little speech, or the output
            cannot be written.
    """
    model, _, failures = train_on_readable(inputs, reference, output, from_scratch, jobs, progress)
    for failure in failures.values():
        warnings.warn(f"left out {failure}", SkippedInput, stacklevel=2)
    return model


def train_on_readable(
    inputs: FileSources,
    reference: PathLike,
    output: PathLike | None,
    from_scratch: JfaOptions | None,
    jobs: int | None,
    progress: Progress,
) -> Trained:
    sources = find_sources(inputs)
    paths = on_disk(sources.values())
    if output is not None:
        check_output(output, "model", [reference, *paths])
    tasks, shipped = with_reference(sources, reference), load_model()
    base = None if from_scratch else shipped.jfa
    with (
        explained(gettempdir(), "written"),
        TemporaryDirectory(prefix="pydiar-", ignore_cleanup_errors=True) as folder,
        progress_bar(progress) as report,
    ):
        work, read = partial(_store_sessions, folder), partial(report, "Recordings")
        stored, failures = collect(
            each_finished(work, tasks, audio=paths, jobs=jobs, progress=read)
        )
        learn = partial(train_jfa, options=from_scratch, progress=report, base=base)
        # More BLAS threads would change the last digits of the model.
        with blas_threads(1):
            try:
                jfa = learn(_Sessions(stored))
            except InputError as error:
                raise InputError("\n".join([f"{reference}: {error}", *failures.values()])) from None
            errors = _held_back_errors(_Sessions(stored), shipped.jfa, learn)
    if errors:
        warn_if_worse("training", "equal error rate", *errors, stacklevel=3)
    else:
        message = (
            "the model could not be scored, and may be worse than the shipped one;"
            " that takes more recordings, with people who return"
        )
        warnings.warn(message, PydiarWarning, stacklevel=3)
    cohort = shipped.cohort
    if from_scratch:  # Its factors have other axes.
        cohort = cohort._replace(factors=np.zeros((len(cohort.factors), jfa.rank), np.float32))
    model = replace(shipped, jfa=jfa, cohort=cohort)
    if output is not None:
        model.save(output)
    return Trained(model, errors, failures)


def speech_by_speaker(features: Floats, turns: Iterable[Turn]) -> dict[str, Floats]:
    """The frames in which each speaks alone, for those who do so for a second at least."""
    turns = joined(turns)
    solo, parts = talkers(turns, len(features)) == 1, defaultdict(list)
    for turn in turns:
        parts[turn.speaker].append(features[frames_of(turn)][solo[frames_of(turn)]])
    alone = {speaker: np.concatenate(own) for speaker, own in parts.items()}
    return {speaker: own for speaker, own in alone.items() if len(own) >= _SHORTEST_SESSION}


def _store_sessions(
    folder: str, _recording: str, task: tuple[File, Sequence[Turn]]
) -> tuple[str, list[str]]:
    """A file that holds an array for each speaker, and their names."""
    path, turns = task
    features = mfcc_of_blocks(ChannelMixer.of().mono_blocks(open_audio(path)))
    labelled, duration = max(turn.end for turn in turns), len(features) / FRAME_RATE
    if labelled > duration + 1:
        message = f"{path}: ends at {duration:.1f} s, but its reference goes on to {labelled:.1f} s"
        warnings.warn(message, PydiarWarning, stacklevel=2)
    sessions = speech_by_speaker(features, turns)
    with NamedTemporaryFile(dir=folder, delete=False) as file:
        for frames in sessions.values():
            np.save(file, frames)
    return file.name, list(sessions)


@dataclass(frozen=True)
class _Sessions:
    stored: Mapping[str, tuple[str, list[str]]]

    def __iter__(self) -> Iterator[tuple[str, Floats]]:
        for name, speakers in self.stored.values():
            with Path(name).open("rb") as file:
                yield from ((speaker, np.load(file)) for speaker in speakers)


def _held_back_errors(
    sessions: _Sessions, start: Jfa, learn: Callable[[_Sessions], Jfa]
) -> tuple[float, float] | None:
    """Those of `start` and of a trial run, over pairs of which a held-back speaker is one side."""
    names = list(sessions.stored)
    chosen = set(held_back_of(names) or names[-1:])
    held_back, others = (
        _Sessions({name: sessions.stored[name] for name in names if (name in chosen) == wanted})
        for wanted in (True, False)
    )
    try:
        trial = learn(others)
        return _error(start, held_back, others), _error(trial, held_back, others)
    except InputError:  # Too little is left to train on, or nobody returns.
        return None


def _error(jfa: Jfa, held_back: _Sessions, others: _Sessions) -> float:
    """The equal error rate of the cosine between speaker factors."""
    people: list[str] = []
    factors = []
    for part in held_back, others:
        count = len(people)  # in the end, of the held-back sessions
        for person, frames in islice(part, _MOST_SCORED):
            people.append(person)
            factors.append(jfa.factors(jfa.statistics(frames, np.zeros(len(frames), np.int8), 1)))
    directions, (one, other) = unit(np.vstack(factors)), np.triu_indices(count, 1, len(people))
    cosines = (directions[:count] @ directions.T)[one, other]
    same = np.take(people, one) == np.take(people, other)
    return equal_error_rate(cosines[same], cosines[~same])
