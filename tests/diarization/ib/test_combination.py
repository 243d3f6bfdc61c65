import numpy as np
import pytest

from pydiar.diarization.ib.combination import combine, write_config
from pydiar.errors import InputError


def test_names_get_the_papers_weights():
    assert combine().weights == {"mfcc": 0.7, "tdoa": 0.3}
    four = combine(["mfcc", "tdoa", "modulation", "fdlp"])
    assert list(four.weights.values()) == [0.5, 0.2, 0.05, 0.25]


def test_streams_are_those_that_the_recording_has_and_the_users_own():
    streams = combine(features={"pitch": np.arange(9)}).streams({"mfcc": np.ones((9, 19))}, "a")
    assert {name: s.features.shape for name, s in streams.items()} == {
        "mfcc": (9, 19),
        "pitch": (9, 1),
    }


def test_a_written_configuration_loads_and_settings_override_it(tmp_path):
    weights, own = {"mfcc": 0.95, "tdoa": 0.0, 'my "é".x': 0.05}, {'my "é".x': "a.htk"}
    write_config(path := tmp_path / "weights.toml", weights)
    assert combine(features=own, config=path).weights == weights
    assert combine(["fdlp"], config=path, realign="gmm").names == ["fdlp"]


def test_a_configuration_as_windows_saves_it(tmp_path):
    (path := tmp_path / "a.toml").write_bytes(
        b'\xef\xbb\xbfrealign="gmm"\r\n[streams]\r\nmfcc=1\r\n'
    )
    assert (combine(config=path).weights, combine(config=path).realign) == ({"mfcc": 1}, "gmm")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[streams]\nmfcc = 0,7", "not TOML"),
        ("mfcc = 1", "no .streams. table"),
        ("beta = 3\n[streams]\nmfcc = 1", "unknown setting 'beta'"),
        ("[streams]\nplp = 1", "no stream 'plp'"),
        ("[streams]\nmfcc = nan", "must be a number"),
        ("[streams]\nmfcc = '1'", "must be a number"),
        ("[streams]\nmfcc = 0", "above 0"),
        ("realign = 'hmm'\n[streams]\nmfcc = 1", "realign must be"),
    ],
)
def test_bad_configurations_name_the_cause(tmp_path, text, cause):
    (path := tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        combine(config=path)
