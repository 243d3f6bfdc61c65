"""Stream weights from labelled recordings, by the speaker error over a grid on the simplex."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import exp
from typing import NamedTuple

import numpy as np

from pydiar._utils.arrays import Floats, Ints
from pydiar._utils.progress import Progress, progress_bar
from pydiar.core.timeline import Turn, to_mask, to_turns
from pydiar.diarization.ib.bottleneck import cluster
from pydiar.diarization.ib.combination import Combination, combine, write_config
from pydiar.diarization.ib.diarizer import ANY_SPEAKERS
from pydiar.diarization.ib.relevance import distributions, posteriors, segment
from pydiar.errors import InputError
from pydiar.evaluation.metrics import score
from pydiar.execution.runner import collect, each_finished
from pydiar.features.mfcc import mfcc_of_blocks
from pydiar.io.audio_tracks import checked_track
from pydiar.io.features import FeatureSource
from pydiar.io.files import PathLike
from pydiar.io.labelled import with_reference
from pydiar.io.sources import File, FileSources, find_sources
from pydiar.io.tracks import open_recording
from pydiar.models.model import load_model
from pydiar.multichannel.mixing import ChannelMixer
from pydiar.pipelines.streams import StreamMixer

STEPS = 20
MOST_STREAMS = 5


@dataclass(frozen=True, eq=False)
class Tuning:
    """The speaker error before realignment, as a fraction, at every point of the grid."""

    names: tuple[str, ...]
    grid: Ints
    """Points x streams, in twentieths."""
    errors: Floats
    smoothed: Floats
    best: int
    """The point that was chosen."""

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.names, (self.grid[self.best] / STEPS).tolist(), strict=True))

    def write(self, path: PathLike) -> None:
        """Writes the weights as TOML, for the `config` option of `diarize` and `link`.

        Args:
            path: Where to write.

        Raises:
            InputError: The path cannot be written, or holds something other than earlier weights.
        """
        write_config(path, self.weights)


class _Errors(NamedTuple):
    seconds: Floats
    """For each point of the grid: the seconds that are confused, and those that are scored."""
    has_tdoa: bool


def tune(
    inputs: FileSources,
    reference: PathLike,
    *,
    streams: Iterable[str] | None = None,
    features: Mapping[str, FeatureSource] | None = None,
    tracks: bool = False,
    audio_track: int | None = None,
    smooth: bool = True,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Tuning:
    """Finds the paper preset's stream weights, within the reference's speech.

    Args:
        inputs: Files, folders, a file's bytes or open binary files.
        reference: An RTTM file with their true turns.
        streams: Two to five names. Every mixture of them is tried, in steps of 0.05. By default
            MFCC, TDOA and `features`; where no recording has delays, the paper's other two streams
            take the point of TDOA.
        features: Streams of your own, by name.
        tracks: Whether each folder is one recording.
        audio_track: The one to read, counted from 1.
        smooth: Whether to choose by the error averaged over neighbouring weights.
        jobs: The most threads to use.
        executor: Runs the recordings in place of those threads.
        progress: Whether to draw a bar, or a function to call with (done, total).

    Returns:
        The error at every mixture, and the chosen `weights`.

    Raises:
        InputError: A recording cannot be read, or no recording has a stream that was asked for.
    """
    combination = combine(None if streams is None else list(streams), features)
    if not 2 <= len(combination.names) <= MOST_STREAMS:
        raise InputError(f"tuning takes 2 to {MOST_STREAMS} streams, not {len(combination.names)}")
    tasks = with_reference(find_sources(inputs, tracks), reference)
    with progress_bar(progress) as report:

        def measured(combination: Combination) -> list[_Errors]:
            work = partial(_confused_seconds, combination, checked_track(audio_track))
            stage = partial(report, ", ".join(combination.names))
            done, failures = collect(
                each_finished(work, tasks, jobs=jobs, executor=executor, progress=stage)
            )
            if failures:
                raise InputError("\n".join(failures.values()))
            return list(done.values())

        results = measured(combination)
        if "tdoa" in combination.names and not any(one.has_tdoa for one in results):
            if streams is not None:
                raise InputError("no recording has a tdoa stream, which needs several microphones")
            others = list(features or ("modulation", "fdlp"))
            results = measured(combination := combine(["mfcc", *others], features))
    grid = simplex(len(combination.names))
    confused, scored = np.sum([one.seconds for one in results], axis=0)
    if not scored.all():
        raise InputError(f"{reference}: has no speech to score in these recordings")
    errors = confused / scored
    smoothed = smoothed_errors(grid, errors)
    best = int(np.argmin(smoothed if smooth else errors))
    return Tuning(tuple(combination.names), grid, errors, smoothed, best)


def simplex(streams: int) -> Ints:
    """Every way to share STEPS among the streams."""
    others = np.indices([STEPS + 1] * (streams - 1)).reshape(streams - 1, -1).T
    others = others[others.sum(axis=1) <= STEPS]
    return np.column_stack([STEPS - others.sum(axis=1), others])


def smoothed_errors(grid: Ints, errors: Floats) -> Floats:
    """The mean over each point and those of its neighbours that lie inside the simplex."""
    points = tuple(grid[:, 1:].T + 1)
    cube = np.zeros((2, *[STEPS + 3] * len(points)))
    cube[0][points], cube[1][points] = errors, 1
    total = np.zeros((2, len(grid)))
    for offset in product((-1, 0, 1), repeat=len(points)):
        neighbours = tuple(point + step for point, step in zip(points, offset, strict=True))
        total += exp(-sum(step**2 for step in offset)) * cube[:, *neighbours]
    smoothed: Floats = total[0] / total[1]
    return smoothed


def _confused_seconds(
    combination: Combination, track: int | None, recording: str, task: tuple[File, list[Turn]]
) -> _Errors:
    """As in diarization, a recording without delays does with the other streams."""
    (path, truth), grid = task, simplex(len(combination.names))
    mixer = StreamMixer(ChannelMixer.of(), open_recording(path, track), combination.names)
    mfcc = mfcc_of_blocks(mixer.mono_blocks())
    streams = combination.streams({"mfcc": mfcc, **mixer.extras(len(mfcc))}, recording)
    grid = grid[:, [name in streams for name in combination.names]]
    speech = to_mask(truth, len(mfcc))
    if not speech.any():
        return _Errors(np.zeros((2, len(grid))), "tdoa" in streams)
    config = load_model().configs["paper"].bottleneck
    segments = segment(speech, config.segment_frames)
    conditionals = distributions(
        [posteriors(s, speech, segments) for s in streams.values()], segments
    )
    spans = np.full(len(speech), -1)
    spans[speech] = segments
    times = [turn[:2] for turn in to_turns(spans, [""] * (segments[-1] + 1))]
    soft = [stream.soft for stream in streams.values()]
    seconds = np.empty((2, len(grid)))
    for point, steps in enumerate(grid):
        labels = [0] * len(times)
        if steps.any():
            weights = steps / steps.sum()
            mixture = np.tensordot(weights, conditionals, 1)
            labels = cluster(mixture, ANY_SPEAKERS, config, weights @ soft).tolist()
        guess = [(start, end, str(k)) for (start, end), k in zip(times, labels, strict=True)]
        result = score({recording: truth}, {recording: guess})
        seconds[:, point] = result.confusion * result.scored_seconds, result.scored_seconds
    return _Errors(seconds, "tdoa" in streams)
