from importlib.metadata import version

import pydiar


def test_the_version_and_the_public_names():
    assert pydiar.__version__ == version("pydiar-link")
    assert {"diarize", "link", "Store", "InputError"} <= {*pydiar.__all__}
    assert all(hasattr(pydiar, name) for name in pydiar.__all__)
