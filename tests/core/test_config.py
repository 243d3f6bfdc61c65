import json
from dataclasses import asdict

import pytest

from pydiar.core.config import Config, updated


def test_a_config_comes_back_from_json_and_keeps_what_that_lacks():
    changed = updated(Config(), {"vad": {"speech_logit": 2, "segmentation_biases": [0, 1.5]}})
    assert (changed.vad.speech_logit, changed.vad.segmentation_biases) == (2, (0, 1.5))
    assert changed.overlap == Config().overlap
    assert updated(Config(), json.loads(json.dumps(asdict(changed)))) == changed


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"vad": {"speech": 1}}, "unknown setting 'speech'"),
        ({"vad": 1}, "vad is not of the right kind"),
        ({"vad": {"speech_logit": "1"}}, "speech_logit"),
        ({"vad": {"speech_logit": float("nan")}}, "usual size"),
        ({"resegmentation": {"rounds": 1.5}}, "rounds"),
        ({"overlap": {"weights": [1]}}, "weights"),
    ],
)
def test_a_wrong_value_is_named(stored, message):
    with pytest.raises(ValueError, match=message):
        updated(Config(), stored)
