"""Shared by tests/ and bench/."""

import os
import signal
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

ROOT = Path(__file__).parent

# Unless the extension was built in place, the source folder would shadow the installed package.
if not any(ROOT.glob(f"pydiar/_core{EXTENSION_SUFFIXES[0]}")):
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != ROOT.resolve()]

# A shell's background job ignores Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of voices, real clips and scoring cases that lies beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        assert not os.environ.get("CI"), "CI must run the tests that need ../shared"
        pytest.skip("needs the data in ../shared")
    return folder
