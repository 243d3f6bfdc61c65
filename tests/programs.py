"""Programs that some tests need, and a user's machine may lack."""

import os
import shutil
import subprocess
from importlib.util import find_spec

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, modes or names")


def require(name):
    if not (path := shutil.which(name)):
        skip_outside_ci(f"the {name} command")
    return path


def require_package(name):
    """One that .ci/run installs, and that is too heavy for the test extra."""
    if find_spec(name) is None:
        skip_outside_ci(f"the {name} package")


def skip_outside_ci(what):
    assert not os.environ.get("CI"), f"CI must run the tests that need {what}"
    pytest.skip(f"needs {what}")


def ffmpeg(*arguments):
    command = require("ffmpeg"), "-nostdin", "-v", "error", "-y", *map(str, arguments)
    subprocess.run(command, check=True)
