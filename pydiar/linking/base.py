"""What a linker is, and what the user can ask of one."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, NamedTuple, Protocol

from pydiar._utils.arrays import Floats, Ints
from pydiar.clustering.tree import Tree
from pydiar.core.speakers import SpeakerTable
from pydiar.errors import InputError

DISTANCES = ("cosine", "kl", "hotelling")


@dataclass(frozen=True)
class LinkOptions:
    threshold: float | None = None
    people: int | None = None
    distance: str | None = None
    jobs: int | None = None
    bias: float = 0.0
    """What a store's corrections add to every logit."""

    def __post_init__(self) -> None:
        if self.people is not None and not (isinstance(self.people, Integral) and self.people > 0):
            raise InputError(f"people must be a whole number from 1, not {self.people!r}")
        if self.people is not None and self.threshold is not None:
            raise InputError("give a threshold or a number of people, not both")
        if self.distance not in (None, *DISTANCES):
            raise InputError(f"the distance must be one of {', '.join(DISTANCES)}")


class Links(NamedTuple):
    labels: Ints
    """A person's number for each speaker, in order of first appearance."""
    confidence: Floats
    """The probability that a speaker belongs with their person or, if alone, with nobody."""


class Linker(Protocol):
    """The two speakers that a pair of `cannot_link` names never get one person."""

    @property
    def needs_jfa(self) -> bool: ...

    @property
    def threshold_kind(self) -> Literal["probability", "height"]: ...

    def link(self, table: SpeakerTable, cannot_link: Ints) -> Links: ...

    def tree(self, table: SpeakerTable, cannot_link: Ints) -> tuple[Tree, float]:
        """The tree that `link` cuts by its threshold, and the height of that cut."""
