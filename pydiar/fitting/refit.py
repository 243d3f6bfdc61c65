"""`fit`: a model's weights, thresholds and calibration, from labelled sets."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from pydiar._utils.blas import blas_threads
from pydiar._utils.progress import Progress, Report, progress_bar
from pydiar._utils.system import usable_jobs
from pydiar.core.config import Config
from pydiar.diarization.diarizer import ClusteringDiarizer
from pydiar.errors import InputError
from pydiar.fitting.calibration import fit_calibration
from pydiar.fitting.held_back import HELD_BACK_EVERY, warn_if_worse
from pydiar.fitting.measure import Errors, errors, labelled_speakers
from pydiar.fitting.search import places, search
from pydiar.fitting.sets import LabelledSet, files_of, load_sets
from pydiar.fitting.weights import fit_weights
from pydiar.io.files import PathLike
from pydiar.io.output import check_output
from pydiar.models.model import Model, load_model
from pydiar.pipelines.options import Options, Settings
from pydiar.pipelines.pipeline import Pipeline
from pydiar.pipelines.presets import PRESETS, settle

_FIXED = "features", "embedding"
"""These define the space of the embeddings, for which the networks were trained."""
_ENOUGH_SECONDS = 200


@dataclass(frozen=True)
class Fit:
    """What `fit` made, and its errors on the recordings that it held back.

    Attributes:
        model: The refitted model.
        before: Each set's `wr_der`, `ar_der` and `wrong_counts`, as fractions, before fitting.
        after: The same after fitting.
    """

    model: Model
    before: Mapping[str, Errors]
    after: Mapping[str, Errors]


def fit(
    sets: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    thresholds: Sequence[str] | None = None,
    jobs: int | None = None,
    progress: Progress = False,
    **options: Unpack[Options],
) -> Fit:
    """Refits one preset's weights, thresholds and calibration. The networks stay as they are.

    Every fourth recording is held back to score on. If the error rises there, a warning says so.
    The weights and the calibration are then fitted once more, on all the recordings.

    Args:
        sets: Folders of recordings, each with their turns in `ref.rttm`, and perhaps the regions
            to score in `all.uem`. Within a set, a name is one person.
        output: Where to save the model.
        thresholds: The sections or settings of the config to search, such as `"vad"` or
            `"clustering.merge_logit"`. By default, those of the preset's diarizer.
        jobs: The most threads to use.
        progress: Whether to draw a bar, or a function to call with (done, total).
        **options: The `preset` to fit and the `model` to start from, as for `diarize`.

    Returns:
        The model, and the errors before and after.

    Raises:
        InputError: A set, an option or the output cannot be used.
    """
    folders = [sets] if isinstance(sets, str | os.PathLike) else list(sets)
    inputs = [file for folder in folders for file in files_of(folder)]
    settings, threads = settle(**options), usable_jobs(jobs)
    if output is not None:
        check_output(output, "model", [*inputs, settings.model])
    fitter = _Fitter(settings, load_model(settings.model), threads)
    start, names = fitter.model.configs[settings.preset], thresholds
    names = PRESETS[settings.preset].thresholds if names is None else names
    for name in names:
        if name.startswith(_FIXED) or not any(places(start, [name])):
            raise InputError(f"the config has no threshold {name!r} that can be fitted")
    with blas_threads(1), progress_bar(progress) as report:
        whole = load_sets(
            fitter.pipeline(start), folders, jobs, lambda *done: report("Recordings", *done)
        )
        held_back = [part for one in whole if (part := one.part(True)).recordings]
        if not held_back:
            raise InputError(
                f"fitting needs a set of {HELD_BACK_EVERY} recordings or more, to score on one"
            )
        trial = fitter.fitted(start, [one.part(False) for one in whole], names, report)
        before, after = (fitter.errors(config, held_back) for config in (start, trial))
        config = fitter.fitted(trial, whole, (), report)
    totals = _mean(before, held_back), _mean(after, held_back)
    warn_if_worse("fitting", "error", *totals, stacklevel=2)
    model = replace(fitter.model, configs={**fitter.model.configs, settings.preset: config})
    if output is not None:
        model.save(output)
    return Fit(model, before, after)


def _mean(errors: Mapping[str, Errors], sets: Sequence[LabelledSet]) -> float:
    """Sets count alike, except one with so little speech that its error is mostly luck."""
    weights = [min(one.seconds, _ENOUGH_SECONDS) for one in sets]
    return float(np.average([errors[one.name].total for one in sets], weights=weights))


@dataclass(frozen=True)
class _Fitter:
    settings: Settings
    model: Model
    threads: int

    def pipeline(self, config: Config) -> Pipeline:
        return PRESETS[self.settings.preset].build(self.settings, self.model, config)

    def errors(
        self, config: Config, sets: Sequence[LabelledSet], link: bool = True
    ) -> dict[str, Errors]:
        return {one.name: errors(self.pipeline(config), one, self.threads, link) for one in sets}

    def fitted(
        self, config: Config, sets: Sequence[LabelledSet], names: Sequence[str], report: Report
    ) -> Config:
        """The weights first, since the thresholds are tried with them, and then again."""
        config = self._with_weights(config, sets, report)
        link = any(name.startswith("linking") for name in names)
        moved = search(config, names, lambda new: _mean(self.errors(new, sets, link), sets), report)
        if moved != config:
            config = self._with_weights(moved, sets, report)
        report("Calibration", 0, 1)
        found = (labelled_speakers(self.pipeline(config), one, self.threads) for one in sets)
        collections = [one for one in found if one]
        calibration = fit_calibration(config.linking.calibration, collections)
        report("Calibration", 1, 1)
        return replace(config, linking=replace(config.linking, calibration=calibration))

    def _with_weights(self, config: Config, sets: Sequence[LabelledSet], report: Report) -> Config:
        for done in range(rounds := 2):  # The weights decide which merges there are to learn from.
            report("Weights", done, rounds)
            pipeline = self.pipeline(config)
            if isinstance(mono := getattr(pipeline.diarizer, "mono", None), ClusteringDiarizer):
                config = fit_weights(mono, pipeline.vad, sets, self.threads)
        return config
