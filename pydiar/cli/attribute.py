from typing import Any

import click

from pydiar.cli import _options
from pydiar.cli._options import PATH


@click.command("attribute")
@click.argument("transcript", type=PATH)
@click.argument("turns", metavar="RTTM_STORE_OR_AUDIO", type=PATH)
@_options.output
@click.option("--format", metavar="NAME", help="json, srt, vtt or txt.  [default: txt]")
@click.option(
    "--recording",
    metavar="ID",
    help="Which recording of the RTTM file or store.  [default: the transcript's name]",
)
@click.option(
    "--offset",
    type=float,
    metavar="SECONDS",
    help="Add this to the transcript's times.  [default: what a video's late sound needs]",
)
def command(
    transcript: str, turns: str, output: str | None, format: str | None, **options: Any
) -> None:
    """Put speakers on a recogniser's JSON, SRT or VTT transcript."""
    from pathlib import Path

    from pydiar.cli._notes import shown_notes
    from pydiar.io.folders import AUDIO_SUFFIXES
    from pydiar.io.output import check_output, print_text
    from pydiar.results.types import Turns
    from pydiar.transcripts.transcript import transcript_format
    from pydiar.words.attribution import attribute

    format = transcript_format(output, format)
    if output is not None:
        check_output(output, "transcript", [transcript, turns])
    given: Turns = turns
    if Path(turns).suffix.lower() in AUDIO_SUFFIXES and not Path(turns).is_dir():
        from pydiar.api import diarize

        given = diarize(turns)
    with shown_notes():
        result = attribute(transcript, given, **options)
    if output is None:
        print_text([result.to_text(format)])
    else:
        result.write(output, format)
