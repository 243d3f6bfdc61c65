import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpora():
    """The folder of simulated sets."""
    if "PYDIAR_CORPORA" not in os.environ:
        pytest.skip("set PYDIAR_CORPORA to the output of `python -m bench.corpora simulate`")
    return Path(os.environ["PYDIAR_CORPORA"])
