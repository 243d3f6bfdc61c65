"""The tuned numbers of `clips`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClipConfig:
    change_margin_seconds: float = 0.2
    """No clip comes nearer to another speaker's turn."""
    overlap_margin_seconds: float = 0.5
    """Nor nearer to an overlap, whose edges are less sure."""
    overlap_logit: float = -2.0
    """The VAD network's, above which there may be a second voice that has no turn."""
    possible_overlap_margin_seconds: float = 0.2
    padding_seconds: float = 0.15
    """Of the silence before and after a turn."""
    least_confidence: float = 0.5
    """That a cluster is its person's."""
    pause_seconds: float = 0.09
    """The level is smoothed over this, so that the closure of a consonant is no pause."""
    speech_quantile: float = 0.8
    """Of a stretch's levels, which stands for its speech."""
    pause_db: float = 12.0
    """A pause lies at least this far below the speech."""
    clear_pause_db: float = 30.0
    shallow_cut_seconds: float = 0.3
    """The speech that is given up to cut in a clear pause, rather than in the shallowest."""
