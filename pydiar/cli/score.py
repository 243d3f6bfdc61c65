import json

import click

from pydiar.cli._options import PATH
from pydiar.cli._table import print_table

_COLUMNS = {
    "miss": "miss",
    "false_alarm": "false alarm",
    "confusion": "confusion",
    "wr_der": "wrDER",
    "ar_der": "arDER",
    "purity": "purity",
    "coverage": "coverage",
    "jer": "JER",
}


@click.command("score")
@click.argument("reference", metavar="REF", type=PATH)
@click.argument("hypothesis", metavar="HYP", type=PATH)
@click.option("--uem", metavar="UEM", type=PATH, help="The regions to score.  [default: all]")
@click.option(
    "--collar",
    default=0.25,
    show_default=True,
    help="Seconds left unscored on each side of a reference boundary.",
)
@click.option("--skip-overlap", is_flag=True, help="Leave overlapping speech unscored.")
@click.option("--per-recording", is_flag=True, help="Give each recording's figures too.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with fractions.")
def command(
    reference: str,
    hypothesis: str,
    uem: str | None,
    collar: float,
    skip_overlap: bool,
    per_recording: bool,
    as_json: bool,
) -> None:
    """Score one RTTM file against a reference."""
    from pydiar.evaluation.metrics import score

    result = score(reference, hypothesis, uem=uem, collar=collar, skip_overlap=skip_overlap)
    each = {name: one.to_dict() for name, one in result.recordings.items() if per_recording}
    if as_json:
        figures = {"collar": collar, "skip_overlap": skip_overlap, **result.to_dict()}
        click.echo(json.dumps({**figures, "recordings": each} if per_recording else figures))
    else:
        _print_scores([*each.items(), ("total", result.to_dict())])


def _print_scores(scores: list[tuple[str, dict[str, float]]]) -> None:
    rows = [["recording", "scored", *_COLUMNS.values()]]
    for name, figures in scores:
        seconds = f"{figures['scored_seconds']:.1f} s"
        rows.append([name, seconds, *(f"{figures[key]:.2%}" for key in _COLUMNS)])
    print_table(rows, words=1)
