from typing import Any

import click

from pydiar.cli import _options


@click.command("clips")
@_options.store
@click.option(
    "-o", "--output", metavar="FOLDER", type=_options.PATH, required=True, help="Where to write."
)
@click.option("--person", metavar="PERSON", multiple=True, help="An id or a name.  [default: all]")
@click.option("--min-seconds", type=float, default=2, show_default=True, help="Of a clip.")
@click.option("--max-seconds", type=float, default=15, show_default=True, help="Of a clip.")
@click.option(
    "--min-confidence",
    type=float,
    metavar="P",
    help="Leave out the clusters that are less surely their person's.  [default: 0.5]",
)
@_options.jobs
def command(store: str, output: str, **options: Any) -> None:
    """Write a folder per person of clips that hold their voice alone."""
    from pydiar.cli._failures import exit_on
    from pydiar.export.clips import clips
    from pydiar.results.display import clock, counted

    found, failures = clips(store, output, progress=True, **options)
    people = counted(len({clip.person for clip in found}), "person", "people")
    length = clock(sum(clip.end - clip.start for clip in found))
    click.echo(f"Wrote {counted(len(found), 'clip')} of {people}, {length} in all.", err=True)
    exit_on(failures)
