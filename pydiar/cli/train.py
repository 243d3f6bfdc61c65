from typing import Any

import click

from pydiar.cli._options import AUDIO, PATH, jobs


@click.command("train")
@click.argument("inputs", metavar="AUDIO_OR_FOLDER...", nargs=-1, required=True, type=AUDIO)
@click.option(
    "--reference",
    metavar="RTTM",
    required=True,
    type=PATH,
    help="The true turns. A name means the same person in every recording.",
)
@click.option("-o", "--output", metavar="MODEL", required=True, type=PATH, help="For --model.")
@click.option(
    "--from-scratch",
    is_flag=True,
    help="Train anew instead of adapting the shipped model. Needs hundreds of speakers. "
    "The four sizes below imply it.",
)
@click.option("--components", metavar="N", type=int, help="The most Gaussians.  [default: 512]")
@click.option("--speaker-factors", metavar="N", type=int, help="The most.  [default: 132]")
@click.option("--session-factors", metavar="N", type=int, help="The most.  [default: 20]")
@click.option("--iterations", metavar="N", type=int, help="Of each stage.  [default: 10]")
@jobs
def command(
    inputs: tuple[Any, ...],
    reference: str,
    output: str,
    from_scratch: bool,
    jobs: int | None,
    **sizes: int | None,
) -> None:
    """Train the speaker factors on your own labelled recordings."""
    from pydiar.fitting.jfa import train_on_readable
    from pydiar.linking.jfa_training import JfaOptions
    from pydiar.results.display import counted

    given = {name: size for name, size in sizes.items() if size is not None}
    options = JfaOptions(**given) if from_scratch or given else None
    model, errors, failures = train_on_readable(inputs, reference, output, options, jobs, True)
    components, _, session_factors = model.jfa.session_loadings.shape
    click.echo(
        f"{'Trained' if options else 'Adapted'} a model of {counted(components, 'Gaussian')},"
        f" {counted(model.jfa.rank, 'speaker factor')}"
        f" and {counted(session_factors, 'session factor')}.",
        err=True,
    )
    if errors:
        change = "{:.1%} before, {:.1%} after".format(*errors)
        click.echo(f"Equal error rate on held-back recordings: {change}.", err=True)
    for failure in failures.values():
        click.echo(f"Error: left out {failure}", err=True)
    if failures:
        raise SystemExit(1)
