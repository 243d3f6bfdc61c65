"""One reader for every kind of audio: blocks of float32 samples at 16 kHz."""

import stat
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from itertools import accumulate, zip_longest
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pydiar._utils.arrays import Floats
from pydiar._utils.chunking import chunks
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.errors import InputError
from pydiar.io.audio_tracks import choose_tracks, require_track
from pydiar.io.files import explained
from pydiar.io.headers import Header, Track, read_header
from pydiar.io.identity import Sound, Tapped
from pydiar.io.limits import MAX_CHANNELS, check_format, check_length
from pydiar.io.samples import BLOCK, Block, resampled, to_float
from pydiar.io.sources import File, FileSource, as_file, is_file, size_of

AudioSource: TypeAlias = FileSource | ArrayLike

_SAMPLES = "samples"


@dataclass(frozen=True)
class Audio:
    """A recording that can be read any number of times. Blocks vary in size; none is empty."""

    name: str
    """For messages: the path, or "samples"."""
    channels: int
    _decode: Callable[[], Iterator[Block]]
    layout: tuple[str, ...] = ()
    """FFmpeg's name for each channel, such as FC or LFE, if the file has any."""
    tracks: Mapping[int, "Audio"] = field(default_factory=dict)
    """If its channels come from several audio tracks: each, by its number from 1."""
    left_out: Mapping[int, str] = field(default_factory=dict)
    """Why each other audio track is not read."""
    sound: Callable[[], Sound] | None = None
    """Gives the identity of its file or files, at no cost if their one track was just read."""
    own_rate: int = SAMPLE_RATE
    """That of its file, if it is one track of one."""

    def blocks(self, rate: int = SAMPLE_RATE) -> Iterator[Floats]:
        """Arrays of shape (samples, channels)."""
        return self._read(self.channels, rate)

    def mono_blocks(self, rate: int = SAMPLE_RATE) -> Iterator[Floats]:
        """The plain mix, in arrays of shape (samples,)."""
        return (block[:, 0] for block in self._read(1, rate))

    def mono(self) -> Floats:
        """All of it at once, which takes 230 MB an hour."""
        return np.concatenate([np.empty(0, np.float32), *self.mono_blocks()])

    def mixed(self) -> "Audio":
        """With the plain mix as its one channel."""
        return Audio(self.name, 1, self._decode)

    def without(self, numbers: Collection[int], reason: str) -> "Audio":
        """With those of its `tracks` left out."""
        kept = {number: track for number, track in self.tracks.items() if number not in numbers}
        return _of_tracks(self.name, kept, {**self.left_out, **dict.fromkeys(numbers, reason)})

    def _read(self, channels: int, rate: int) -> Iterator[Floats]:
        with explained(self.name, "read"):
            yield from filter(len, resampled(self._decode(), channels, rate))


def open_audio(
    source: AudioSource, rate: float | None = None, audio_track: int | None = None
) -> Audio:
    """Opens an audio or video file, or samples at `rate` with their channels on either axis.

    The audio tracks that belong together give their channels side by side, unless `audio_track`
    picks one, counted from 1.
    """
    if not is_file(source):
        require_track(_SAMPLES, 1, audio_track)
        return _open_samples(np.asarray(source), rate)
    file = as_file(source)
    if rate is not None:
        advice = "" if isinstance(file, Path) else ". For raw PCM bytes, give np.frombuffer(...)"
        raise InputError(f"{file}: rate= is for samples; a file states its own{advice}")
    with explained(str(file), "read"):
        return _open_file(file, audio_track)


def side_by_side(name: str, parts: Sequence[Audio], rate: int = SAMPLE_RATE) -> Audio:
    """The channels of all. They start together, and those that end early go on in silence."""
    if len(parts) == 1:
        return parts[0]
    channels = sum(part.channels for part in parts)
    check_format(name, SAMPLE_RATE, channels)
    return Audio(name, channels, partial(_in_step, parts, rate))


