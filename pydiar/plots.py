"""Figures of results. Each is a matplotlib `Figure`: call `savefig`, or show it in a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

import numpy as np

from pydiar.clustering.tree import Tree, cut
from pydiar.errors import InputError
from pydiar.evaluation.metrics import Regions, score
from pydiar.io.figures import require_matplotlib
from pydiar.linking.base import LinkOptions
from pydiar.linking.collection import speakers_of, with_people
from pydiar.linking.scoring import DEFAULT_THRESHOLD
from pydiar.pipelines.options import Options
from pydiar.pipelines.presets import build, settle
from pydiar.results.display import clock, colour, counted, talk_times
from pydiar.results.types import Diarization, Turns

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LABELS = 80
_MOST_LEAVES = 5000
_PROBABILITIES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)


def timeline(one: Diarization) -> "Figure":
    """Draws one recording, with a lane for each speaker.

    Args:
        one: The recording's turns.

    Returns:
        The figure.

    Raises:
        PydiarError: If matplotlib is not installed.
    """
    speakers = list(talk_times(one.turns))
    figure, axes = _figure(10, 1.3 + 0.3 * len(speakers))
    for lane, speaker in enumerate(speakers):
        bars = [(turn.start, turn.duration) for turn in one if turn.speaker == speaker]
        axes.broken_barh(bars, (lane - 0.4, 0.8), color=colour(speaker))
    axes.set_yticks(range(len(speakers)), speakers, parse_math=False)
    axes.set_title(one.recording, parse_math=False)
    axes.set_xlim(0, one.duration or None)
    axes.xaxis.set_major_formatter(lambda seconds, _: clock(seconds))
    axes.invert_yaxis()
    return figure


def dendrogram(
    diarized: Mapping[str, Diarization],
    *,
    threshold: float | None = None,
    distance: str | None = None,
    **options: Unpack[Options],
) -> "Figure":
    """Draws the tree that `link` cuts with these options, with a colour for each person.

    Args:
        diarized: The result of `diarize_all`.
        threshold: As for `link`.
        distance: As for `link`.
        **options: Those that `diarized` was made with.

    Returns:
        The figure.

    Raises:
        InputError: If an option is wrong, a recording lacks embeddings, or there are fewer than 2
            or more than 5,000 speakers.
        PydiarError: If matplotlib is not installed.
    """
    pipeline = build(settle(LinkOptions(threshold, distance=distance), **options))
    recordings = _with_embeddings(diarized)
    leaves = [f"{one.recording} {speaker}" for one in recordings for speaker in speakers_of(one)]
    if not 2 <= len(leaves) <= _MOST_LEAVES:
        raise InputError(f"a dendrogram shows 2 to {_MOST_LEAVES:,} clusters, not {len(leaves):,}")
    tree, height = pipeline.tree(recordings)
    figure, axes = _figure(11, 5)
    order = _draw_tree(axes, tree, height)
    axes.axhline(height, color="black", linestyle=":")
    shown = order if len(order) <= _MOST_LABELS else []
    names = [leaves[leaf] for leaf in shown]
    axes.set_xticks(range(len(shown)), names, rotation=90, fontsize=7, parse_math=False)
    people = counted(int(cut(tree, height=height).max()) + 1, "person", "people")
    axes.set_title(f"{len(leaves):,} clusters, cut into {people}")
    axes.set_ylabel("Ward's height" if pipeline.linker.needs_jfa else "log odds against a merge")
    return figure


def gains(reference: Turns, before: Turns, after: Turns, *, uem: Regions | None = None) -> "Figure":
    """Draws the paper's histogram of how far linking lowers each recording's wrDER.

    Args:
        reference: The true turns.
        before: The turns before linking.
        after: The turns after linking.
        uem: The regions to score. By default, everything.

    Returns:
        The figure.

    Raises:
        InputError: As for `score`.
        PydiarError: If matplotlib is not installed.
    """
    unlinked, linked = (score(reference, one, uem=uem).recordings for one in (before, after))
    points = np.round(
        [
            100 * (unlinked[name].wr_der - linked[name].wr_der)
            for name in unlinked
            if name in linked
        ],
        6,
    )
    reach = np.ceil(np.abs(points).max(initial=1))
    figure, axes = _figure(6, 4)
    axes.hist(points, np.linspace(-reach, reach, 22).tolist())
    axes.set_title(
        f"{(points > 0).sum()} gained, {(points == 0).sum()} unchanged, {(points < 0).sum()} lost"
    )
    axes.set(xlabel="gain in wrDER, points", ylabel="recordings")
    return figure


def errors(
    reference: Turns,
    diarized: Mapping[str, Diarization],
    *,
    thresholds: Sequence[float] | None = None,
    distance: str | None = None,
    uem: Regions | None = None,
    **options: Unpack[Options],
) -> "Figure":
    """Draws wrDER and arDER against the threshold of `link`.

    Args:
        reference: The true turns.
        diarized: The result of `diarize_all`.
        thresholds: Those to link at. By default, 13 around the default one.
        distance: As for `link`.
        uem: The regions to score. By default, everything.
        **options: Those that `diarized` was made with.

    Returns:
        The figure.

    Raises:
        InputError: If an option is wrong, a recording lacks embeddings, or as for `score`.
        PydiarError: If matplotlib is not installed.
    """
    pipeline = build(settle(LinkOptions(distance=distance), **options))
    recordings, heights = _with_embeddings(diarized), pipeline.linker.threshold_kind == "height"
    default = pipeline.tree(recordings)[1] if heights else DEFAULT_THRESHOLD
    if thresholds is None:
        thresholds = (default * np.geomspace(1 / 8, 8, 13)).tolist() if heights else _PROBABILITIES
    scores = []
    for threshold in thresholds:
        linking = LinkOptions(threshold, distance=distance)
        links = build(replace(pipeline.settings, linking=linking)).link(recordings)
        linked = dict(zip(diarized, with_people(recordings, links), strict=True))
        scores.append(score(reference, linked, uem=uem))
    figure, axes = _figure(6, 4)
    axes.plot(thresholds, [100 * one.ar_der for one in scores], marker=".", label="arDER")
    axes.plot(thresholds, [100 * one.wr_der for one in scores], marker=".", label="wrDER")
    axes.axvline(default, color="grey", linestyle=":", label="default")
    axes.set(xlabel="threshold", ylabel="error, %", xscale="log" if heights else "linear")
    axes.legend()
    return figure


def _figure(width: float, height: float) -> "tuple[Figure, Axes]":
    require_matplotlib()
    from matplotlib import pyplot  # With it, a notebook shows the figure.

    figure, axes = pyplot.subplots(figsize=(width, height), layout="constrained")
    pyplot.close(figure)  # The caller owns it.
    return figure, axes


def _with_embeddings(diarized: Mapping[str, Diarization]) -> list[Diarization]:
    recordings = list(diarized.values())
    if bare := [one.recording for one in recordings if one.turns and not one.speaker_table]:
        raise InputError(f"these recordings lack embeddings: {', '.join(bare):.300}")
    return recordings


def _draw_tree(axes: "Axes", tree: Tree, height: float) -> list[int]:
    """Returns the leaves from left to right. Cannot-link pairs leave several roots."""
    from matplotlib.collections import LineCollection

    pairs = tree.merges[:, :2].astype(int).tolist()
    members = {leaf: [leaf] for leaf in range(tree.leaves)}
    some_leaf = list(members)
    for node, (left, right) in enumerate(pairs, tree.leaves):
        members[node] = members.pop(left) + members.pop(right)
        some_leaf.append(some_leaf[left])
    order = [leaf for leaves in members.values() for leaf in leaves]
    x, person = np.argsort(order).tolist(), cut(tree, height=height)
    y = [min(0, 1.1 * tree.heights.min(initial=height))] * tree.leaves
    lines, colours = [], []
    for (left, right), top in zip(pairs, tree.heights.tolist(), strict=True):
        lines.append([(x[left], y[left]), (x[left], top), (x[right], top), (x[right], y[right])])
        colours.append(colour(f"P{person[some_leaf[left]] + 1}") if top <= height else "grey")
        x.append((x[left] + x[right]) / 2)
        y.append(top)
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=1))
    axes.autoscale()
    return order
