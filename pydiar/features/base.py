"""What the one pass over a recording's samples leaves for the later stages."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydiar._utils.arrays import Floats
from pydiar.features.packed import Packed
from pydiar.io.audio import Audio


@dataclass(frozen=True, eq=False)
class Features:
    samples: int
    mfcc: Floats
    vad_logits: Floats
    """For each step, the logits of speech and of overlap. Empty if they were not asked for."""
    fbank: Packed
    audio: Audio | None = None
    """For a stage that needs a second pass."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """What a preset's own extractor or mixer adds, for its own later stages."""

    @property
    def frames(self) -> int:
        return len(self.mfcc)


class Extractor(Protocol):
    """From one channel's samples to features."""

    def __call__(self, blocks: Iterable[Floats], with_vad: bool, threads: int) -> Features: ...


class Mixer(Protocol):
    """Turns one recording's channels into one, and meanwhile notes what they tell apart."""

    def mono_blocks(self) -> Iterator[Floats]: ...

    def extras(self, frames: int) -> Mapping[str, Any]:
        """Once the blocks are spent."""
