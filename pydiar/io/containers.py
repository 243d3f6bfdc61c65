"""Opening a file with PyAV, and no file but that one, and what it says of its audio tracks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import av
from av.container import InputContainer
from av.stream import Disposition

from pydiar.errors import InputError
from pydiar.io.headers import Header, Track
from pydiar.io.sources import File

# Formats that list other files or addresses. Some wait for ever for what they cannot open.
_LISTS = {"concat", "dash", "hls", "image2", "imf", "sdp", "vobsub", "avisynth", "vapoursynth"}
# ASF states only its longest track's length, and Ogg only the time of its last page.
_NO_LENGTHS = {"asf", "ogg"}
_NO_LANGUAGE = {"und", "unk", "mis", "mul", "zxx"}
_ROLES = {
    Disposition.comment: "commentary",
    Disposition.visual_impaired | Disposition.descriptions: "audio description",
    Disposition.dub: "a dub",
    Disposition.hearing_impaired | Disposition.karaoke | Disposition.clean_effects: "another mix",
}


@contextmanager
def opened(file: File, header: Header, **more: str) -> Iterator[InputContainer]:
    """FFmpeg gets the open file and no protocol, so it has no way to open another."""
    options = sealed() | more
    if header.wrong_length:
        options["ignore_length"] = "1"
    if header.bare_aac:
        options["fflags"] = "noparse"  # The parser would hide how many damaged bytes were skipped.
    try:
        with file.open("rb", buffering=0) as raw:
            # Formats without a header are known by their suffix. The rest might read as a pattern.
            raw.name = f"audio{file.suffix if file.suffix[1:].isalnum() else ''}"
            with av.open(raw, "r", container_options=options) as container:
                yield container
    except av.FFmpegError as error:
        cause = f"({error.strerror}){header.advice}"
        raise InputError(f"{file}: cannot be read as audio or video {cause}") from None


def describe(file: File, header: Header) -> list[Track]:
    with opened(file, header) as container:
        if not container.streams.audio:
            raise InputError(f"{file}: has no audio track{header.advice}")
        return [_track(container, stream) for stream in container.streams.audio]


def stated_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    """How long the file says that this track is, or 0."""
    if container.duration_estimation_method != "stream" or container.format.name in _NO_LENGTHS:
        return 0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tag := re.fullmatch(r"(\d{1,4}):(\d\d):(\d\d\.\d+)", stream.metadata.get("DURATION", "")):
        end = 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])  # Matroska tags a track's end.
    else:
        end = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
    return max(end - (container.start_time or 0) / av.time_base, 0)


def sealed() -> dict[str, str]:
    """The options under which FFmpeg opens nothing but the open file that it is given."""
    return {"protocol_whitelist": "none", "format_whitelist": _formats()}


@cache
def _formats() -> str:
    return ",".join(av.formats_available - _LISTS)


def _track(container: InputContainer, stream: av.AudioStream) -> Track:
    codec = stream.codec_context
    if codec is None or not codec.sample_rate:
        return Track(0, 0, 0)
    language = (stream.language or "").strip().lower()
    programs = (one.id for one in container.programs for own in one.streams if own is stream)
    return Track(
        codec.sample_rate,
        codec.channels,
        stated_seconds(container, stream),
        tuple(channel.name for channel in codec.layout.channels),
        "" if language in _NO_LANGUAGE else language,
        next((role for flags, role in _ROLES.items() if stream.disposition & flags), ""),
        bool(stream.disposition & Disposition.default),
        next(programs, 0),
        codec.codec.lossy and not codec.name.startswith(("pcm_", "wavpack")),
    )
