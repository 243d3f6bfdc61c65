import click

from pydiar.cli import _options


@click.command("transcripts")
@click.argument("recordings", metavar="[RECORDING]...", nargs=-1)
@_options.store
@_options.output
@_options.transcript_format
def command(
    recordings: tuple[str, ...], store: str, output: str | None, format: str | None
) -> None:
    """Write a store's words with names, as one document or a folder of them."""
    from pydiar.export.transcripts import export_transcripts

    export_transcripts(store, output, recordings=recordings, format=format)
