"""Lossy codecs, as in calls, voice notes and web video."""

import io

import av
import numpy as np
import soundfile
import soxr
from numpy.random import Generator

from pydiar._utils.arrays import Floats
from pydiar.core.timeline import SAMPLE_RATE as RATE

# Encoder, decoder, sample rate and the bit rates to draw from.
WIDEBAND = (
    ("libopus", "libopus", 16_000, (8000, 10_000, 12_000, 16_000, 24_000)),
    ("libopus", "libopus", 16_000, (8000, 10_000, 12_000, 16_000, 24_000)),
    ("libmp3lame", "mp3float", 16_000, (16_000, 24_000, 32_000)),
    ("aac", "aac", 16_000, (16_000, 24_000, 32_000)),
)
# FFmpeg's own Opus decoder, which pydiar reads files with, leaves another edge than libopus does.
STARVED = (
    ("libopus", "opus", 16_000, (8000, 10_000, 12_000, 16_000)),
    ("libopus", "opus", 48_000, (8000, 10_000, 12_000, 16_000)),
    ("libopus", "libopus", 16_000, (8000, 10_000, 12_000, 16_000)),
    ("aac", "aac", 16_000, (12_000, 16_000)),
)
NARROWBAND = (("libopus", "libopus", 8000, (6000, 8000, 12_000)),)


def gsm(audio: Floats) -> Floats:
    """Through GSM full rate, which PyAV's wheels cannot encode."""
    narrow, file = soxr.resample(audio, RATE, 8000, "MQ"), io.BytesIO()
    soundfile.write(file, 0.7 * narrow / (abs(narrow).max() + 1e-9), 8000, "GSM610", format="WAV")
    file.seek(0)
    decoded = soundfile.read(file, len(narrow), dtype="float32")[0]
    return soxr.resample(decoded, 8000, RATE, "MQ")


def coded(audio: Floats, codecs: tuple, rng: Generator) -> Floats:
    """Through one of these codecs and back. It comes out a few milliseconds late."""
    encoder_name, decoder_name, rate, bit_rates = codecs[rng.integers(len(codecs))]
    encoder = av.CodecContext.create(encoder_name, "w")
    decoder = av.CodecContext.create(decoder_name, "r")
    for codec in encoder, decoder:
        codec.sample_rate, codec.layout = rate, "mono"
    encoder.format, encoder.bit_rate = encoder.codec.audio_formats[0], int(rng.choice(bit_rates))
    encoder.options = {
        "libopus": {"compression_level": str(rng.choice([0, 0, 0, 2])), "application": "voip"},
        "libmp3lame": {"compression_level": "9"},
        "aac": {"aac_coder": "fast"},
    }.get(encoder_name, {})
    level = rng.uniform(0.1, 0.9) / (abs(audio).max() + 1e-9)
    samples = soxr.resample(audio * level, RATE, rate, "MQ").astype(np.float32)
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate = rate
    packets = *encoder.encode(frame), *encoder.encode(None)
    decoder.extradata = encoder.extradata
    frames = [out for packet in packets for out in decoder.decode(packet)]
    decoded = np.concatenate([out.to_ndarray()[0] for out in frames], dtype=np.float32)
    return np.resize(soxr.resample(decoded, frames[0].sample_rate, RATE, "MQ"), len(audio))
