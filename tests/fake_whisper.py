"""A stand-in for faster-whisper's model: each steady level in the audio is a word."""

from types import SimpleNamespace

import numpy as np

from pydiar._utils.arrays import edges


class FakeWhisper:
    supported_languages = ("en", "de")

    def __init__(self):
        self.seconds = []
        """Of each sound that it was given."""
        self.before = lambda: None

    def transcribe(self, samples, language, **_options):
        self.before()
        self.seconds.append(len(samples) / 16000)
        levels = np.rint(samples * 2**15).astype(int)
        bounds = edges(levels, 0)
        words = [
            SimpleNamespace(word=f" w{levels[a]}", start=a / 16000, end=b / 16000)
            for a, b in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)
            if levels[a] and b - a > 800
        ]
        segment = SimpleNamespace(seek=0, start=0, compression_ratio=1, words=words)
        return iter([segment]), SimpleNamespace(language=language or "en")