def _open_file(file: File, audio_track: int | None) -> Audio:
    if isinstance(file, Path) and not stat.S_ISREG(file.stat().st_mode):
        kind = "a folder" if file.is_dir() else "a pipe or a device"
        raise InputError(f"{file}: is {kind}, not an audio file")
    if not size_of(file):
        raise InputError(f"{file}: is empty (zero bytes)")
    name, header = str(file), read_header(file)
    decoder = import_module(f"pydiar.io.{header.decoder}")  # Each loads a library of its own.
    tracks = decoder.describe(file, header)
    chosen, left_out = choose_tracks(name, tracks, audio_track)
    parts = {}
    for index in chosen:
        rate, channels, seconds, layout, *_ = tracks[index]
        if not rate:
            raise InputError(f"{file}: is not audio that can be decoded{header.advice}")
        check_format(name, rate, channels)
        check_length(name, seconds)
        decode = Tapped(partial(decoder.decode, file, header, index), tracks[index].lossy)
        parts[index + 1] = Audio(name, channels, decode, layout, own_rate=round(rate))
    if sum(part.channels for part in parts.values()) > MAX_CHANNELS:
        raise InputError(
            f"{file}: its tracks have over {MAX_CHANNELS} channels; pick one with --audio-track"
        )
    audio = _of_tracks(name, parts, {index + 1: reason for index, reason in left_out.items()})
    return replace(audio, sound=partial(_sound_of, file, header, tracks, decode))


def _of_tracks(name: str, tracks: Mapping[int, Audio], left_out: Mapping[int, str]) -> Audio:
    audio = side_by_side(name, [*tracks.values()])
    return replace(audio, tracks=tracks if len(tracks) > 1 else {}, left_out=left_out)


def _sound_of(file: File, header: Header, tracks: Sequence[Track], decode: Tapped) -> Sound:
    """All tracks count, since which of them are read depends on tags and options."""
    with explained(str(file), "read"):
        if len(tracks) > 1 or (tracks[0].lossy and decode.sound is None):
            from pydiar.io.packets import sound_of_packets

            return sound_of_packets(file, header, len(tracks))
        deque(() if decode.sound else decode(), 0)
    assert decode.sound is not None
    return decode.sound


def _in_step(parts: Sequence[Audio], rate: int) -> Iterator[Block]:
    firsts = [0, *accumulate(part.channels for part in parts)]
    for cut in zip_longest(*(chunks(part.blocks(rate), BLOCK, 0, 1) for part in parts)):
        block = np.zeros((firsts[-1], max(chunk.length for chunk in cut if chunk)), np.float32)
        for first, chunk in zip(firsts, cut, strict=False):
            if chunk:
                block[first : first + len(chunk.own), : chunk.length] = chunk.own
        yield Block(block.T, rate)


def _open_samples(samples: NDArray[Any], rate: float | None) -> Audio:
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2):
        raise InputError(
            "audio must be a file, or real numbers of one or two dimensions, "
            f"not {samples.dtype} of shape {samples.shape}"
        )
    if rate is None:
        raise InputError("samples need their rate, as in rate=16000")
    if samples.ndim == 1:
        samples = samples[:, None]
    elif 0 < samples.shape[0] < samples.shape[1] or not samples.shape[1]:
        samples = samples.T
    check_format(_SAMPLES, rate, samples.shape[1])
    check_length(_SAMPLES, len(samples) / rate)
    return Audio(_SAMPLES, samples.shape[1], partial(_sliced, samples, rate))


def _sliced(samples: NDArray[Any], rate: float) -> Iterator[Block]:
    for start in range(0, len(samples), BLOCK):
        part = samples[start : start + BLOCK]
        if part.dtype.kind == "i" and part.itemsize == 8:  # From a list: no 64-bit audio exists.
            part = part / 2**15
        yield Block(to_float(part, _SAMPLES), rate)
