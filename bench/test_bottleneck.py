"""The papers' diarizer, given MFCCs and the true speech, beside the IB toolkit's figures."""

import bottleneck_oracle
import numpy as np
from yardstick import yardstick

from pydiar import _core
from pydiar.core.timeline import to_mask, to_turns
from pydiar.diarization.ib.diarizer import diarize_streams
from pydiar.diarization.ib.relevance import Stream, distributions, posteriors, segment
from pydiar.evaluation.metrics import score
from pydiar.features.mfcc import mfcc_of_blocks
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.models.model import load_model

CONFIG = load_model().configs["paper"]
TOOLKIT_YARDSTICKS_ON_LONG = 3.9
TOOLKIT_CONFUSION = {
    "meet8": 7.2,
    "meet56": 8.6,
    "meet56ch": 12.1,
    "shows": 7.8,
    "long": 8.8,
    "array": 6.9,
}


def recordings(folder):
    """Each one's name, its first channel's MFCCs, and its speech."""
    for name, turns in read_rttm(folder / "ref.rttm").items():
        blocks = open_audio(folder / "audio" / f"{name}.flac").blocks()
        mfcc = mfcc_of_blocks(block[:, 0] for block in blocks)
        yield name, Stream(mfcc), to_mask(turns, len(mfcc))


def test_speed_on_long(benchmark, corpora):
    long = list(recordings(corpora / "long"))
    benchmark.pedantic(
        lambda: [diarize_streams([s], speech, CONFIG) for _, s, speech in long], rounds=3
    )
    yardsticks = benchmark.stats["min"] / yardstick((corpora / "long" / "audio").iterdir(), 1)
    benchmark.extra_info["yardsticks"] = yardsticks
    print(
        f"{yardsticks:.3f} yardsticks, {TOOLKIT_YARDSTICKS_ON_LONG / yardsticks:.0f}x the toolkit"
    )


def test_merges_on_long_are_the_oracles(corpora):
    for _, stream, speech in recordings(corpora / "long"):
        segments = segment(speech, CONFIG.bottleneck.segment_frames)
        (conditionals,) = distributions([posteriors(stream, speech, segments)], segments)
        pairs, _ = _core.bottleneck_merges(conditionals / len(conditionals), CONFIG.bottleneck.beta)
        assert np.array_equal(
            pairs, bottleneck_oracle.merges(conditionals, CONFIG.bottleneck.beta)[0]
        )


def test_confusion(corpora):
    for corpus, toolkit in TOOLKIT_CONFUSION.items():
        found = {
            name: to_turns(diarize_streams([stream], speech, CONFIG), "0123456789")
            for name, stream, speech in recordings(corpora / corpus)
        }
        confusion = score(corpora / corpus / "ref.rttm", found).confusion
        print(f"{corpus}: {confusion:.1%}, the toolkit {toolkit}%")
