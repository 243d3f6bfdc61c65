import numpy as np

from pydiar.core.calibration import Calibration
from pydiar.linking.calibrated import link_by_probability


def test_a_weak_pair_does_not_split_a_person_who_is_heard_for_long():
    """Two short clusters merge first, on too little speech to count, and then join a long one."""
    voice, *noises = np.eye(12)
    long = [voice + 0.75 * noise for noise in noises]
    vectors, seconds = np.array([voice, voice, *long]), np.array([0.2, 0.2] + [100] * 11)
    alone = link_by_probability(vectors[:2], seconds[:2], Calibration(), threshold=0.9)
    assert alone.labels.tolist() == [0, 1]
    links = link_by_probability(vectors, seconds, Calibration(), threshold=0.9)
    assert links.labels.tolist() == [0] * 13
