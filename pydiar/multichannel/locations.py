"""The source locations of the speech, and how much of each step's sound each accounts for."""

from typing import NamedTuple

import numpy as np

from pydiar import _core
from pydiar._utils.arrays import Floats, Ints, Mask, unit
from pydiar.clustering.tree import cut, merge_similar
from pydiar.core.multichannel_config import LocationConfig
from pydiar.diarization.ib.relevance import segment
from pydiar.multichannel.gcc_phat import Position

_MOST_SEGMENTS, _MOST_LOCATIONS = 4000, 32


class Locations(NamedTuple):
    shares: Floats
    """Steps of speech x locations: about 1 while someone speaks there."""
    leading: Ints
    """The strongest location in each of those steps."""
    similarity: Floats
    """Locations x locations, from 0 to 1: how easily one speaker could be in both at once."""


def find_locations(position: Position, speech: Mask, config: LocationConfig) -> Locations | None:
    """None unless there are at least two. `speech` has a value per step."""
    signatures = position.signatures
    if signatures is None or not speech.any():
        return None
    # A fan or a projector has a location too, and is present in every step.
    loudness = np.log(position.powers + 1e-30).sum(axis=1)
    quietest = np.argsort(loudness, kind="stable")[: max(len(loudness) // 20, 1)]
    background = unit(signatures[quietest].mean(axis=0, dtype=np.float32))
    segments = _segment_means(signatures, speech, config)
    templates = _templates(segments - np.outer(segments @ background, background), config)
    if len(templates) < 2:
        return None
    parts = np.array_split(np.flatnonzero(speech), 1 + len(speech) // 8192)
    products = np.vstack([signatures[steps].astype(np.float32) @ templates.T for steps in parts])
    shares = _mixing(products, templates @ templates.T)
    speakers = _of_speakers(shares, loudness[: len(speech)][speech], config)
    if len(speakers) < 2:
        return None
    shares, directions = shares[:, speakers], unit(templates[speakers])
    similarity = np.interp(directions @ directions.T, config.similar_cosines, (0, 1))
    return Locations(shares, _leading(shares, config), similarity)


def _leading(shares: Floats, config: LocationConfig) -> Ints:
    steps = np.arange(len(shares), dtype=np.int32)
    shortest = min(config.shortest_steps, len(steps))
    return _core.cheapest_path([(steps, -shares)], shortest, config.change_cost)


def _of_speakers(shares: Floats, loudness: Floats, config: LocationConfig) -> list[int]:
    """A speaker's share rises with each syllable. That of a noise under the speech falls."""
    leading, speakers = _leading(shares, config), []
    for location in np.unique(leading).tolist():
        share, level = shares[leading == location, location], loudness[leading == location]
        if unit(share - share.mean()) @ unit(level - level.mean()) > config.least_level_correlation:
            speakers.append(location)
    return speakers


def _segment_means(signatures: Floats, speech: Mask, config: LocationConfig) -> Floats:
    starts = np.flatnonzero(np.diff(segment(speech, config.segment_steps))) + 1
    segments = np.split(np.flatnonzero(speech), starts)[:: 1 + len(starts) // _MOST_SEGMENTS]
    return np.array([signatures[steps].mean(axis=0, dtype=np.float32) for steps in segments])


def _templates(segments: Floats, config: LocationConfig) -> Floats:
    """The mean of each cluster that is not a blend of larger ones, as overlapping speech is."""
    tree = merge_similar(unit(segments), np.ones(len(segments)), min(config.same_cosines), jobs=1)
    templates = segments[:0]
    for cosine in config.same_cosines:
        labels = cut(tree, height=-cosine)
        sizes = np.bincount(labels)
        for label in np.argsort(-sizes, kind="stable"):
            if sizes[label] < config.least_segments or len(templates) == _MOST_LOCATIONS:
                break
            mean = segments[labels == label].mean(axis=0)
            blend = _mixing(mean[None] @ templates.T, templates @ templates.T)[0] @ templates
            if blend @ blend < config.explained_share * (mean @ mean):
                templates = np.vstack([templates, mean])
    return templates


def _mixing(products: Floats, gram: Floats) -> Floats:
    """Non-negative least squares by coordinate descent, from the products with the templates."""
    products = np.ascontiguousarray(products.T)
    shares = np.zeros_like(products)
    for _ in range(12):
        for k, overlaps in enumerate(gram):
            shares[k] = np.maximum(shares[k] + (products[k] - overlaps @ shares) / overlaps[k], 0)
    return shares.T
