"""Programs that some tests need, and a user's machine may lack."""

import os
import shutil
import subprocess

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, modes or names")


def require(name):
    if not (path := shutil.which(name)):
        assert not os.environ.get("CI"), f"CI must run the tests that need {name}"
        pytest.skip(f"needs the {name} command")
    return path


def ffmpeg(*arguments):
    command = require("ffmpeg"), "-nostdin", "-v", "error", "-y", *map(str, arguments)
    subprocess.run(command, check=True)
