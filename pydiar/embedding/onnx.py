"""A speaker model that takes Kaldi's filterbanks, as WeSpeaker's and 3D-Speaker's do."""

from pathlib import Path

import numpy as np

from pydiar._utils.arrays import Floats, unit
from pydiar.core.timeline import SAMPLE_RATE
from pydiar.errors import InputError
from pydiar.features.packed import NOTCH, Packed
from pydiar.features.spectrum import Filterbank, mel_filters
from pydiar.models.hub import digest
from pydiar.models.onnx import Session

CHUNK = 200
"""Frames in each input. CAM++ pools by 200, and older onnxruntimes misjudge a partial pool."""

_KALDI_FLOOR = np.log(np.finfo(np.float32).eps)
_USUAL_PEAK = 2.0
"""The strongest band of ordinary speech, with samples from -1 to 1."""


class OnnxModel:
    def __init__(self, path: Path, provider: str) -> None:
        self._session = session = Session(path, provider)
        self.sha256 = digest(path)
        metadata, shapes = session.metadata, list(session.inputs.values())
        match shapes:
            case [[_, str() | None, int(bands)]] if 20 <= bands <= 128:
                pass
            case _:
                raise InputError(
                    f"{path}: takes {' and '.join(map(str, shapes))}, not (batch, frames, mel"
                    " bands); give a WeSpeaker or 3D-Speaker model in ONNX"
                )
        if (rate := metadata.get("sample_rate", str(SAMPLE_RATE))) != str(SAMPLE_RATE):
            raise InputError(f"{path}: is for audio at {rate} Hz; give a model for 16 kHz")
        # WeSpeaker's own exports have no metadata, and are known by the name of their input.
        wespeaker = metadata.get("framework") == "wespeaker" or "feats" in session.inputs
        whole_samples = metadata.get("normalize_samples", "0" if wespeaker else "1") == "0"
        self._gain = 2 * np.log(2**15) if whole_samples else 0.0
        filters = mel_filters(bands)
        self.filterbank = Filterbank(filters, 25, hamming=wespeaker)
        self._centres = filters @ np.arange(filters.shape[1]) / (filters.sum(axis=1) + 1e-9)

        probe = session(np.random.default_rng(0).standard_normal((1, CHUNK, bands), np.float32))
        if probe.ndim != 2 or len(probe) != 1 or probe.size < 2:
            raise InputError(
                f"{path}: gives {probe.shape} values for one clip, not one vector;"
                " give a WeSpeaker or 3D-Speaker model in ONNX"
            )
        self.size = probe.size

    def warped(self, packed: Packed, factor: float) -> Packed:
        """With every frequency divided by `factor`."""
        return packed[:, abs(self._centres[:, None] * factor - self._centres).argmin(axis=1)]

    def features(self, packed: Packed) -> Floats:
        """Both families take off the mean, so the samples' scale only moves Kaldi's floor."""
        energies = packed * NOTCH
        # At the usual loudness, so that a quiet recording does not sink through that floor.
        energies += _USUAL_PEAK + self._gain - np.median(energies.max(axis=1))
        np.maximum(energies, _KALDI_FLOOR, out=energies)
        return np.asarray(energies - energies.mean(axis=0), np.float32)

    def __call__(self, packed: Packed) -> Floats:
        """A unit vector for CHUNK frames. Fewer are repeated."""
        features = self.features(packed)
        return unit(self._session(np.resize(features, (1, CHUNK, features.shape[1])))[0])
