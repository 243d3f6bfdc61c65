"""The cohort: kinds of voice on kinds of line, as the means of alike embeddings."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator
from scipy.cluster.vq import kmeans2

from pydiar._utils.arrays import Floats, unit
from pydiar.features.packed import Packed, pack
from pydiar.models.cohort import Cohort
from pydiar.models.convnet import ConvNet
from pydiar.models.jfa import Jfa
from recipe import codecs, embedder, material, sessions
from recipe.acoustics import telephone
from recipe.material import SESSION, Noises

SIZE, _SESSIONS_EACH = 256, 15


def features(
    voices: Sequence[Sequence[Floats]], noises: Noises, rooms: Sequence[Floats], rng: Generator
) -> Iterator[tuple[Packed, Floats]]:
    """The fbank and MFCCs of three sessions each. Harsh lines matter most, so one is on such."""
    for voice in voices:
        for harsh in False, False, True:
            speech = material.excerpt(material.pick(voice, rng), SESSION, rng)
            dry = harsh and rng.random() < 0.6  # Without noise, the edge of a band is steepest.
            audio = speech if dry else sessions.recorded(speech, noises, rooms, rng)
            if not harsh:
                audio = sessions.sent(audio, rng)
            elif rng.random() < 0.3:
                audio = telephone(audio, rng.uniform(150, 420), rng.uniform(3000, 3900))
            else:
                audio = codecs.coded(audio, codecs.STARVED, rng)
            fbank, mfcc = material.features(audio[:SESSION], SESSION)
            yield pack(fbank), mfcc


def of(network: ConvNet, jfa: Jfa, fbanks: Packed, mfccs: Floats) -> Cohort:
    """By k-means, so that each member stands for many sessions and for no one person."""
    embeddings = unit(np.array([embedder.embedding(network, one) for one in fbanks]))
    labels = np.zeros(mfccs.shape[1], np.int8)
    factors = unit(np.vstack([jfa.factors(jfa.statistics(one, labels, 1)) for one in mfccs]))
    count = min(SIZE, max(len(factors) // _SESSIONS_EACH, 1))
    means = kmeans2(np.hstack([factors, embeddings]), count, minit="points", seed=0)[0]
    return Cohort(*np.split(means.astype(np.float32), [jfa.rank], axis=1))
