"""A model whose joint factor analysis is trained on a user's labelled recordings."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory, gettempdir

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar._utils.blas import blas_threads
from pydiar._utils.progress import Progress, progress_bar
from pydiar.core.timeline import FRAME_RATE, Turn, frames_of, joined, talkers
from pydiar.errors import InputError, PydiarWarning, SkippedInput
from pydiar.execution.runner import collect, each_finished
from pydiar.features.mfcc import mfcc_of_blocks
from pydiar.io.audio import open_audio
from pydiar.io.files import PathLike, explained
from pydiar.io.labelled import with_reference
from pydiar.io.output import check_output
from pydiar.io.sources import File, FileSources, find_sources, on_disk
from pydiar.linking.jfa_training import JfaOptions, train_jfa
from pydiar.models.model import Model, load_model
from pydiar.multichannel.mixing import ChannelMixer

_SHORTEST_SESSION = FRAME_RATE


def train(
    inputs: FileSources,
    reference: PathLike,
    output: PathLike | None = None,
    *,
    from_scratch: JfaOptions | None = None,
    jobs: int | None = None,
    progress: Progress = False,
) -> Model:
    """Adapts the shipped model's JFA to labelled recordings. The networks stay as they are.

    A recording that cannot be read is left out with a warning.

    Args:
        inputs: Files and folders.
        reference: An RTTM file of their turns, in which a name is one person in every recording.
        output: Where to save the model.
        from_scratch: The sizes of a JFA to train anew instead. That needs hundreds of speakers to
            serve for anyone else.
        jobs: The most threads or processes that read the recordings.
        progress: Whether to draw a bar, or a function to call with (done, total).

    Returns:
        The model.

    Raises:
        InputError: The reference or the output cannot be used, or too little speech is labelled.
    """
    model, failures = train_on_readable(inputs, reference, output, from_scratch, jobs, progress)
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
) -> tuple[Model, Mapping[str, str]]:
    """The model, and why each recording that it did not learn from could not be read."""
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
        try:
            # More BLAS threads would change the last digits of the model.
            with blas_threads(1):
                jfa = train_jfa(_Sessions(stored), from_scratch, report, base)
        except InputError as error:
            raise InputError("\n".join([f"{reference}: {error}", *failures.values()])) from None
    model = replace(shipped, jfa=jfa)
    if output is not None:
        model.save(output)
    return model, failures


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
    labelled, heard = max(turn.end for turn in turns), len(features) / FRAME_RATE
    if labelled > heard + 1:
        message = f"{path}: ends at {heard:.1f} s, but its reference goes on to {labelled:.1f} s"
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
