"""The tuned numbers for recordings with several channels. A step is 80 ms."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SelectionConfig:
    array_correlation: float = 0.85
    """Of the changes in level, between channels that are all microphones of one array."""
    coherent_correlation: float = 0.4
    """The same, between channels that hold one sound and so can be beamformed."""
    pause_share: float = 0.15
    """At least this share of the steps, those least like speech, gives the level of the noise."""
    speech_quantile: float = 0.97
    """Gives the level of a channel's own speech, even if most of what it holds is crosstalk."""
    clean_snr_db: float = 25.0
    snr_margin_db: float = 8.0
    """A channel is clean if it reaches the first, or is within the second of the best."""
    negligible_db: float = 35.0
    """A channel that stays so far below the speech does no harm to the mix."""
    background_db: float = 9.0
    """In a surround mix, voices so far below the centre channel's are background."""
    off_centre_share: float = 0.5
    """Speech is centred if it raises GCC-PHAT at no other lag by this share of its rise at zero."""


@dataclass(frozen=True)
class EchoConfig:
    longest_delay_seconds: float = 0.64
    range_db: float = 60.0
    """Below a channel's peak, within which its onsets are compared."""
    onset_frames: int = 2
    """An onset is a band's rise over so many frames."""
    least_peak: float = 5.0
    """Standard deviations by which the onsets' correlation must stand out at the echo's delay."""
    decay_db_per_frame: float = 1.2
    gain_quantile: float = 0.4
    """Of the level differences. It lies below those of double talk."""
    margin_db: float = 12.0
    """A band so far above the predicted echo is the channel's own."""


@dataclass(frozen=True)
class DubConfig:
    probe_seconds: float = 120.0
    """Of the main track's speech, on which the audio tracks are compared."""
    least_timing_correlation: float = 0.5
    """A dub speaks and pauses when the main track does."""
    most_onset_correlation: float = 0.3
    """Above this, two tracks hold the same speech."""


@dataclass(frozen=True)
class BeamformingConfig:
    trial_windows: int = 8
    """The loudest of a chunk, on which the reference channel is chosen."""
    chance_peak: float = 5.0
    """In standard deviations of the correlation of unrelated channels."""
    clean_db: float = 25.0
    """From a channel's noise to its loudest sound. More earns no more weight."""
    most_lost_share: float = 0.1
    """Of the steps in which no channel agrees with the reference, before another is tried."""
    switch_ratio: float = 1.5
    """A new reference changes every delay, so it must be this much better."""
    least_tdoa_spread: float = 0.25
    """In samples. Less is the jitter of a speaker who stays in the middle."""


@dataclass(frozen=True)
class CrosstalkConfig:
    least_isolation_db: float = 7.0
    """The microphones of a table array are isolated by 3 to 5, lapel ones by 10 to 20."""
    above_noise_db: float = 10.0
    loud_db: float = 15.0
    """Below a channel's peak, as are the next two."""
    audible_db: float = 30.0
    range_db: float = 35.0
    margin_db: float = 3.5
    """A band so far above every other channel's is the channel's own."""
    own_share: float = 0.1
    """Of the audible bands. Even a quiet second speaker has some to themselves."""
    shortest_run: int = 8
    """Of own sound or of crosstalk, in pairs of frames."""
    change_cost: float = 1.0


@dataclass(frozen=True)
class TrackConfig:
    least_steps: int = 6
    least_advantage_db: float = 6.0
    """Of a track over the others, while its own speakers talk."""
    least_rise_db: float = 4.0
    """Of a track's level for its own speakers over that for the others'."""
    least_logit_share: float = 0.7
    """Of the best track's VAD logit."""
    typical_quantile: float = 0.7
    """Lies above the pauses in speech."""
    least_solo_share: float = 0.1
    overlapped_quantile: float = 0.9
    """One who talks alone for less than that share stands out only in the others' pauses."""
    shared_track_nats: tuple[float, ...] = (10.0, 12.8)
    """Of two tracks, and of more. Several people on one side of a call are common."""
    most_nats: float = 25.0
    shortest_rest_steps: int = 10
    """Of speech in the mix that no track owns. Less is the edge of a track's."""
    pause_steps: int = 3
    """Kept after each stretch of a track's speech."""
    lead_reach_steps: int = 6
    """In an overlap, the track that is the louder over so many steps on either side leads."""


@dataclass(frozen=True)
class LocationConfig:
    columns_per_pair: int = 64
    """Lags of GCC-PHAT that are kept for each channel beside the reference."""
    segment_steps: int = 8
    least_segments: int = 3
    same_cosines: tuple[float, ...] = (0.8, 0.55)
    """Between segments from one location. The second finds those that noise blurs."""
    explained_share: float = 0.75
    """A cluster with this much of its power in known locations is not a new one."""
    similar_cosines: tuple[float, ...] = (0.3, 0.8)
    """Of locations that are not at all alike, and wholly."""
    least_level_correlation: float = 0.1
    """Of a location's share with the level. Speakers have about 0.5."""
    shortest_steps: int = 3
    change_cost: float = 1.5


@dataclass(frozen=True)
class ReclusteringConfig:
    location_nats: float = 8.0
    """What sharing a location, or taking turns from two, adds to or takes from the log odds."""
    label_nats: float = 5.0
    """The same for having one label in the acoustic clustering."""
    acoustic_weight: float = 0.4
    """Cells are chosen by their sound, which makes its evidence overconfident."""
    most_evidence: float = 6.0
    """Of JFA factors within one recording; see core/calibration.py."""
    half_seconds: float = 70.0
    most_similar: float = 0.75
    """The upper limit on the expected similarity of one speaker's factors."""
    nontarget_cosine: float = 0.1
    nontarget_spread: float = 0.105
    memory_seconds: float = 40.0
    least_company_seconds: float = 2.0
    least_new_speaker_seconds: float = 3.0


@dataclass(frozen=True)
class FusionConfig:
    trusted_reliability: tuple[float, ...] = (0.35, 0.5)
    """At which locations count for nothing, and in full."""
    prior_reliability: float = 0.44
    """Holds where the acoustic clustering found only one speaker."""
    prior_weight: float = 0.02
    solo_below: float = 0.25
    """In shares of a location, as are the next five. A speaker alone has about 1."""
    talking_above: float = 0.17
    most_share: float = 0.5
    per_overlap_logit: float = 0.04
    acoustic_overlap: float = 0.2
    change_cost: float = 0.8
    overlap_logits: tuple[float, ...] = (-6.0, 4.0)
    """They are clipped to this range."""
    shortest_steps: int = 5
    owner_seconds: float = 1.5
    """Of speech nearby, to be half sure whose a location is."""


@dataclass(frozen=True)
class MultichannelConfig:
    selection: SelectionConfig = SelectionConfig()
    echo: EchoConfig = EchoConfig()
    dubs: DubConfig = DubConfig()
    beamforming: BeamformingConfig = BeamformingConfig()
    crosstalk: CrosstalkConfig = CrosstalkConfig()
    tracks: TrackConfig = TrackConfig()
    locations: LocationConfig = LocationConfig()
    reclustering: ReclusteringConfig = ReclusteringConfig()
    fusion: FusionConfig = FusionConfig()
