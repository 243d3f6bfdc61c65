"""The tuned numbers of a live stream. `bench/live.py --tune` searches those that matter most."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LiveConfig:
    single_speaker_seconds: float = 3.0
    """A stream's first speech is taken for one speaker."""
    recent_windows: int = 16
    """Of speech that is already final, where a new speaker's first turn may have begun."""
    least_gain: float = 15.0
    """In log likelihood, for a stretch to be tested as a new speaker."""
    new_speaker_logit: float = 0.5
    """It is one if its merge logit with every speaker lies below this."""
    kept_speaker_logit: float = 1.0
    """A speaker whom reclustering does not find stays, below this merge logit with all others."""
    recluster_seconds: float = 12.0
    """The most speech between two reclusterings."""
    recluster_growth: float = 0.12
    """They come sooner if the memory has grown by this share."""
    small_cluster_penalty: float = 0.12
    """In place of the offline one, which would starve a speaker who has just begun."""
    memory_seconds: float = 120.0
    """The speech that is clustered, shared out among the speakers."""
    latest_share: float = 0.5
    """Of each speaker's part, for their latest speech. The rest is a sample of all before."""
    brief_seconds: float = 8.0
    patience_seconds: float = 300.0
    """A speaker with no more than `brief_seconds` of speech is forgotten after this silence."""
    naming_logit: float = -1.0
    """Added to the linker's threshold, for a name. It rests on less talk, and can be withdrawn."""
    unnaming_logit: float = -3.0
    """The same for the logit below which a speaker loses their name again."""
