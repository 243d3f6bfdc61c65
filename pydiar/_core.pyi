"""The C++ kernels, by binding file. All of them release the GIL."""

from collections.abc import Iterable, Sequence
from typing import Literal

from pydiar._utils.arrays import Floats, Ints

isa: str

# features.cpp

class Filterbank:
    def __init__(
        self, window: Floats, hop: int, filters: Floats, preemphasis: float, floor: float
    ) -> None: ...
    def log_energies(self, samples: Floats) -> Floats:
        """One row for each whole window in the samples."""

# network.cpp

class Convolution:
    def __init__(
        self,
        weights: Floats,
        bias: Floats,
        stride: int = 1,
        dilation: int = 1,
        rectify: bool = False,
        residual: bool = False,
        rough: bool = False,
        channels: int = 0,
        band_stride: int = 1,
    ) -> None:
        """`weights` is outputs x taps x inputs. A residual layer adds its middle tap's input.

        A rough one may round to 16-bit integers, where those are faster. With `channels`, a frame
        is bands x channels, and the layer also slides over the bands, which it pads with zeros.
        """
    def __call__(self, frames: Floats) -> Floats:
        """One row for each position where all taps lie inside the frames."""

def state_posteriors(scores: Floats, redraw: Floats, prior: Floats) -> Floats:
    """Of an HMM that draws its state anew from `prior` with probability `redraw[step]`."""

# statistics.cpp

def mixture_moments(
    frames: Floats, origin: Floats, weights: Floats, bias: Floats, width: int
) -> tuple[Floats, Floats]:
    """Each component's sums of the first `width` of (1, x, x²), and each frame's log-likelihood.

    x is a frame less `origin`, and `weights` @ (x, x²) + `bias` is log(weight times density).
    """

def inverse_cholesky(matrix: Floats) -> Floats:
    """The inverse of the lower triangle L, where the matrix is L @ L.T."""

def positive_inverses(matrices: Floats, blas: object) -> Floats:
    """Of a stack of symmetric positive definite matrices, in double precision."""

def mutual_products(left: Floats, right: Floats, blas: object, jobs: int) -> Floats:
    """The mean of left[i] @ right[j] and left[j] @ right[i], in condensed order."""

def hotelling(
    means: Floats, sizes: Floats, covariances: Iterable[tuple[Floats, float]], jobs: int
) -> Floats:
    """Hotelling's two-sample statistic, in condensed order.

    With each covariance comes a floor under the eigenvalues of its correlation matrix.
    """

# bottleneck.cpp

def nearest_means(points: Floats, means: Floats) -> Ints:
    """For each point, the index of the nearest mean."""

def bottleneck_merges(joint: Floats, beta: float) -> tuple[Ints, Floats]:
    """Every merge of the rows of p(x, y), as (kept, absorbed), and what each takes from I(Y, C)."""

def cheapest_path(costs: Sequence[tuple[Ints, Floats]], shortest: int, change: float) -> Ints:
    """Viterbi over speakers, with turns of at least `shortest` frames and a cost per change.

    Frame t costs speaker k the sum of `table[rows[t], k]` over the (rows, table) pairs.
    """

# linkage.cpp

def link_distances(
    distances: Floats, weights: Floats, rule: Literal["average", "ward", "ward_squared"]
) -> Floats:
    """`distances` is a condensed matrix, or vectors that stand for their Euclidean distances."""

def merge_products(vectors: Floats, children: Ints) -> Floats:
    """For each merge, with a and b the sums of the vectors on its two sides: a.b, a.a and b.b."""

def link_centroids(
    vectors: Floats,
    weights: Floats,
    ward: bool,
    unit: bool,
    highest: float,
    cannot_link: Ints,
    exact_up_to: int,
    jobs: int,
) -> Floats:
    """Heights are the growth of the sum of squares if `ward`, else minus the mean inner product."""

# spatial.cpp

def gcc_phat(signals: Floats, reference: int, window: Floats, hop: int, most_lag: int) -> Floats:
    """Channels x windows x lags from -most_lag to most_lag. The reference's own part is zero."""

def track_delays(
    correlations: Floats, previous: Floats, least_height: float
) -> tuple[Floats, Floats]:
    """Smoothed delays and their peaks' heights, each channels x windows.

    A height is zero where the delay was only held, and negative for an inverted channel.
    """

def delay_and_sum(signals: Floats, delays: Ints, weights: Floats, hop: int, margin: int) -> Floats:
    """Delays and weights are channels x (1 + hops): the first column is the setting before."""

def band_predictors(spectra: Floats, first: int, window: Floats, order: int) -> Floats:
    """For each row, the prediction-error filter of its columns from `first`, times `window`."""

# scoring.cpp

def tally_errors(
    reference: Ints,
    reference_counts: Ints,
    hypothesis: Ints,
    hypothesis_counts: Ints,
    regions: Ints,
    region_counts: Ints,
    collar: int,
    skip_overlap: bool,
) -> Floats:
    """A row of `metrics.Sums` per recording, from rows of (start, end, speaker) in microseconds."""
