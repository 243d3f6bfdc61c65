from typing import Any

import click

from pydiar.cli import _options
from pydiar.cli._options import PATH
from pydiar.cli._table import print_table


@click.command("fit")
@click.argument("sets", metavar="SET...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", metavar="MODEL", required=True, type=PATH, help="For --model.")
@click.option(
    "--thresholds",
    metavar="NAMES",
    help="The sections or settings of the config to search, with commas between, or none."
    "  [default: those of the preset's diarizer]",
)
@_options.embedding
@_options.jobs
def command(sets: tuple[str, ...], output: str, thresholds: str | None, **options: Any) -> None:
    """Refit a preset's weights, thresholds and calibration on labelled sets.

    A set is a folder of recordings with their turns in ref.rttm.
    """
    from pydiar.fitting.refit import fit

    names = None if thresholds is None else thresholds.replace(",", " ").split()
    result = fit(
        sets, output, thresholds=[] if names == ["none"] else names, progress=True, **options
    )
    rows = [
        (
            name,
            *(
                f"{100 * old:.1f} to {100 * new:.1f}"
                for old, new in zip(before, result.after[name], strict=True)
            ),
        )
        for name, before in result.before.items()
    ]
    print_table([("held back from", "wrDER, %", "arDER, %", "wrong counts, %"), *rows], words=1)
