"""Who spoke when, with one id per person across a whole collection of recordings."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydiar.adapters.pyannote import PyannotePipeline as PyannotePipeline
    from pydiar.api import Interrupted as Interrupted
    from pydiar.api import compare as compare
    from pydiar.api import diarize as diarize
    from pydiar.api import diarize_all as diarize_all
    from pydiar.api import embed as embed
    from pydiar.api import link as link
    from pydiar.clustering.hierarchy import cluster as cluster
    from pydiar.clustering.hierarchy import linkage as linkage
    from pydiar.core.timeline import Turn as Turn
    from pydiar.embedding.external import with_embeddings as with_embeddings
    from pydiar.errors import InputError as InputError
    from pydiar.errors import PydiarError as PydiarError
    from pydiar.errors import PydiarWarning as PydiarWarning
    from pydiar.evaluation.metrics import Score as Score
    from pydiar.evaluation.metrics import score as score
    from pydiar.export.clips import clips as clips
    from pydiar.export.transcripts import export_transcripts as export_transcripts
    from pydiar.fitting.jfa import train as train
    from pydiar.fitting.refit import fit as fit
    from pydiar.fitting.streams import tune as tune
    from pydiar.reporting import report as report
    from pydiar.results.types import Archive as Archive
    from pydiar.results.types import Diarization as Diarization
    from pydiar.store import Store as Store
    from pydiar.streaming.stream import Stream as Stream
    from pydiar.words.attribution import attribute as attribute
    from pydiar.words.folders import attribute_all as attribute_all
    from pydiar.words.transcription import transcribe as transcribe

# Python started in a clone finds this folder first, and the compiled kernels in the installed one.
__path__ = extend_path(__path__, __name__)

# Names load on first use, so that `pydiar --help` does not wait for NumPy.
_MODULES = {
    "api": ("Interrupted", "compare", "diarize", "diarize_all", "embed", "link"),
    "words.attribution": ("attribute",),
    "words.folders": ("attribute_all",),
    "words.transcription": ("transcribe",),
    "export.clips": ("clips",),
    "adapters.pyannote": ("PyannotePipeline",),
    "export.transcripts": ("export_transcripts",),
    "embedding.external": ("with_embeddings",),
    "errors": ("InputError", "PydiarError", "PydiarWarning"),
    "clustering.hierarchy": ("cluster", "linkage"),
    "evaluation.metrics": ("Score", "score"),
    "reporting": ("report",),
    "results.types": ("Archive", "Diarization"),
    "store": ("Store",),
    "streaming.stream": ("Stream",),
    "core.timeline": ("Turn",),
    "fitting.refit": ("fit",),
    "fitting.jfa": ("train",),
    "fitting.streams": ("tune",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("pydiar-link")
    if name == "plots":
        return import_module("pydiar.plots")
    if name not in _HOMES:
        raise AttributeError(f"module 'pydiar' has no attribute {name!r}")
    return getattr(import_module(f"pydiar.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
