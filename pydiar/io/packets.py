"""The digest of coded audio, from its packets as FFmpeg demuxes them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard

from pydiar.errors import InputError
from pydiar.io import ogg
from pydiar.io.containers import opened
from pydiar.io.files import explained
from pydiar.io.headers import Header, read_header
from pydiar.io.identity import Sound, Tap, together
from pydiar.io.sources import File

_NEVER_ADTS = "mov", "matroska"


def tapped(
    container: InputContainer, streams: Sequence[av.AudioStream], taps: Sequence[Tap]
) -> Iterator[Any]:
    """The streams' packets, each of which goes to its stream's tap first."""
    unstarted = {stream.index: tap for stream, tap in zip(streams, taps, strict=False)}
    feeds = {i: _feed(container, container.streams[i], tap) for i, tap in unstarted.items()}
    for packet in container.demux(*streams):
        if unstarted and (tap := unstarted.pop(packet.stream_index, None)) and tap.start is None:
            tap.start = _start(container, packet)
        if packet.size:
            feeds[packet.stream_index](packet)
        yield packet


def sound_of_packets(file: File, header: Header, tracks: int) -> Sound:
    """Of all the file's audio tracks, in one pass and without decoding."""
    taps = [Tap(coded=True) for _ in range(tracks)]
    for link in ogg.links(file) if header.ogg else [file]:
        # What cannot be read is left out, as it is in decoding, which warns of it.
        with suppress(InputError), opened(link, header) as container:
            streams = container.streams.audio[:tracks]
            for other in container.streams:
                if other not in streams:
                    other.discard = Discard.all
            deque(tapped(container, streams, taps) if streams else (), 0)
    return together([tap.sound() for tap in taps])


def first_sample_time(file: File) -> float:
    with explained(str(file), "read"), opened(file, read_header(file)) as container:
        packets = container.demux(*container.streams.audio) if container.streams.audio else ()
        return max(next((_start(container, packet) for packet in packets), 0), 0)


def _start(container: InputContainer, packet: Any) -> float:
    if packet.pts is None or not packet.time_base:
        return 0
    return float(packet.pts * packet.time_base) - (container.start_time or 0) / av.time_base


def _feed(container: InputContainer, stream: Any, tap: Tap) -> Callable[[Any], None]:
    if not tap.coded:
        return lambda _: None
    is_aac = stream.codec_context is not None and stream.codec_context.name == "aac"
    if is_aac and not container.format.name.startswith(_NEVER_ADTS):
        return lambda packet: tap.hash.update(_without_adts_header(packet))
    return tap.hash.update


def _without_adts_header(packet: Any) -> Any:
    """Bare AAC and transport streams put one before each packet, of nine bytes if it has a CRC."""
    data = memoryview(packet)
    return data[7 if data[1] & 1 else 9 :] if len(data) > 9 and data[0] == 0xFF else data
