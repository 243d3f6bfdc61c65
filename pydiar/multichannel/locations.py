"""The places that speech comes from, and how much of each row's sound each one accounts for."""

from typing import NamedTuple

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, Mask, unit
from pydiar.clustering.tree import cut, merge_similar
from pydiar.diarization.ib.relevance import segment
from pydiar.multichannel.gcc_phat import Position

_STRETCH_ROWS = 8
_MOST_STRETCHES, _LEAST_STRETCHES = 4000, 3
_SAME_PLACE = 0.8, 0.55  # cosines; the second finds those places that noise blurs
_EXPLAINED = 0.75  # a cluster with this much of its power in known places is not a new one
_MOST_PLACES = 32
_ALIKE = 0.3, 0.8  # cosines of places that are not at all alike, and wholly
_LEAST_RISE = 0.1  # a correlation; talkers have about 0.5
_SHORTEST_ROWS, _CHANGE = 3, 1.5


class Places(NamedTuple):
    shares: Floats
    """Rows of speech x places: about 1 while someone speaks there."""
    leading: Ints
    """The strongest place in each of those rows."""
    alike: Floats
    """Places x places, from 0 to 1: how easily one talker could be in both without moving."""


def find_places(position: Position, speech: Mask) -> Places | None:
    """None unless there are at least two. `speech` has a value per row."""
    signatures = position.signatures
    if signatures is None or not speech.any():
        return None
    # A fan or a projector has a place too, and is heard in every row.
    loudness = np.log(position.powers + 1e-30).sum(axis=1)
    quietest = np.argsort(loudness, kind="stable")[: max(len(loudness) // 20, 1)]
    background = unit(signatures[quietest].mean(axis=0, dtype=np.float32))
    stretches = _stretch_means(signatures, speech)
    templates = _templates(stretches - np.outer(stretches @ background, background))
    if len(templates) < 2:
        return None
    parts = np.array_split(np.flatnonzero(speech), 1 + len(speech) // 8192)
    products = np.vstack([signatures[rows].astype(np.float32) @ templates.T for rows in parts])
    shares = _mixing(products, templates @ templates.T)
    talkers = _talkers(shares, loudness[: len(speech)][speech])
    if len(talkers) < 2:
        return None
    shares, directions = shares[:, talkers], unit(templates[talkers])
    return Places(shares, _leading(shares), np.interp(directions @ directions.T, _ALIKE, (0, 1)))


def _leading(shares: Floats) -> Ints:
    rows = np.arange(len(shares), dtype=np.int32)
    return _core.cheapest_path([(rows, -shares)], min(_SHORTEST_ROWS, len(rows)), _CHANGE)


def _talkers(shares: Floats, loudness: Floats) -> list[int]:
    """A talker's share rises with each syllable. That of a noise under the speech falls."""
    leading, talkers = _leading(shares), []
    for place in np.unique(leading).tolist():
        share, level = shares[leading == place, place], loudness[leading == place]
        if unit(share - share.mean()) @ unit(level - level.mean()) > _LEAST_RISE:
            talkers.append(place)
    return talkers


def _stretch_means(signatures: Floats, speech: Mask) -> Floats:
    starts = np.flatnonzero(np.diff(segment(speech, _STRETCH_ROWS))) + 1
    stretches = np.split(np.flatnonzero(speech), starts)[:: 1 + len(starts) // _MOST_STRETCHES]
    return np.array([signatures[rows].mean(axis=0, dtype=np.float32) for rows in stretches])


def _templates(stretches: Floats) -> Floats:
    """The mean of each cluster that is not a blend of larger ones, as overlapping speech is."""
    tree = merge_similar(unit(stretches), np.ones(len(stretches)), min(_SAME_PLACE), jobs=1)
    templates = stretches[:0]
    for cosine in _SAME_PLACE:
        labels = cut(tree, height=-cosine)
        sizes = np.bincount(labels)
        for label in np.argsort(-sizes, kind="stable"):
            if sizes[label] < _LEAST_STRETCHES or len(templates) == _MOST_PLACES:
                break
            mean = stretches[labels == label].mean(axis=0)
            blend = _mixing(mean[None] @ templates.T, templates @ templates.T)[0] @ templates
            if blend @ blend < _EXPLAINED * (mean @ mean):
                templates = np.vstack([templates, mean])
    return templates


def _mixing(products: Floats, gram: Floats) -> Floats:
    """Non-negative least squares by coordinate descent, from each row's products with templates."""
    products = np.ascontiguousarray(products.T)
    shares = np.zeros_like(products)
    for _ in range(12):
        for k, row in enumerate(gram):
            shares[k] = np.maximum(shares[k] + (products[k] - row @ shares) / row[k], 0)
    return shares.T
