"""Makes the example recordings and their reference, with Piper's synthetic voices.

Needs the ffmpeg command and `pip install piper-tts huggingface_hub`. Run it as
`ORT_DISABLE_TELEMETRY=1 python examples/make.py`.
"""

import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from pydiar.core import timeline
from pydiar.core.timeline import SAMPLE_RATE, Turn
from pydiar.io.audio import open_audio
from pydiar.io.output import write_text
from pydiar.io.rttm import rttm_lines

HERE = Path(__file__).parent
VOICES = {
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "lj": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
}
PAUSE_SECONDS = 0.6
NOISE_LEVEL = 3e-4


@cache
def voice(name):
    hf_hub_download("rhasspy/piper-voices", VOICES[name] + ".json")
    return PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICES[name]))


def spoken(name, text):
    """The text at 16 kHz, without silence at either end."""
    sentences = [chunk.audio_float_array for chunk in voice(name).synthesize(text)]
    samples = open_audio(np.concatenate(sentences), voice(name).config.sample_rate).mono()
    loud = timeline.runs(np.abs(samples) > 0.02)
    return 0.06 / samples.std() * samples[loud[0, 0] : loud[-1, 1]]


def record(recording, lines):
    pause = np.zeros(round(PAUSE_SECONDS * SAMPLE_RATE))
    parts, turns = [pause], []
    for line in lines:
        name, text = line.split(": ", 1)
        start = sum(map(len, parts)) / SAMPLE_RATE
        parts += [spoken(name, text), pause]
        turns.append(Turn(start, start + len(parts[-2]) / SAMPLE_RATE, name))
    samples = np.concatenate(parts)
    samples += np.random.default_rng(0).normal(0, NOISE_LEVEL, len(samples))
    encode = f"ffmpeg -v error -y -f f64le -ar {SAMPLE_RATE} -i - -b:a 48k".split()
    subprocess.run([*encode, HERE / f"{recording}.mp3"], input=samples.tobytes(), check=True)
    return turns


if __name__ == "__main__":
    scenes = map(str.splitlines, (HERE / "script.txt").read_text().split("\n\n"))
    reference = {recording: record(recording, lines) for recording, *lines in scenes}
    write_text(HERE / "ref.rttm", rttm_lines(reference), "turns")
