"""What `diarize` and `link` do around the work: checks before it, and output after it."""

from collections.abc import Callable
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import Any

import click

from pydiar.api import Interrupted
from pydiar.cli._notes import shown_notes
from pydiar.errors import PydiarError
from pydiar.execution.dask import dask_executor
from pydiar.io.exports import as_text, check_export
from pydiar.io.output import is_stream, print_text
from pydiar.io.sources import FileSource, find_sources, on_disk
from pydiar.results.display import counted
from pydiar.results.types import Archive

_INPUT_OPTIONS = ("speech", "model", "turns", "config")


def run(
    work: Callable[..., Archive],
    inputs: tuple[FileSource, ...],
    output: str | None,
    format: str | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    given = {name: value for name, value in options.items() if value is not None}
    if not inputs and "store" not in given:
        raise click.UsageError("Missing argument 'AUDIO_OR_FOLDER...'.")
    audio = find_sources(inputs, given["tracks"])
    read = on_disk(audio.values())
    others = [*map(given.get, _INPUT_OPTIONS), *given.get("features", {}).values()]
    if "store" in given:
        from pydiar.store.database import FILE

        folder = Path(given["store"]).expanduser()
        others += [folder, *folder.absolute().parents, folder / FILE]
    check_export(output, format, () if given.get("only_new") else audio, [*read, *others])
    with dask_executor(scheduler) if scheduler else nullcontext() as executor, shown_notes():
        try:
            archive = work(inputs, executor=executor, progress=True, **given)
        except Interrupted as interruption:
            if interruption.finished:
                _keep(interruption.finished, output, format)
            raise
    for failure in archive.failures.values():
        click.echo(f"Error: {failure}", err=True)
    if given.get("relink"):
        for recording, cluster, before, after in archive.changes:
            click.echo(f"{recording} {cluster}: {before} is now {after}", err=True)
        click.echo(f"Relinking moved {counted(len(archive.changes), 'cluster')}.", err=True)
    if archive or not archive.failures:  # An earlier output is not replaced by nothing.
        try:
            _write(archive, output, format)
        except (PydiarError, KeyboardInterrupt):
            if given.get("only_new"):
                from pydiar.store.adding import count_as_new

                count_as_new(folder, archive)
            raise
    if archive.failures:
        if len(audio) > 1:
            click.echo(
                f"{len(archive.failures)} of {counted(len(audio), 'recording')} failed.", err=True
            )
        raise SystemExit(1)


def _write(archive: Archive, output: str | None, format: str | None) -> None:
    if output is None:
        check_export(None, format, archive)  # A store may hold more than the inputs.
        print_text(as_text(list(archive.values()), format or "rttm"))
    else:
        archive.write(output, format)


def _keep(finished: Archive, output: str | None, format: str | None) -> None:
    """Beside the output, which an earlier run may have filled with more."""
    if output is None:
        print_text(as_text(list(finished.values()), format or "rttm"))
    elif is_stream(Path(output)):
        finished.write(output, format)
    else:
        whole = Path(output).resolve()
        names = (whole.with_name(f"{whole.stem}.partial{n or ''}.rttm") for n in count())
        output = str(next(name for name in names if not name.exists()))
        finished.write(output)
    kept = counted(len(finished), "finished recording")
    click.echo(f"Wrote {kept}, not linked, to {output or 'standard output'}.", err=True)
