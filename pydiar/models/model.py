"""The trained parts, and the file that holds them."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from pydiar._utils.arrays import is_moderate
from pydiar.core.calibration import NEURAL
from pydiar.core.config import ClusteringConfig, Config, EmbeddingConfig, LinkingConfig, updated
from pydiar.errors import InputError
from pydiar.features.fbank import BANDS
from pydiar.features.mfcc import CEPSTRA
from pydiar.io.features import BAD_ARRAY
from pydiar.io.files import PathLike, explained
from pydiar.io.output import whole_or_nothing
from pydiar.models.cohort import Cohort
from pydiar.models.convnet import ConvNet
from pydiar.models.jfa import Jfa

FORMAT = 2
SHIPPED = Path(__file__).with_name("default.npz")
FORMAT1_SHIPPED = SHIPPED.with_name("format1.npz")
"""The model that was shipped with format 1, under which stores of that format go on."""
MAX_BYTES = 500 * 2**20

FORMAT1_CONFIGS = {
    "fast": Config(),
    "neural": Config(
        clustering=ClusteringConfig(smallest_share=0.012), linking=LinkingConfig(NEURAL)
    ),
    "paper": Config(embedding=EmbeddingConfig(jfa_frame_stride=1)),
}
_NETWORKS = {1: ("activity.", "voice."), 2: ("vad.", "embedder.")}


@dataclass(frozen=True, eq=False)
class Model:
    vad: ConvNet
    """Gives the logits that someone speaks, and that two do."""
    embedder: ConvNet
    """Gives vectors whose mean over one person's speech is their embedding."""
    jfa: Jfa
    configs: Mapping[str, Config]
    """By preset."""
    cohort: Cohort = Cohort()  # noqa: RUF009 (a tuple)

    def __post_init__(self) -> None:
        inputs = self.vad.inputs, self.embedder.inputs, self.jfa.ubm.means.shape[1]
        if inputs != (BANDS, BANDS, CEPSTRA) or self.vad.outputs != 2:
            raise InputError("its parts do not fit pydiar's features")
        size = len(self.cohort.embeddings)
        shapes = [(size, self.jfa.rank), (size, self.embedder.outputs)]
        usable = [part.shape for part in self.cohort if part.size and is_moderate(part)]
        if (size or len(self.cohort.factors)) and usable != shapes:
            raise InputError("its cohort does not fit its embeddings")

    @cached_property
    def embedder_id(self) -> str:
        return _digest(self.embedder.to_arrays() | self.cohort.to_arrays())

    @cached_property
    def jfa_id(self) -> str:
        return _digest(self.jfa.to_arrays())

    @cached_property
    def format1_id(self) -> str:
        """What a store of format 1 calls the space of this model's embeddings."""
        parts = self.jfa.ubm.means, self.jfa.speaker_loadings[0], self.embedder.layers[-1].weights
        content = b"".join(values.astype("<f2").tobytes() for values in parts)
        return hashlib.sha256(content).hexdigest()[:16]

    def save(self, path: PathLike) -> None:
        configs = {preset: asdict(config) for preset, config in self.configs.items()}
        metadata = json.dumps({"format": FORMAT, "configs": configs})
        arrays: dict[str, Any] = {"metadata": np.array(metadata)}
        for part in "vad", "embedder", "jfa", "cohort":
            arrays |= {f"{part}.{k}": v for k, v in getattr(self, part).to_arrays().items()}
        with whole_or_nothing(path, "model") as file:
            np.savez(file, **arrays)


def _digest(arrays: Mapping[str, Any]) -> str:
    digest = hashlib.sha256()
    for name, values in sorted(arrays.items()):
        digest.update(f"{name} {values.shape}".encode())
        digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()[:24]


def load_model(path: PathLike | None = None) -> Model:
    """By default the shipped one. A file is read again only if it has changed."""
    path = SHIPPED if path is None else Path(path)
    with explained(path, "read"):
        return _load(path.absolute(), path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _load(path: Path, _modified: int) -> Model:
    try:
        arrays = _read_arrays(path)
        metadata = json.loads(str(arrays["metadata"]))
        if (version := metadata["format"]) not in _NETWORKS:
            raise InputError(f"it has format {version}, and this version reads up to {FORMAT}")
        vad, embedder = (ConvNet.from_arrays(_part(arrays, one)) for one in _NETWORKS[version])
        configs = {
            preset: config if version == 1 else updated(config, metadata["configs"][preset])
            for preset, config in FORMAT1_CONFIGS.items()
        }
        cohort = Cohort() if version == 1 else Cohort.from_arrays(_part(arrays, "cohort."))
        return Model(vad, embedder, Jfa.from_arrays(_part(arrays, "jfa.")), configs, cohort)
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
