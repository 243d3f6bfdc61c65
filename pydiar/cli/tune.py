from typing import Any

import click

from pydiar.cli._options import AUDIO, PATH, audio_track, jobs
from pydiar.cli._streams import features, tracks


@click.command("tune")
@click.argument("inputs", metavar="AUDIO_OR_FOLDER...", nargs=-1, required=True, type=AUDIO)
@click.option("--reference", metavar="RTTM", required=True, type=PATH, help="The true turns.")
@click.option("-o", "--output", required=True, type=PATH, help="The TOML file, for --config.")
@click.option(
    "--streams",
    metavar="NAME,...",
    help="From mfcc, tdoa, modulation, fdlp and your --features.  "
    "[default: mfcc,tdoa, or without delays mfcc,modulation,fdlp]",
)
@features
@tracks
@audio_track
@click.option(
    "--smooth/--raw",
    default=True,
    help="Choose by the error averaged over neighbouring weights, or as it is.  [default: smooth]",
)
@click.option("--plot", metavar="IMAGE", type=PATH, help="Draw the error, as PNG, SVG or PDF.")
@jobs
def command(
    inputs: tuple[Any, ...],
    reference: str,
    output: str,
    streams: str | None,
    plot: str | None,
    **options: Any,
) -> None:
    """Find the paper preset's stream weights from labelled recordings."""
    from pydiar.fitting.streams import tune
    from pydiar.fitting.streams_plot import plot_errors
    from pydiar.io.figures import check_plot
    from pydiar.io.output import check_output
    from pydiar.io.sources import find_sources, on_disk

    own = options["features"] or {}
    sources: list[Any] = [reference, *own.values()]
    sources += on_disk(find_sources(inputs, options["tracks"]).values())
    check_output(output, "weights", sources)
    if plot:
        check_plot(plot, [*sources, output])
    names = streams and [name.strip() for name in streams.split(",")]
    tuning = tune(inputs, reference, streams=names, progress=True, **options)
    tuning.write(output)
    if plot:
        plot_errors(tuning, plot)
    weights = ",".join(f"{name}={weight:g}" for name, weight in tuning.weights.items())
    click.echo(f"{weights}: speaker error {tuning.errors[tuning.best]:.1%}", err=True)
