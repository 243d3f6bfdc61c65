"""The embedder: vectors whose mean says who speaks, whatever the room, the line or the music."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from pydiar._utils.arrays import Floats, Ints, unit
from pydiar.core.config import EmbeddingConfig
from pydiar.core.timeline import WINDOW
from pydiar.embedding.windows import embed_windows
from pydiar.features.fbank import BANDS, NEPERS_PER_DB
from pydiar.features.packed import NOTCH, Packed
from pydiar.models.convnet import ConvNet
from recipe.learning import Shape, Trainee, crops, curves, fit, folded, last_layer
from recipe.material import SPEEDS

CONFIG = EmbeddingConfig(
    jfa_share=0.25, normalisation_windows=15, normalisation_exponent=0.5, floor_nats=5.0
)
SHAPES = (
    Shape(32, taps=4, stride=2, span=4, band_stride=2),
    Shape(32, taps=3, stride=2, span=3, band_stride=2),
    Shape(32, taps=3, span=3, residual=True),
    Shape(32, taps=3, span=3, residual=True),
    Shape(64, taps=3, stride=2, span=3, band_stride=2),
    Shape(64, taps=3, span=3, residual=True),
    Shape(64, taps=3, span=3, residual=True),
    Shape(1024),
)
WIDTH, OUTPUTS = 192, 128
SCALE, MARGIN, DECAY = 24, 0.2, 0.1
CROP, BATCH = 280, 96
LONG_CROP, LONG_BATCH, LONG_SHARE = 480, 64, 0.15
"""The last steps take longer crops, in which the fainter traits of a voice show."""
_CONTEXT = 80
"""Frames from around a crop, which give its mean spectrum."""


class Embedder(nn.Module):
    """The mean over time comes before the last layer, which is linear."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk, wide = Trainee(SHAPES, padded=True), SHAPES[-1].outputs
        self.before, self.after = (nn.BatchNorm1d(size, affine=False) for size in (wide, WIDTH))
        self.product = nn.Linear(wide, WIDTH, bias=False)

    def forward(self, frames: Tensor) -> Tensor:
        return self.after(self.product(self.before(self.trunk(frames).float().mean(1))))

    @torch.no_grad()
    def export(self) -> ConvNet:
        (scale, bias), (gain, shift) = folded(self.before), folded(self.after)
        weights = gain[:, None] * self.product.weight
        last = last_layer((weights * scale).numpy(), (weights @ bias + shift).numpy())
        return ConvNet([*self.trunk.layers(), last])


class Centres:
    """A direction for each person, and the loss of a softmax over them with an additive margin."""

    def __init__(self, people: int) -> None:
        self.directions = torch.zeros(people, WIDTH)
        self.seen = torch.zeros(people, dtype=torch.bool)

    def loss(self, vectors: Tensor, people: Tensor, margin: float, step: int) -> Tensor:
        vectors, new = functional.normalize(vectors), ~self.seen[people]
        self.directions[people[new]], self.seen[people] = vectors.detach()[new], True
        cosines = (vectors.bfloat16() @ self.directions.bfloat16().T).float()
        logits = SCALE * cosines.scatter_add(
            1, people[:, None], torch.full((len(people), 1), -margin)
        )
        with torch.no_grad():
            pulls = -logits.softmax(1)
            pulls[torch.arange(len(people)), people] += 1
            moved = self.directions + 0.3 * (pulls.T.bfloat16() @ vectors.bfloat16())
            if step % 10 == 0 and step > 60:  # or they all sink into a dozen dimensions
                spread = moved[self.seen] - moved[self.seen].mean(0)
                powers, axes = torch.linalg.eigh(spread.T.cov())
                moved[self.seen] = spread @ (axes * (powers + 1e-5) ** -0.1 @ axes.T)
            self.directions = functional.normalize(moved)
        return functional.cross_entropy(logits, people)


