"""Spatial fusion: improves an acoustic diarization with the source locations of the speech."""

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, runs_at
from pydiar.core.config import Config
from pydiar.core.multichannel_config import FusionConfig, MultichannelConfig
from pydiar.core.timeline import STEP, to_frames
from pydiar.features.base import Features
from pydiar.models.jfa import Jfa
from pydiar.multichannel.gcc_phat import Position
from pydiar.multichannel.locations import find_locations
from pydiar.multichannel.reclustering import (
    BIN_STEPS,
    Observed,
    by_step,
    nearby,
    recluster,
    renamed,
)

_MOST_AT_ONCE = 3


def with_position(
    jfa: Jfa,
    config: Config,
    features: Features,
    position: Position,
    labels: Ints,
    speakers: tuple[int, int] | None,
) -> Ints:
    """Better tracks x frames of labels, or the same where position does not follow the speakers."""
    multichannel, fusion, clusters = (
        config.multichannel,
        config.multichannel.fusion,
        by_step(labels[0]),
    )
    locations = find_locations(position, clusters >= 0, multichannel.locations)
    if locations is None:
        return labels
    times, where = np.flatnonzero(clusters >= 0), locations.leading
    speech_logits, overlap_logits = features.vad_logits[times].T
    elsewhere = locations.shares * (1 - locations.similarity[where])
    overlap = fusion.per_overlap_logit * overlap_logits.clip(*fusion.overlap_logits)
    solo = elsewhere.max(axis=1) + overlap < fusion.solo_below
    observed = Observed(
        times, clusters[times], where, solo & (speech_logits > config.vad.clear_logit)
    )
    trust = float(
        np.interp(reliability(observed, multichannel), fusion.trusted_reliability, (0, 1))
    )
    if trust <= 0:
        return labels

    mfcc, nats = (
        runs_at(features.mfcc, times, STEP),
        trust * multichannel.reclustering.location_nats,
    )
    leading = recluster(
        jfa, multichannel.reclustering, mfcc, observed, locations.similarity, (nats, nats), speakers
    )
    shares = _owners_shares(elsewhere, observed, leading, multichannel)
    evidence = np.minimum(trust * shares, fusion.most_share)
    second = renamed(by_step(labels[1])[times], observed, leading)
    evidence[second >= 0, second[second >= 0]] += fusion.acoustic_overlap
    # A turn may run on under the next.
    evidence[np.arange(len(times)), leading] = fusion.most_share
    others = _others(evidence + overlap[:, None] - fusion.talking_above, leading, fusion)

    return to_frames(np.vstack([leading, others]), times, STEP, labels[0] >= 0)


def reliability(observed: Observed, config: MultichannelConfig) -> float:
    """How much of the error in guessing a step's cluster from its neighbours location removes."""
    times, clusters, locations, _ = observed
    bins = times // BIN_STEPS
    anywhere = nearby(times, clusters, config.reclustering)[1:].sum(axis=0) + 1e-9
    blind = anywhere[bins, clusters] / anywhere.sum(axis=1)[bins]
    informed = np.empty_like(blind)
    for location in np.unique(locations):
        here = locations == location
        seconds = nearby(times, clusters, config.reclustering, here)[1:].sum(axis=0)
        own, anyone = seconds[bins[here], clusters[here]], seconds.sum(axis=1)[bins[here]]
        informed[here] = (own + blind[here]) / (anyone + 1)
    gain, error = (informed - blind).mean(), (1 - blind).mean()
    prior, weight = config.fusion.prior_reliability, config.fusion.prior_weight
    return float((gain + prior * weight) / (error + weight))


def _owners_shares(
    elsewhere: Floats, observed: Observed, leading: Ints, config: MultichannelConfig
) -> Floats:
    """Steps x speakers: the sound from locations that are now more theirs than the leader's."""
    shares = np.zeros((len(leading), leading.max() + 1), np.float32)
    for location in np.unique(observed.locations):
        here = observed.locations == location
        seconds = nearby(observed.times, leading, config.reclustering, here).sum(axis=0)
        owners = seconds / (seconds.sum(axis=1, keepdims=True) + config.fusion.owner_seconds)
        owners = owners.astype(np.float32)[observed.times // BIN_STEPS]
        owners -= np.take_along_axis(owners, leading[:, None], axis=1)
        shares += np.maximum(owners, 0) * elsewhere[:, location, None]
    return shares


def _others(evidence: Floats, leading: Ints, config: FusionConfig) -> Ints:
    """Tracks x steps of those who talk beside the leader, from steps x speakers of evidence."""
    steps = np.arange(len(leading), dtype=np.int32)
    shortest = min(config.shortest_steps, len(steps))
    for column in evidence.T:
        costs = np.column_stack([column, np.zeros_like(column)])
        column[_core.cheapest_path([(steps, costs)], shortest, config.change_cost) == 0] = -np.inf
    evidence[steps, leading] = -np.inf
    order = np.argsort(-evidence, axis=1)[:, : _MOST_AT_ONCE - 1]
    return np.where(np.take_along_axis(evidence, order, axis=1) > -np.inf, order, -1).T
