from typing import Any

import click

from pydiar.cli import _options


@click.command("transcribe")
@click.argument("recordings", metavar="[RECORDING]...", nargs=-1)
@_options.store
@click.option(
    "--whisper",
    metavar="NAME_OR_FOLDER",
    help="A size such as small, a hub name or a folder.  [default: large-v3-turbo]",
)
@click.option("--language", metavar="CODE", help="Such as en.  [default: detected]")
@click.option(
    "--replace",
    is_flag=True,
    help="Also redo words from another model or language, and the kept transcript of a RECORDING.",
)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True)
@_options.jobs
@_options.scheduler
def command(store: str, scheduler: str | None, **options: Any) -> None:
    """Give words to the stored recordings that have none, with Whisper."""
    from contextlib import nullcontext

    from pydiar.cli._failures import exit_on
    from pydiar.cli._notes import shown_notes
    from pydiar.execution.dask import dask_executor
    from pydiar.results.display import counted
    from pydiar.words.transcription import transcribe

    with dask_executor(scheduler) if scheduler else nullcontext() as executor, shown_notes():
        batch = transcribe(store, executor=executor, progress=True, **options)
    click.echo(f"Transcribed {counted(len(batch.done), 'recording')}.", err=True)
    exit_on(batch.failures)
