"""Tells lost audio from a pause or a drifting clock, which also leave gaps between timestamps."""

import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import av

from pydiar.errors import PydiarWarning
from pydiar.io.containers import opened
from pydiar.io.headers import Header
from pydiar.io.sources import File

_SHORTEST_SKIP_SECONDS, _FRAMING_BYTES = 0.1, 512
_MOST_LISTED = 5


class Gap(NamedTuple):
    start: float
    end: float
    certain: bool
    """Whether there is other evidence of damage, such as a packet that does not decode."""


def lost_audio(file: File, header: Header, gaps: Sequence[Gap], seconds: float) -> list[Gap]:
    """The gaps that are damage, in a file that gave `seconds` of sound.

    A demuxer skips unreadable bytes without a word, so the file is searched for such a stretch.
    """
    doubtful = [g for g in gaps if not g.certain and g.end - g.start > _SHORTEST_SKIP_SECONDS]
    skipped = seconds * _largest_skip(file, header) if doubtful else 0
    return [g for g in gaps if g.certain or (g in doubtful and g.end - g.start < 2 * skipped)]


def warn_of(file: File, lost: Sequence[Gap]) -> None:
    """A gap that ends before it starts lasts to an end that is unknown."""
    spans = [f"{a:.2f} to {b:.2f} s" if b > a else f"{a:.2f} s on" for a, b, _ in lost]
    if len(spans) > _MOST_LISTED + 1:
        spans[_MOST_LISTED:-1] = [f"{len(spans) - _MOST_LISTED - 1} more places"]
    message = f"{file}: is damaged or cut short; audio is lost from {', '.join(spans)}"
    warnings.warn(message, PydiarWarning, stacklevel=2)


def _largest_skip(file: File, header: Header) -> float:
    """The longest run of bytes that no packet of any stream holds, against those that they do."""
    sizes: Counter[int] = Counter()
    positions: dict[int, int] = {}  # Packets that share a page or a block may have none.
    with opened(file, header) as container, suppress(av.FFmpegError, IndexError):
        for packet in container.demux():
            stream = packet.stream_index
            positions[stream] = packet.pos or positions.get(stream, 0)
            sizes[positions[stream]] += packet.size
    skips = (b - a - sizes[a] for a, b in pairwise(sorted(sizes)) if a)
    return max(max(skips, default=0) - _FRAMING_BYTES, 0) / max(sizes.total(), 1)
