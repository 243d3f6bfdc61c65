"""Improves a diarization by voice with the places that the speech comes from."""

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, runs_at
from pydiar.core.config import Config
from pydiar.core.timeline import STEP, to_frames
from pydiar.features.base import Features
from pydiar.models.jfa import Jfa
from pydiar.multichannel.gcc_phat import Position
from pydiar.multichannel.locations import find_places
from pydiar.multichannel.reclustering import (
    BIN_ROWS,
    PLACE_NATS,
    Observed,
    by_row,
    nearby,
    regroup,
    renamed,
)

_NO_TRUST, _FULL_TRUST = 0.35, 0.5  # reliabilities
_UNTESTED, _UNTESTED_WEIGHT = 0.44, 0.02  # the reliability where voice heard only one speaker

# In shares of a place, of which a speaker alone has about 1.
_ALONE_BELOW = 0.25
_TALKING_ABOVE, _MOST_SHARE = 0.17, 0.5
_PER_OVERLAP_NAT, _HEARD_BY_VOICE = 0.04, 0.2
_CHANGE = 0.8

_SHORTEST_ROWS = 5
_OWNER_S = 1.5  # of speech nearby, to be half sure whose a place is
_MOST_AT_ONCE = 3


def with_position(
    jfa: Jfa,
    config: Config,
    features: Features,
    position: Position,
    layers: Ints,
    speakers: tuple[int, int] | None,
) -> Ints:
    """Better layers x frames of labels, or the same where position does not follow the voices."""
    voices = by_row(layers[0])
    places = find_places(position, voices >= 0)
    if places is None:
        return layers
    times, where = np.flatnonzero(voices >= 0), places.leading
    speech_odds, overlap_odds = features.vad_logits[times].T
    elsewhere = places.shares * (1 - places.alike[where])
    two_voices = _PER_OVERLAP_NAT * np.clip(overlap_odds, -6, 4)
    alone = (elsewhere.max(axis=1) + two_voices < _ALONE_BELOW) & (
        speech_odds > config.vad.clear_logit
    )
    observed = Observed(times, voices[times], where, alone)
    trust = min((reliability(observed) - _NO_TRUST) / (_FULL_TRUST - _NO_TRUST), 1)
    if trust <= 0:
        return layers

    cepstra, nats = runs_at(features.mfcc, times, STEP), trust * PLACE_NATS
    leading = regroup(jfa, cepstra, observed, places.alike, (nats, nats), speakers)
    evidence = np.minimum(trust * _owners_shares(elsewhere, observed, leading), _MOST_SHARE)
    second = renamed(by_row(layers[1])[times], observed, leading)
    evidence[second >= 0, second[second >= 0]] += _HEARD_BY_VOICE
    evidence[np.arange(len(times)), leading] = _MOST_SHARE  # so a turn may run on under the next
    others = _others(evidence + two_voices[:, None] - _TALKING_ABOVE, leading)

    return to_frames(np.vstack([leading, others]), times, STEP, layers[0] >= 0)


def reliability(observed: Observed) -> float:
    """How much of the error in guessing a row's voice from nearby speech its place removes."""
    times, voices, places, _ = observed
    bins = times // BIN_ROWS
    anywhere = nearby(times, voices)[1:].sum(axis=0) + 1e-9
    blind = anywhere[bins, voices] / anywhere.sum(axis=1)[bins]
    informed = np.empty_like(blind)
    for place in np.unique(places):
        here = places == place
        seconds = nearby(times, voices, here)[1:].sum(axis=0)
        own, anyone = seconds[bins[here], voices[here]], seconds.sum(axis=1)[bins[here]]
        informed[here] = (own + blind[here]) / (anyone + 1)
    gain, doubt = (informed - blind).mean(), (1 - blind).mean()
    return float((gain + _UNTESTED * _UNTESTED_WEIGHT) / (doubt + _UNTESTED_WEIGHT))


def _owners_shares(elsewhere: Floats, observed: Observed, leading: Ints) -> Floats:
    """Rows x speakers: the sound from places that are theirs just then, more than the leader's."""
    shares = np.zeros((len(leading), leading.max() + 1), np.float32)
    for place in np.unique(observed.places):
        seconds = nearby(observed.times, leading, observed.places == place).sum(axis=0)
        owners = seconds / (seconds.sum(axis=1, keepdims=True) + _OWNER_S)
        owners = owners.astype(np.float32)[observed.times // BIN_ROWS]
        owners -= np.take_along_axis(owners, leading[:, None], axis=1)
        shares += np.maximum(owners, 0) * elsewhere[:, place, None]
    return shares


def _others(evidence: Floats, leading: Ints) -> Ints:
    """Layers x rows of those who talk beside the leader, from rows x speakers of evidence."""
    rows = np.arange(len(leading), dtype=np.int32)
    for column in evidence.T:
        costs = np.column_stack([column, np.zeros_like(column)])
        talks = _core.cheapest_path([(rows, costs)], min(_SHORTEST_ROWS, len(rows)), _CHANGE)
        column[talks == 0] = -np.inf
    evidence[rows, leading] = -np.inf
    order = np.argsort(-evidence, axis=1)[:, : _MOST_AT_ONCE - 1]
    return np.where(np.take_along_axis(evidence, order, axis=1) > -np.inf, order, -1).T
