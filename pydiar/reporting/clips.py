"""A few seconds of one voice, as MP3, which every browser plays."""

import base64
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import FRAME_RATE, SAMPLE_RATE, Turn, runs, to_frame, to_mask
from pydiar.io.tracks import open_recording
from pydiar.multichannel.mixing import ChannelMixer

_SECONDS = 5


def best_stretch(turns: Sequence[Turn], speaker: str) -> Turn:
    """Where they talk alone for longest, up to a clip's length. The earliest is decoded first."""
    frames = to_frame(max(turn.end for turn in turns))
    own = to_mask((turn for turn in turns if turn.speaker == speaker), frames)
    alone = own & ~to_mask((turn for turn in turns if turn.speaker != speaker), frames)
    spans = (runs(alone if alone.any() else own) / FRAME_RATE).tolist() or [[0, 0]]
    start, end = max(spans, key=lambda span: min(span[1] - span[0], _SECONDS))
    return Turn(start, min(end, start + _SECONDS), speaker)


def cut_clips(_recording: str, task: tuple[Path, Sequence[Turn], int | None]) -> list[str]:
    """Each stretch of a file, in base64."""
    return list(map(_encoded, read_stretches(*task)))


def read_stretches(path: Path, stretches: Sequence[Turn], track: int | None = None) -> list[Floats]:
    """Reads no further than the last one."""
    spans = [(round(a * SAMPLE_RATE), round(b * SAMPLE_RATE)) for a, b, _ in stretches]
    clips: list[Floats] = [np.zeros(max(end - start, 1), np.float32) for start, end in spans]
    done = 0
    for block in ChannelMixer.of().mono_blocks(open_recording(path, track)):
        for (start, end), clip in zip(spans, clips, strict=True):
            part = block[max(start - done, 0) : max(end - done, 0)]
            clip[max(done - start, 0) :][: len(part)] = part
        done += len(block)
        if all(end <= done for _, end in spans):
            break
    return clips


def levelled(samples: Floats) -> Floats:
    """So that far and near voices sound as loud."""
    return np.asarray(0.8 / max(float(np.abs(samples).max(initial=0)), 1e-4) * samples, np.float32)


def _encoded(samples: Floats) -> str:
    frame = av.AudioFrame.from_ndarray(levelled(samples)[None], "fltp", "mono")
    frame.sample_rate = SAMPLE_RATE
    codec = av.CodecContext.create("libmp3lame", "w")
    assert isinstance(codec, av.AudioCodecContext)
    codec.sample_rate, codec.layout, codec.format = SAMPLE_RATE, "mono", "fltp"
    codec.bit_rate, codec.options = 24_000, {"compression_level": "7"}
    packets = *codec.encode(frame), *codec.encode(None)
    return base64.b64encode(b"".join(map(bytes, packets))).decode()
