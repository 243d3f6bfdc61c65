import numpy as np

from pydiar._utils.arrays import unit
from pydiar.core.config import EmbeddingConfig
from pydiar.embedding.cohort import normalised

CONFIG = EmbeddingConfig()


def test_strangers_on_one_line_part_and_one_person_stays_alike():
    rng = np.random.default_rng(0)
    lines, people = (unit(rng.normal(size=(count, 128))) for count in (5, 40))
    days = [
        unit(lines[np.arange(40) % 5] + people + 0.03 * rng.normal(size=people.shape))
        for _ in range(2)
    ]
    one, other = (normalised(3 * day, 0.7 * lines, CONFIG) for day in days)
    strangers = np.roll(np.arange(40), 5)
    assert np.vecdot(days[0], days[1][strangers]).mean() > 0.4
    assert abs(np.vecdot(one, other[strangers]).mean()) < 0.05
    assert np.vecdot(one, other).min() > 0.8


def test_no_cohort_keeps_the_directions_and_no_speech_stays_zero():
    embeddings = np.array([[3.0, 4.0], [0.0, 0.0]], np.float32)
    np.testing.assert_allclose(
        normalised(embeddings, np.empty((0, 2)), CONFIG), [[0.6, 0.8], [0, 0]]
    )
    assert not normalised(embeddings, np.eye(2) / 2, CONFIG)[1].any()
