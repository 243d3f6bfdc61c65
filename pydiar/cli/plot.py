from typing import Any

import click

from pydiar.cli import _options
from pydiar.cli._options import AUDIO, PATH


@click.command("plot")
@click.argument("kind", type=click.Choice(["timeline", "dendrogram", "gains", "errors"]))
@click.argument("inputs", metavar="AUDIO_OR_FOLDER...", nargs=-1, required=True, type=AUDIO)
@click.option("-o", "--output", type=PATH, required=True, help="A .png, .svg or .pdf file.")
@click.option("--reference", metavar="RTTM", type=PATH, help="For gains and errors.")
@click.option("--uem", metavar="UEM", type=PATH, help="The regions to score.")
@click.option("--threshold", type=float, help="As for `pydiar link`.")
@click.option("--distance", metavar="NAME", help="As for `pydiar link`.")
@_options.embedding
@_options.jobs
def command(
    kind: str,
    inputs: tuple[Any, ...],
    output: str,
    reference: str | None,
    uem: str | None,
    threshold: float | None,
    distance: str | None,
    jobs: int | None,
    **options: Any,
) -> None:
    """Draw a timeline, the dendrogram, each recording's gain, or error against threshold."""
    from pydiar import api, plots
    from pydiar.io.figures import check_plot, write_figure
    from pydiar.io.rttm import read_rttm
    from pydiar.io.sources import find_sources, on_disk

    sources = find_sources(inputs).values()
    check_plot(output, [*on_disk(sources), reference, uem])
    if kind in ("gains", "errors") and reference is None:
        raise click.UsageError(f"{kind} needs --reference")
    if kind == "timeline" and len(sources) > 1:
        raise click.UsageError("a timeline is of one recording")
    truth = read_rttm(reference) if reference else {}
    diarized = api.diarize_all(inputs, jobs=jobs, progress=True, **options)
    if diarized.failures:
        raise click.ClickException("\n".join(diarized.failures.values()))
    if kind == "timeline":
        figure = plots.timeline(*diarized.values())
    elif kind == "dendrogram":
        figure = plots.dendrogram(diarized, threshold=threshold, distance=distance, **options)
    elif kind == "gains":
        linked = api.link(diarized, threshold=threshold, distance=distance, jobs=jobs, **options)
        figure = plots.gains(truth, diarized, linked, uem=uem)
    else:
        figure = plots.errors(truth, diarized, distance=distance, uem=uem, **options)
    write_figure(output, figure)
