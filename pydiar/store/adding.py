"""One run of `link` on a store."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from pydiar._utils.blas import blas_threads
from pydiar._utils.progress import Progress
from pydiar._utils.system import usable_jobs
from pydiar.embedding.external import checked_turns
from pydiar.linking.base import LinkOptions
from pydiar.pipelines.inputs import summaries
from pydiar.pipelines.options import Options
from pydiar.pipelines.pipeline import Pipeline, Task
from pydiar.results.types import Archive, Change, Diarization
from pydiar.store import database, embeddings, incremental, records, relinking, settings
from pydiar.store.database import reading, writing
from pydiar.store.ingest import Ingest, take_unreported
from pydiar.store.queries import value


@dataclass(frozen=True)
class Addition:
    """Each summary is kept as it finishes, and one later transaction gives all the ids.

    So neither kills nor the order in which workers finish can change the result.
    """

    folder: Path
    options: Options
    linking: LinkOptions
    only_new: bool
    relink: bool
    replace: bool
    executor: Executor | None
    progress: Progress

    def run(self, tasks: Mapping[str, Task], ready: Mapping[str, Diarization]) -> Archive:
        folder = self.folder
        if not (tasks or ready or self.relink or any(self.options.values()) or self._waiting()):
            return self._result([], {}, [])  # This needs no model.
        pipeline = settings.pipeline_of(folder, self.options, self.linking, self.relink)
        if tasks or ready:
            database.create(folder)
        settings.adopt(folder, pipeline)
        settings.note_an_older_model(folder, pipeline.settings)
        inputs = {**tasks, **self._in_the_stores_space(pipeline, ready)}
        ingest = Ingest(folder, pipeline, self.options, inputs, self.replace)
        new = {name: inputs[name] for name in ingest.sort_out(self.progress)}
        self._keep(pipeline, ingest, new)
        ingest.warn()
        changes, added = [], []
        if self.relink or ingest.unreported or self._waiting():
            with blas_threads(usable_jobs(self.linking.jobs)), writing(folder) as db:
                if self.relink or not value(db, "SELECT 1 FROM recordings WHERE state = 'linked'"):
                    settings.remember_linking(db, pipeline.settings)
                if self.relink:
                    changes = relinking.relink(db, pipeline)
                else:
                    incremental.link_waiting(db, pipeline)
                incremental.admit_waiting(db)
                added = take_unreported(db, ingest.unreported)
        return self._result(added, ingest.failures, changes)

    def _waiting(self) -> bool:
        with reading(self.folder) as db:
            return bool(value(db, "SELECT 1 FROM recordings WHERE state = 'waiting'"))

    def _in_the_stores_space(
        self, pipeline: Pipeline, ready: Mapping[str, Diarization]
    ) -> dict[str, Task | Diarization]:
        """A diarization by another model keeps its turns, and is embedded again from its audio."""
        spaces = {one.speaker_table.space_id for one in ready.values() if one.speaker_table}
        with reading(self.folder) as db:
            foreign = {space for space in spaces if not embeddings.fits(db, space)}
        return {
            name: Task(one.source.absolute(), turns=checked_turns(name, one.turns))
            if one.speaker_table and one.speaker_table.space_id in foreign and one.source
            else one
            for name, one in ready.items()
        }

    def _keep(
        self, pipeline: Pipeline, ingest: Ingest, new: Mapping[str, Task | Diarization]
    ) -> None:
        tasks = {name: one for name, one in new.items() if isinstance(one, Task)}
        ready = {name: one for name, one in new.items() if isinstance(one, Diarization)}
        with reading(self.folder) as db:
            if new and not self.relink:
                incremental.require_addable(db, pipeline)
            if tasks:
                settings.require_fit(db, pipeline)
        if ready:
            for one in ready.values():
                ingest.look_for_format1(one)
            with writing(self.folder) as db:
                for name, one in ready.items():
                    ingest.keep(db, name, one)
            settings.adopt(self.folder, pipeline)
        if not tasks:
            return
        described = settings.copied_into(self.folder, pipeline)
        work = summaries(pipeline.settings, tasks, self.linking.jobs, self.executor, self.progress)
        for name, result, failure, _ in work:
            if result is None:
                ingest.failures[name] = str(failure)
                continue
            ingest.look_for_format1(result)
            with writing(self.folder) as db:
                settings.remember(db, pipeline, described)
                ingest.keep(db, name, result)

    def _result(
        self, added: list[int], failures: Mapping[str, str], changes: list[Change]
    ) -> Archive:
        with reading(self.folder) as db:
            linked = (
                records.in_state(db, "linked") if not self.only_new else records.still(db, added)
            )
            results = dict(sorted(records.load_named(db, linked).items()))
        return Archive(results, dict(sorted(failures.items())), changes)


def count_as_new(folder: Path, recordings: Iterable[str]) -> None:
    """For a caller that could not pass on what `only_new` returned."""
    with writing(folder) as db:
        query = "UPDATE recordings SET reported = 0 WHERE state = 'linked' AND name = ?"
        db.executemany(query, zip(recordings))
