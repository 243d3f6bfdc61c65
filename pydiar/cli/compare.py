from typing import Any

import click

from pydiar.cli import _options
from pydiar.cli._options import AUDIO


@click.command("compare")
@click.argument("one", metavar="AUDIO", type=AUDIO)
@click.argument("other", metavar="AUDIO", type=AUDIO)
@_options.embedding
def command(one: Any, other: Any, **options: Any) -> None:
    """Print the probability that two clips are of one person."""
    from pydiar.api import compare

    click.echo(f"{compare(one, other, **options):.4f}")
