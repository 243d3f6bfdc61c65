from typing import Any

import click

from pydiar.cli._options import PATH, diarizing


@click.command("link")
@diarizing
@click.option(
    "--store",
    metavar="FOLDER",
    type=PATH,
    help="Keep the collection here, and add only what is new.",
)
@click.option("--only-new", is_flag=True, help="Output only what this run adds to the store.")
@click.option(
    "--relink", is_flag=True, help="Cluster the whole store again. Names and corrections stay."
)
@click.option(
    "--replace",
    is_flag=True,
    help="Replace a stored recording, and its corrections, if its file now holds other sound or"
    " it was made with other options.",
)
@click.option("--turns", metavar="RTTM", type=PATH, help="Another tool's turns, to link only.")
@click.option("--people", metavar="N", type=click.IntRange(1), help="How many there are in all.")
@click.option(
    "--threshold",
    type=float,
    help="The probability of being the same person that a link needs. "
    "Under the paper preset, a height in the dendrogram.",
)
@click.option(
    "--distance",
    type=click.Choice(["cosine", "kl", "hotelling"]),
    help="Which of the paper's distances to link by.",
)
def command(**options: Any) -> None:
    """Find who spoke when, with one id per person throughout."""
    from pydiar.api import link
    from pydiar.cli._run import run

    run(link, **options)
