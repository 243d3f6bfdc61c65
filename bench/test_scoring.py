"""Scoring beside spy-der, on a collection in which a few people return often."""

import numpy as np
import pytest
import spyder
from process import pydiar_cost
from sizes import scaled

from pydiar.core.timeline import Turn
from pydiar.evaluation.metrics import score
from pydiar.io.output import write_text
from pydiar.io.rttm import rttm_lines

TURNS_EACH = 100


def collection(size):
    """`size` recordings of `size` people; a tenth of the hypothesis's links and turns is wrong."""
    rng = np.random.default_rng(0)
    reference, hypothesis = {}, {}
    for index in range(size):
        cast = np.r_[index, rng.integers(size, size=2), rng.zipf(1.5, 2) % size]
        linked = np.where(rng.random(5) < 0.1, rng.integers(size, size=5), cast)
        truth = rng.integers(5, size=TURNS_EACH)
        guess = np.where(rng.random(TURNS_EACH) < 0.1, rng.integers(5, size=TURNS_EACH), truth)
        starts = rng.uniform(1, 5, TURNS_EACH).cumsum()
        spans = np.c_[starts, starts + rng.uniform(1, 4, TURNS_EACH)]
        blurred = spans + rng.uniform(-0.4, 0.4, spans.shape)
        reference[f"r{index}"] = turns(spans, cast[truth])
        hypothesis[f"r{index}"] = turns(blurred, linked[guess])
    return reference, hypothesis


def turns(spans, people):
    return [
        Turn(*span, f"p{one}") for span, one in zip(spans.round(2).tolist(), people, strict=True)
    ]


def with_spyder(reference, hypothesis):
    sides = [
        {name: [(turn.speaker, turn.start, turn.end) for turn in one] for name, one in side.items()}
        for side in (reference, hypothesis)
    ]
    return lambda: spyder.DER(*sides, collar=0.25)["Overall"].der


def with_pydiar(reference, hypothesis):
    return lambda: score(reference, hypothesis).wr_der


@pytest.fixture(scope="module", params=[50, scaled(10_000)])
def sides(request):
    return collection(request.param)


@pytest.mark.parametrize("prepare", [with_pydiar, with_spyder])
def test_scoring(benchmark, sides, prepare):
    """spy-der maps speakers within each recording only; pydiar across them too."""
    recordings = len(sides[0])
    benchmark.group = f"scoring {recordings} recordings"
    benchmark.extra_info["turns"] = 2 * TURNS_EACH * recordings
    benchmark.pedantic(prepare(*sides), rounds=max(1, 500 // recordings))


def test_spyder_gives_our_result(sides):
    assert with_spyder(*sides)() == pytest.approx(with_pydiar(*sides)(), abs=1e-4)


def test_memory_of_the_command(benchmark, sides, tmp_path):
    paths = [tmp_path / "ref.rttm", tmp_path / "hyp.rttm"]
    for path, side in zip(paths, sides, strict=True):
        write_text(path, rttm_lines(side), "turns")
    benchmark.group = f"scoring {len(sides[0])} recordings from RTTM files, whole process"
    print(f"\n{benchmark.pedantic(pydiar_cost, ('score', *paths))}")
