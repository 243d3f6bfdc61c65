"""The paper's linking: Ward's method on distances between speaker-factor posteriors."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pydiar._utils.arrays import Ints
from pydiar._utils.system import usable_jobs
from pydiar.clustering.tree import NO_PAIRS, Tree, cut, require_matrix_fits, ward
from pydiar.core.config import LinkingConfig
from pydiar.core.speakers import JfaStats, SpeakerTable
from pydiar.errors import InputError
from pydiar.linking import distance as distances
from pydiar.linking.base import Linker, LinkOptions, Links
from pydiar.linking.calibrated import links_of
from pydiar.models.jfa import Jfa
from pydiar.models.model import Model

_BARRED = 1e90
"""So far that even diluted by every merge, it stays above its own square root."""


@dataclass(frozen=True)
class WardLinker:
    model: Model
    config: LinkingConfig
    options: LinkOptions
    constrained: bool
    """Whether cannot-link pairs count. In the paper, any speakers of one recording may merge."""
    counter: Linker | None = None
    """Decides the number of people, so that the threshold stays a probability."""
    needs_jfa = True

    @property
    def threshold_kind(self) -> Literal["probability", "height"]:
        return "probability" if self.counter else "height"

    def link(self, table: SpeakerTable, cannot_link: Ints) -> Links:
        tree, height = self.tree(table, cannot_link)
        people = self._people(table, cannot_link)
        return links_of(table, cut(tree, clusters=people) if people else cut(tree, height=height))

    def tree(self, table: SpeakerTable, cannot_link: Ints) -> tuple[Tree, float]:
        if table.jfa is None or table.jfa.model_id != self.model.jfa_id:
            raise InputError(
                "the paper's distances need this model's speaker factors;"
                " diarize the recordings again with the model and preset that link them"
            )
        distance, height = self.options.distance or "cosine", self.options.threshold
        if height is not None and not height >= 0:
            raise InputError(f"the threshold is a height in the tree, from 0 up, not {height}")
        barred = cannot_link if self.constrained else NO_PAIRS
        tree = dendrogram(table.jfa, self.model.jfa, distance, barred, self.options.jobs)
        if people := self._people(table, cannot_link):
            made = min(max(tree.leaves - people, 0), len(tree.heights))
            return tree, float(np.r_[0, tree.heights][made : made + 2].mean())
        return tree, getattr(self.config, f"{distance}_height") if height is None else height

    def _people(self, table: SpeakerTable, cannot_link: Ints) -> int | None:
        if self.counter is None:
            return self.options.people
        return int(self.counter.link(table, cannot_link).labels.max()) + 1


def dendrogram(
    stats: JfaStats, jfa: Jfa, distance: str, cannot_link: Ints = NO_PAIRS, jobs: int | None = None
) -> Tree:
    factors, counts, _ = stats
    require_matrix_fits(
        len(factors), "link without --preset paper and --distance, which needs no matrix"
    )
    if distance == "cosine":
        condensed = distances.cosine(factors, usable_jobs(jobs))
    else:
        measure = distances.symmetric_kl if distance == "kl" else distances.hotelling
        condensed = measure(jfa, factors, counts, usable_jobs(jobs))
    low, high = np.sort(cannot_link, axis=1).T
    condensed[low * (2 * len(factors) - low - 3) // 2 + high - 1] = _BARRED
    tree = ward(condensed, distances.frames_in(counts))
    return Tree(tree.leaves, tree.merges[tree.heights < _BARRED**0.5])
