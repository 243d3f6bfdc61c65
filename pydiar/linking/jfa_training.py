"""Trains a `Jfa` in memory that does not grow with the amount of speech."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from tempfile import TemporaryFile
from typing import NamedTuple, TypeAlias

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar._utils.progress import Report
from pydiar.core.timeline import FRAME_RATE
from pydiar.errors import InputError
from pydiar.linking.blas import inverses
from pydiar.linking.spool import Spool
from pydiar.models.gmm import train_gmm
from pydiar.models.jfa import MOST, Jfa
from pydiar.models.stats import Statistics, accumulate, channel
from pydiar.models.subspace import Subspace

Sessions: TypeAlias = Iterable[tuple[str, Floats]]
"""Each is a speaker's name and the MFCCs of their speech in one recording."""

_BASE_ROWS = 132  # a new speaker or channel is then about half learned
_LEAST_RIDGE = 1e-3  # for a component that took no frames
_FRAMES_PER_COMPONENT = 200
_LEAST_SECONDS = 30
_LIMITS = {**MOST, "iterations": 1000, "ubm_frames": 50_000_000}


@dataclass(frozen=True)
class JfaOptions:
    """The sizes are upper limits: little speech or few speakers give a smaller model."""

    components: int = 512
    speaker_factors: int = 132
    session_factors: int = 20
    iterations: int = 10
    ubm_frames: int = 500_000
    """The background mixture learns from an even sample of at most this many frames."""

    def __post_init__(self) -> None:
        for name, most in _LIMITS.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not 1 <= int(value) <= most:
                words = name.replace("_", " ")
                raise InputError(
                    f"{words} must be a whole number from 1 to {most:,}, not {value!r}"
                )


