"""Every tuned number. A model file stores one `Config` for each preset.

The defaults are the values of model format 1, which stored none. A window is 160 ms.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, TypeVar

from pydiar.core.calibration import Calibration
from pydiar.core.clip_config import ClipConfig
from pydiar.core.live_config import LiveConfig
from pydiar.core.multichannel_config import MultichannelConfig

_Section = TypeVar("_Section")
_LARGEST = 1e9


@dataclass(frozen=True)
class FeatureConfig:
    low_hz: float = 60.0
    high_hz: float = 7600.0
    floor_db: float = -90.0
    """Below the recording's loudness."""
    loudness_seconds: float = 120.0
    """Loudness is measured anew for each stretch of this length."""


@dataclass(frozen=True)
class VadConfig:
    speech_logit: float = 1.2
    peak_logit: float = 4.0
    """A stretch is speech only if some part of it exceeds this."""
    longest_pause_seconds: float = 0.7
    """A shorter pause inside a turn counts as speech."""
    clear_logit: float = 2.0
    """Speech above this is clear enough to learn a speaker from."""
    segmentation_weights: tuple[float, ...] = (0.5, 0.7)
    """Of the neural preset's segmentation model against our own: for speech, and for overlap."""
    segmentation_biases: tuple[float, ...] = (0.8, 0.9)


@dataclass(frozen=True)
class EmbeddingConfig:
    jfa_share: float = 0.35
    """Of the JFA speaker factors in the cosine of two embeddings. The network has the rest."""
    jfa_frame_stride: int = 2
    """JFA takes one frame in this many, since neighbours say much the same."""
    normalisation_windows: int = 10
    """The mean of so many windows on either side is subtracted, to remove the channel."""
    unclear_weight: float = 0.02
    """Of a window in which nobody, or more than one person, may be speaking."""
    normalisation_exponent: float = 0.0
    """Of the energies in that mean. At 0 it is the mean of their logs, which pauses pull down."""
    floor_nats: float = 100.0
    """Below that mean. What lies lower depends on noise suppression more than on the speaker."""
    cohort_sharpness: float = 14.0
    """From the cosine with each of the model's cohort to the logit of its share."""
    chunks_per_speaker: int = 9
    """Of 2 s each, for an ONNX embedder."""


@dataclass(frozen=True)
class ClusteringConfig:
    single_speaker_seconds: float = 5.0
    """No more speech than this is taken for one speaker."""
    segment_windows: int = 6
    """The length of the segments that the initial clustering starts from."""
    spectrum_lag: int = 3
    """The spectra of windows this far apart are taken to differ by noise alone."""
    embedding_lag: int = 5
    whitening_prior_pairs: float = 400.0
    steady_background_power: float = 10.0
    """Along any one axis, the pauses of a steady background vary by less."""
    unsteady_background_nats: float = 2.5
    longest_vector: float = 1.3
    """Against the median. A cough is an outlier in every direction, and must not pull harder."""
    longest_embedding: float = 1.6
    network_share: float = 0.6
    """Of the window embeddings in the vectors' power. The spectra have the rest."""
    unsteady_network_share: float = 0.75
    """The same where the background changes, as under music."""
    repeat_correlation: float = 0.85
    """Between two stretches of the fbank, for the later one to be a repeat."""
    mean_noise: float = 1.5
    """Of a cluster's mean, against that of independent windows."""
    merge_weights: tuple[float, ...] = (
        6.842, -4.857, -1.635, 0.475, -2.462, 2.566, -0.861, -0.118, -1.8, 17.214, 16.041, 2.281,
        3.0, 3.223, -3.349, -0.447, -0.012,
    )  # fmt: skip
    """From two clusters' pair features to the logit that they are one speaker."""
    merge_logit: float = 0.2
    """The least for a merge. Linking can mend a split, but never a merge."""
    neural_merge_weights: tuple[float, ...] = (
        -3.765, 4.585, 1.148, 0.3, 1.925, -1.287, -0.548, -0.983, 0.364, 9.675, 9.922, -1.673, 1.2,
        1.035, -2.003, 0.814, -1.976, 8.572, 4.819, 1.203,
    )  # fmt: skip
    """The same for the neural preset's pair features."""
    uncertain_logit: float = 3.0
    """The neural preset embeds more audio for a pair whose logit is nearer to 0."""
    smallest_share: float = 0.0
    """Of the speech, for a speaker."""


@dataclass(frozen=True)
class ResegmentationConfig:
    acoustic_scale: float = 0.17
    """Neighbouring windows are far from independent, so each counts for this much."""
    small_cluster_penalty: float = 0.7
    """A small cluster's mean is mostly its own windows' noise, which is no good fit."""
    change_probability: float = 0.02
    change_probability_after_pause: float = 0.5
    rounds: int = 4


@dataclass(frozen=True)
class OverlapConfig:
    least_logit: float = -2.5
    """Of overlap, below which no second speaker is looked for."""
    weights: tuple[float, ...] = (-2.99, 0.3, 6.67, 1.88, -0.01)
    """From a speaker's overlap features to the logit that they speak too."""


@dataclass(frozen=True)
class BottleneckConfig:
    segment_frames: int = 250
    beta: float = 10.0
    least_nmi: float = 0.4
    """The paper's 0.3 finds too few speakers with sparse posteriors, whose I(Y, X) is larger."""
    nmi_per_soft_weight: float = 1 / 3
    """A few clusters already keep nearly all that delays have to tell."""


@dataclass(frozen=True)
class LinkingConfig:
    calibration: Calibration = field(default_factory=Calibration)
    cosine_height: float = 0.83
    """Where Ward's tree is cut by default, for each of the paper's distances."""
    kl_height: float = 1e4
    hotelling_height: float = 5.6e7


@dataclass(frozen=True)
class Config:
    features: FeatureConfig = FeatureConfig()
    vad: VadConfig = VadConfig()
    embedding: EmbeddingConfig = EmbeddingConfig()
    clustering: ClusteringConfig = ClusteringConfig()
    resegmentation: ResegmentationConfig = ResegmentationConfig()
    overlap: OverlapConfig = OverlapConfig()
    bottleneck: BottleneckConfig = BottleneckConfig()
    linking: LinkingConfig = LinkingConfig()
    clips: ClipConfig = field(default_factory=ClipConfig)
    live: LiveConfig = field(default_factory=LiveConfig)
    multichannel: MultichannelConfig = field(default_factory=MultichannelConfig)


def updated(section: _Section, stored: Any, name: str = "config") -> _Section:
    """`section` with the values of parsed JSON, each of which must be of the kind it replaces."""
    value: Any = section
    if is_dataclass(value) and isinstance(stored, Mapping):
        if unknown := stored.keys() - {one.name for one in fields(value)}:
            raise ValueError(f"its {name} has the unknown setting {min(unknown)!r}")
        changes = {key: updated(getattr(value, key), one, key) for key, one in stored.items()}
        value = replace(value, **changes)  # type: ignore[type-var]
    elif isinstance(value, tuple) and isinstance(stored, list) and len(stored) == len(value):
        value = tuple(updated(old, new, name) for old, new in zip(value, stored, strict=True))
    elif type(value) in (int, float) and type(stored) in (int, type(value)):
        if not abs(stored) <= _LARGEST:
            raise ValueError(f"its {name} is not of a usual size")
        value = type(value)(stored)
    else:
        raise ValueError(f"its {name} is not of the right kind")
    result: _Section = value
    return result