def inputs(
    sessions: Packed, chosen: Ints, crop: int, backgrounds: Floats, rng: Generator
) -> Tensor:
    """A crop of each chosen session, as on another day, and normalised as `embed_windows` does.

    The mean spectrum must go. Most people were recorded once, and a network that is given it learns
    their microphones instead of their voices.
    """
    count, frames = len(chosen), sessions.shape[1]
    own, half = crops(rng, count, crop, frames), rng.integers(120, frames // 2, (count, 1))
    middle = np.clip(own[:, crop // 2, None], half, frames - half)
    picked = np.hstack([own, (middle + half * np.linspace(-1, 1, _CONTEXT, False)).astype(int)])
    x = torch.from_numpy(sessions.reshape(-1, BANDS).take(chosen[:, None] * frames + picked, 0))
    x = _with_pauses(x.float().mul_(float(NOTCH)), crop)

    fifth = count // 5
    behind = rng.integers(len(backgrounds), size=(fifth, 1)) * frames + picked[:fifth]
    levels = x[:fifth, ::4].logsumexp((1, 2), keepdim=True) - np.log(x.shape[1] / 4)
    levels -= torch.empty_like(levels).uniform_(5, 30) * NEPERS_PER_DB
    sounds = torch.from_numpy(backgrounds.reshape(-1, BANDS).take(behind, 0)).float()
    x[:fifth] = x[:fifth].logaddexp(sounds + levels)
    gated = torch.randperm(count)[:fifth]
    x[gated] = _denoised(x[gated], crop)

    exponent = CONFIG.normalisation_exponent
    means = ((exponent * x[:, crop:]).logsumexp(1, keepdim=True) - np.log(_CONTEXT)) / exponent
    x = x[:, :crop] - means
    wideband = means[means[:, 0, -4:].mean(1) > means[:, 0, BANDS // 2] - 4]
    if len(wideband):  # Others' speech gets into the mean.
        wideband = wideband - wideband.mean(2, keepdim=True)
        one, other = wideband[torch.randint(len(wideband), (2, count // 4))]
        x[-len(one) :] += 0.5 * torch.rand(len(one), 1, 1) * (one - other)
    x = x * (1 + 0.1 * curves(count, 5)) + 0.1 * x.mean(2, keepdim=True) * torch.randn(count, 1, 1)
    x += 0.1 * curves(count, 9) + 0.4 * torch.randn(count, 1, 1)
    return x.clamp_(min=-CONFIG.floor_nats)


def _with_pauses(x: Tensor, crop: int) -> Tensor:
    """The material's pauses were cut to 0.2 s. Some crops get a longer one, from quiet frames."""
    count, frames, _ = x.shape
    quiet = x[:, crop:].mean(2).topk(5, largest=False).indices + crop
    lengths = (torch.rand(count, 1) < 0.3) * torch.randint(10, 70, (count, 1))
    times, starts = torch.arange(frames), torch.randint(crop, (count, 1))
    inside = (times >= starts) & (times < starts + lengths)
    paused = torch.where(times < crop, inside, torch.rand(count, frames) < lengths / crop)
    sources = torch.where(paused, quiet.gather(1, torch.randint(5, (count, frames))), times)
    return x[torch.arange(count)[:, None], sources]


def _denoised(x: Tensor, crop: int) -> Tensor:
    """As by a noise gate or spectral noise suppression: what is near the noise floor sinks."""
    each = len(x), 1, 1
    floors = x[:, crop:].kthvalue(12, 1, keepdim=True).values + torch.empty(each).uniform_(1, 3.5)
    above = functional.avg_pool2d(x[:, None], 3, 1, 1, count_include_pad=False)[:, 0] - floors
    above = torch.where(torch.rand(each) < 0.5, above, above.mean(2, keepdim=True) + 1)
    return x - torch.empty(each).uniform_(1, 7) * torch.sigmoid(-2 * above)


def train(sessions: Packed, people: Ints, backgrounds: Floats, steps: int) -> ConvNet:
    """`sessions` and `backgrounds` are clips x frames x bands, the latter of unit power."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    network, centres = Embedder(), Centres(people.max() + 1)

    def loss(step: int) -> Tensor:
        crop, batch = (CROP, BATCH) if step < (1 - LONG_SHARE) * steps else (LONG_CROP, LONG_BATCH)
        chosen = rng.integers(len(sessions), size=batch)
        vectors = network(inputs(sessions, chosen, crop, backgrounds, rng))
        margin = MARGIN * min(step / (0.3 * steps), 1)
        return centres.loss(vectors, torch.from_numpy(people[chosen]), margin, step)

    fit(network, loss, steps, DECAY)
    return network.export()


def projected(network: ConvNet, sessions: Packed, people: Ints) -> ConvNet:
    """Centred on the real speakers, and cut to the directions in which they differ most."""
    present, firsts = np.unique(people, return_index=True)
    real = firsts[present % len(SPEEDS) == SPEEDS.index(1)]
    each = [[embedding(network, session) for session in sessions[at : at + 4]] for at in real]
    own = np.mean(each, axis=1)
    axes = np.linalg.eigh(np.cov(unit(own).T)).eigenvectors[:, -OUTPUTS:]
    *hidden, last = network.layers
    return ConvNet(
        [*hidden, last_layer(axes.T @ last.weights[:, 0], (last.bias - own.mean(axis=0)) @ axes)]
    )


def embedding(network: ConvNet, session: Packed) -> Floats:
    windows = np.arange(len(session) // WINDOW)
    return embed_windows(network, CONFIG, session, windows, windows >= 0).vectors.mean(axis=0)
