"""Finds a Whisper model in CTranslate2's format: in a folder, the hub's cache, or else the hub."""

import logging
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from pydiar.errors import InputError, PydiarError
from pydiar.io.files import PathLike, explained
from pydiar.io.output import replacing
from pydiar.models.hub import is_hub_name
from pydiar.models.onnx import extra

_log = logging.getLogger(__name__)

DEFAULT = "large-v3-turbo"
_WEIGHTS = "model.bin"
_BESIDE_THE_WEIGHTS = "tokenizer.json", "preprocessor_config.json"


def engine_library(name: str = "faster_whisper") -> Any:
    return extra(name, "transcribe", "transcribing")


def model_named(given: PathLike | None) -> str:
    """A folder's absolute path, a size such as "small", or the hub's OWNER/NAME."""
    given = DEFAULT if given is None else given
    if given != "" and (path := Path(given).expanduser()).is_dir():
        return str(path.resolve())
    sizes = engine_library().available_models()
    if given in sizes or is_hub_name(given):
        return str(given)
    raise InputError(
        f"{given}: is no folder, no hub name such as OWNER/NAME, and none of {', '.join(sizes)}"
    )


def folder_of(model: str) -> Path:
    """Asks the hub only for what the cache lacks."""
    if Path(model).is_absolute():
        folder = Path(model)
    else:
        with suppress(OSError):
            folder = Path(engine_library().download_model(model, local_files_only=True))
            for ready in folder, _conversion_of(folder):
                if _is_whole(ready):
                    return ready
        folder = _downloaded(model)
    return folder if (folder / _WEIGHTS).is_file() else _converted(model, folder)


def _is_whole(folder: Path) -> bool:
    """A download may have been cut short."""
    names = _WEIGHTS, "config.json", "tokenizer.json", "vocabulary.*"
    return all(any(folder.glob(name)) for name in names)


def _downloaded(model: str) -> Path:
    _log.info("downloading the Whisper model %s, which happens once", model)
    try:
        return Path(engine_library().download_model(model))
    except Exception as error:  # the hub's own, its HTTP library's and the disk's
        raise PydiarError(
            f"{model}: cannot be downloaded ({' '.join(str(error).split()):.300}).\nCheck the name"
            " and the connection, or give a model's folder with --whisper."
        ) from None


def _conversion_of(folder: Path) -> Path:
    """A folder of the hub's cache is named after its commit. A user's may be trained further."""
    files = [] if folder.parent.name == "snapshots" else sorted(folder.iterdir())
    state = ascii([str(folder), *((file.name, file.stat().st_mtime_ns) for file in files)])
    cache = engine_library("huggingface_hub").cached_assets_path("pydiar", "whisper", "converted")
    return Path(cache, xxh3_64_hexdigest(state.encode()))


def _converted(model: str, folder: Path) -> Path:
    """From the format of transformers, in which OpenAI's own and most fine-tuned models come."""
    with explained(model, "read"):
        config = folder / "config.json"
        if not (config.is_file() and b'"whisper"' in config.read_bytes()):
            raise InputError(f"{model}: holds no Whisper model, of CTranslate2 or of transformers")
        if (target := _conversion_of(folder)).exists():
            return target
    if not (find_spec("transformers") and find_spec("torch")):
        raise PydiarError(
            f"{model}: is in the format of transformers, and converting it once needs"
            " `pip install transformers torch`; or name a model in CTranslate2's, such as small"
        )
    _log.info("converting %s for CTranslate2, which happens once", model)
    beside = [name for name in _BESIDE_THE_WEIGHTS if (folder / name).is_file()]
    try:
        converters = engine_library("ctranslate2.converters")
        converter = converters.TransformersConverter(model, copy_files=beside)
        with replacing(target) as temporary:
            converter.convert(str(temporary), quantization="float16")
    except Exception as error:
        if not target.exists():  # Another process may have come first.
            raise InputError(f"{model}: cannot be converted ({error!s:.300})") from None
    return target
