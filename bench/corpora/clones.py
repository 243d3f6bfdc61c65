"""Reads files at fixed commits from the user's clones of public repositories. Needs git.

OWNER/NAME is looked for at CLONES/OWNER+NAME/repo, and else at CLONES/OWNER+NAME. Either may be
a bare repository.
"""

import io
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.errors import InputError


@dataclass(frozen=True)
class Clone:
    clones: Path
    repository: str
    commit: str

    def files(self, prefix: str, suffixes: tuple[str, ...] = ("",)) -> dict[str, bytes]:
        """Contents by path, in path order. What a partial clone lacks is left out, not fetched."""
        blobs = {}
        for entry in self._git("ls-tree", "-rz", self.commit).split(b"\0")[:-1]:
            about, path = os.fsdecode(entry).split("\t", 1)
            _, kind, blob = about.split()
            if kind == "blob" and path.startswith(prefix) and path.endswith(suffixes):
                blobs[path] = blob
        request = "".join(f"{blob}\n" for blob in blobs.values()).encode()
        stream, found = io.BytesIO(self._git("cat-file", "--batch", request=request)), {}
        for path in blobs:
            if (header := stream.readline().split())[-1] != b"missing":
                found[path] = stream.read(int(header[2]) + 1)[:-1]
        return found

    def file(self, path: str) -> bytes:
        if (data := self.files(path).get(path)) is None:
            raise InputError(f"the clone of {self.repository} lacks {path}")
        return data

    def _git(self, *arguments: str, request: bytes = b"") -> bytes:
        folder = clone = self.clones / self.repository.replace("/", "+")
        for inner in "repo", ".git":
            if (folder / inner).exists():
                folder /= inner
        command = "git", f"--git-dir={folder}", *arguments
        offline = os.environ | {"GIT_NO_LAZY_FETCH": "1"}
        run = subprocess.run(command, input=request, capture_output=True, env=offline)
        if run.returncode:
            raise InputError(
                f"{clone}: must be a clone of https://github.com/{self.repository} that has commit"
                f" {self.commit} ({run.stderr.decode(errors='replace').strip()})"
            )
        return run.stdout


def decode(data: bytes, rate: int = SAMPLE_RATE) -> Floats:
    """The mean of the first audio stream's channels.

    Not pydiar's own decoder, so that the sets stay the same when that changes.
    """
    resampler = av.AudioResampler(format="fltp", rate=rate)
    with av.open(io.BytesIO(data), "r") as container:
        frames = *container.decode(audio=0), None
        parts = [part.to_ndarray() for frame in frames for part in resampler.resample(frame)]
    return np.asarray(np.concatenate(parts, axis=1).T.mean(axis=1))