def train_jfa(
    sessions: Sessions,
    options: JfaOptions | None = None,
    progress: Report | None = None,
    base: Jfa | None = None,
) -> Jfa:
    """Fits V to each speaker's sessions pooled, then U to what V leaves of each session.

    A `base` is adapted instead: it keeps its UBM and its sizes, and its loadings are the prior.
    `sessions` is read twice. The result is exactly what `to_arrays` stores.
    """
    options, report = options or JfaOptions(), progress or (lambda *_: None)
    report("Background model", 0, 1)
    sample, count = _survey(sessions, options.ubm_frames)
    components = min(options.components, max(len(sample) // _FRAMES_PER_COMPONENT, 1))
    ubm = base.ubm if base else train_gmm(sample, components, options.iterations)
    report("Background model", 1, 1)
    with TemporaryFile() as session_file, TemporaryFile() as speaker_file:
        each, pooled = Spool(session_file, ubm), Spool(speaker_file, ubm)
        rows_of: dict[str, list[int]] = defaultdict(list)
        for row, (speaker, frames) in enumerate(sessions):
            each.write(row, accumulate(ubm, frames, np.zeros(len(frames), np.int8), 1))
            rows_of[speaker].append(row)
            report("Statistics", row + 1, count)
        if each.rows != count:
            raise ValueError("the sessions must be the same each time they are read")
        for speaker_row, rows in enumerate(rows_of.values()):
            pooled.write(speaker_row, each.total(rows))

        start = base.speaker_loadings if base else min(options.speaker_factors, pooled.rows)
        voices = _fit(pooled, start, options.iterations, partial(report, "Speaker factors"))
        _remove_speakers(each, pooled, list(rows_of.values()), voices)
        repeats = max(each.rows - pooled.rows, 1)
        start = base.session_loadings if base else min(options.session_factors, repeats)
        channels = _fit(each, start, options.iterations, partial(report, "Session factors"))
    return Jfa.from_arrays(Jfa(ubm, voices.loadings, channels.loadings).to_arrays())


def _survey(sessions: Sessions, most_frames: int) -> tuple[Floats, int]:
    """An even sample of the frames, and the number of sessions."""
    kept: list[Floats] = []
    speakers, count, seen, held, step = set(), 0, 0, 0, 1
    for speaker, frames in sessions:
        if not np.isfinite(frames).all():
            raise InputError(f"the features of speaker {speaker!r} are not all finite")
        kept.append(frames[-seen % step :: step] - channel(frames))
        speakers.add(speaker)
        count, seen, held = count + 1, seen + len(frames), held + len(kept[-1])
        while held > most_frames:
            kept, step = [np.concatenate(kept)[::2].copy()], 2 * step
            held = len(kept[0])
    if len(speakers) < 2 or seen < _LEAST_SECONDS * FRAME_RATE:
        raise InputError(
            f"training needs at least 2 speakers and {_LEAST_SECONDS} s of speech, "
            f"but has {len(speakers)} and {seen / FRAME_RATE:.1f} s"
        )
    return np.concatenate(kept), count


def _remove_speakers(
    each: Spool, pooled: Spool, rows_by_speaker: Sequence[Sequence[int]], voices: Subspace
) -> None:
    """Takes V y out of each session's statistics, with y from all its speaker's sessions."""
    factors = (y for batch in pooled.batches() for y in voices.means(batch))
    for rows, y in zip(rows_by_speaker, factors, strict=True):
        shift = np.tensordot(voices.loadings, y, 1)
        for row in rows:
            counts, deviations = each.read(row)
            each.write(row, Statistics(counts, deviations - counts[..., None] * shift))


def _fit(
    spool: Spool, start: Floats | int, iterations: int, report: Callable[[int, int], None]
) -> Subspace:
    """`start` is the loadings to adapt, or the rank of new ones."""
    if isinstance(start, np.ndarray):
        subspace, step = Subspace(start), partial(_adapted, start.astype(np.float32))
    else:
        noise = np.random.default_rng(0).standard_normal((*spool.shape, start))
        subspace, step = Subspace(0.01 * noise), partial(_most_likely)
    for iteration in range(iterations):
        subspace = Subspace(step(_expectations(subspace, spool)))
        report(iteration + 1, iterations)
    return subspace


class _Expectations(NamedTuple):
    """Sums over the rows of a spool, each with factors z."""

    rows: int
    counts: Floats
    squares: Floats
    """Of z z'."""
    weighted_squares: Floats
    """For each component, of its count times z z'."""
    cross: Floats
    """For each component, of its deviations times z'."""

    def solve(self, ridge: Floats, towards: Floats | float) -> Floats:
        ridge = ridge[:, None, None]
        normal = self.weighted_squares + ridge * np.eye(len(self.squares), dtype=np.float32)
        return np.linalg.solve(normal, (self.cross + ridge * towards).mT).mT


def _expectations(subspace: Subspace, spool: Spool) -> _Expectations:
    (components, _), rank = spool.shape, subspace.rank
    total, prior = np.zeros(components, np.float32), np.zeros((rank, rank))
    weighted = np.zeros((components, rank, rank), np.float32)
    cross = np.zeros_like(subspace.loadings)
    for counts, deviations in spool.batches():
        covariances = inverses(subspace.precisions(counts)).astype(np.float32)
        means = covariances @ subspace.projections(deviations)[..., None]
        squares = covariances + means * means.mT
        total += counts.sum(axis=0)
        prior += squares.sum(axis=0)
        weighted += (counts.T @ squares.reshape(len(counts), -1)).reshape(weighted.shape)
        cross += (deviations.reshape(len(counts), -1).T @ means[..., 0]).reshape(cross.shape)
    return _Expectations(spool.rows, total, prior, weighted, cross)


def _most_likely(sums: _Expectations) -> Floats:
    """Maximum likelihood, then minimum divergence (Kenny, Boulianne and Dumouchel, 2005)."""
    loadings = sums.solve(np.full_like(sums.counts, _LEAST_RIDGE), towards=0)
    return loadings @ np.linalg.cholesky(sums.squares / sums.rows)


def _adapted(base: Floats, sums: _Expectations) -> Floats:
    """As if the data held _BASE_ROWS more rows of its usual length, which `base` fits exactly."""
    return sums.solve(_BASE_ROWS * sums.counts / sums.rows + _LEAST_RIDGE, towards=base)
