"""The trained parts, and the file that holds them."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from pydiar.errors import InputError
from pydiar.features.fbank import BANDS
from pydiar.features.mfcc import CEPSTRA
from pydiar.io.features import BAD_ARRAY
from pydiar.io.files import PathLike, explained
from pydiar.io.output import whole_or_nothing
from pydiar.models.convnet import Network
from pydiar.models.jfa import Jfa

FORMAT = 1
SHIPPED = Path(__file__).with_name("default.npz")
MAX_BYTES = 500 * 2**20


@dataclass(frozen=True, eq=False)
class Model:
    activity: Network
    """The log odds that someone speaks, and that two do."""
    voice: Network
    """Rows whose mean over one person's speech describes the voice."""
    jfa: Jfa

    def __post_init__(self) -> None:
        inputs = self.activity.inputs, self.voice.inputs, self.jfa.ubm.means.shape[1]
        if inputs != (BANDS, BANDS, CEPSTRA) or self.activity.outputs != 2:
            raise InputError("its parts do not fit pydiar's features")

    @cached_property
    def fingerprint(self) -> str:
        """Equal for models whose voiceprints can be compared."""
        digest = hashlib.sha256()
        for values in (
            self.jfa.ubm.means,
            self.jfa.speaker_loadings[0],
            self.voice.layers[-1].weights,
        ):
            digest.update(values.astype("<f2").tobytes())
        return digest.hexdigest()[:16]

    def save(self, path: PathLike) -> None:
        arrays: dict[str, Any] = {"metadata": np.array(json.dumps({"format": FORMAT}))}
        for part in "activity", "voice", "jfa":
            arrays |= {f"{part}.{k}": v for k, v in getattr(self, part).to_arrays().items()}
        with whole_or_nothing(path) as file:
            np.savez(file, **arrays)


def load_model(path: PathLike | None = None) -> Model:
    """By default the shipped one. A file is read again only if it has changed."""
    path = SHIPPED if path is None else Path(path)
    with explained(path, "read"):
        return _load(path.absolute(), path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _load(path: Path, _modified: int) -> Model:
    try:
        arrays = _read_arrays(path)
        version = json.loads(str(arrays["metadata"]))["format"]
        if version != FORMAT:
            raise InputError(f"it has format {version}, and this version reads format {FORMAT}")
        return Model(
            Network.from_arrays(_part(arrays, "activity.")),
            Network.from_arrays(_part(arrays, "voice.")),
            Jfa.from_arrays(_part(arrays, "jfa.")),
        )
    except KeyError as error:
        raise InputError(f"{path}: is not a pydiar model (it has no {error})") from None
    except (*BAD_ARRAY, IndexError, MemoryError, RuntimeError, BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: is not a usable pydiar model ({error})") from None


def _read_arrays(path: Path) -> dict[str, Any]:
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(f"it unpacks to more than {MAX_BYTES >> 20} MB")
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def _part(arrays: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {name.removeprefix(prefix): v for name, v in arrays.items() if name.startswith(prefix)}
