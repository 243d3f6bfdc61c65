"""What an embedder is, and how its space is named."""

import hashlib
import json
from dataclasses import asdict
from typing import Protocol

from pydiar._utils.arrays import Ints
from pydiar.core.config import Config
from pydiar.core.job import Job
from pydiar.core.speakers import SpeakerTable
from pydiar.features.base import Features

_ALGORITHM = 1
"""Rises with any change to the code that changes the embeddings."""


class Embedder(Protocol):
    @property
    def space_id(self) -> str:
        """Equal for embedders whose embeddings can be compared."""

    def __call__(
        self, features: Features, speakers: tuple[str, ...], labels: Ints, job: Job
    ) -> SpeakerTable:
        """From a label for each frame, which indexes `speakers` or is -1."""


def space_id(config: Config, *digests: str) -> str:
    """From everything that changes the embeddings. `digests` are those of the weights."""
    parts = _ALGORITHM, asdict(config.features), asdict(config.embedding), digests
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]
