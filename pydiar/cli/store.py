from typing import Any

import click

from pydiar.cli import _options
from pydiar.cli._confirm import confirm, yes
from pydiar.cli._table import print_table


@click.group("store")
def command() -> None:
    """List, remove or recompute the recordings in a store, and undo corrections."""


@command.command("list")
@_options.store
def list_(store: str) -> None:
    """Each recording, with its file."""
    from pydiar.results.display import clock
    from pydiar.store import Store

    rows = [
        (name, str(one.source or ""), clock(one.duration or 0), str(len(one.speakers)))
        for name, one in Store(store).archive().items()
    ]
    print_table([("recording", "file", "length", "people"), *rows], words=2)


@command.command()
@click.argument("recordings", metavar="RECORDING...", nargs=-1, required=True)
@_options.store
@yes
def remove(recordings: tuple[str, ...], store: str, yes: bool) -> None:
    """Erase recordings, and the people who are in no other. Audio files stay."""
    from pydiar.store import Store

    confirm(f"Erase {', '.join(recordings):.300} from the store, with all corrections?", yes)
    Store(store).remove(*recordings)
    click.echo(f"Removed {', '.join(recordings):.300}.", err=True)


@command.command()
@_options.store
def history(store: str) -> None:
    """The corrections that can be undone, the latest first."""
    from pydiar.store import Store

    rows = [
        (str(number), f"{time.astimezone():%Y-%m-%d %H:%M}", text)
        for number, time, text in Store(store).history()
    ]
    print_table([("number", "time", "correction"), *rows], words=3)


@command.command()
@_options.store
def undo(store: str) -> None:
    """Take back the latest correction. Repeat it to go further back."""
    from pydiar.store import Store

    click.echo(f"Undone: {Store(store).undo().text}", err=True)


@command.command()
@_options.store
@click.option(
    "--without-missing", is_flag=True, help="Where audio is gone, keep turns but no embeddings."
)
@_options.embedding
@_options.jobs
def recompute(store: str, without_missing: bool, jobs: int | None, **options: Any) -> None:
    """Take all embeddings again, with the current or another model. Ids and names stay."""
    from pydiar.store import Store

    Store(store, **options).recompute(without_missing=without_missing, jobs=jobs, progress=True)
