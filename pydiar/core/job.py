"""What the stages know of the recording at hand, besides its features."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Job:
    recording: str = ""
    speakers: tuple[int, int] | None = None
    """The least and the most, if the user knows."""
    threads: int = 1
    speech_given: bool = False
    """Whether the speech regions are the user's, which no stage may change."""
    keep_jfa: bool = True
    """Whether the paper's distances may be asked for later."""
    cache: dict[str, Any] = field(default_factory=dict)
    """Embeddings that the diarizer computed, and that the embedder can use again."""
