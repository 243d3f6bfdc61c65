"""Several files as one recording, with a file for each microphone or person."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from pydiar._utils.chunking import chunks
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.io.audio import Audio, open_audio
from pydiar.io.folders import track_files
from pydiar.io.limits import check_format
from pydiar.io.samples import BLOCK, Block


def open_recording(path: Path) -> Audio:
    """A file, or a folder of tracks."""
    return open_tracks(track_files(path))


def open_tracks(paths: Sequence[Path]) -> Audio:
    """A channel for each file. They start together, and those that end early go on in silence."""
    if len(paths) == 1:
        return open_audio(paths[0])
    name = str(paths[0].parent)
    check_format(name, SAMPLE_RATE, len(paths))
    return Audio(name, len(paths), partial(_side_by_side, [open_audio(path) for path in paths]))


def _side_by_side(tracks: Sequence[Audio]) -> Iterator[Block]:
    for parts in zip_longest(*(chunks(track.mono_blocks(), BLOCK, 0, 1) for track in tracks)):
        block = np.zeros((max(part.length for part in parts if part), len(parts)), np.float32)
        for channel, part in enumerate(parts):
            if part:
                block[: part.length, channel] = part.own
        yield Block(block, SAMPLE_RATE)
