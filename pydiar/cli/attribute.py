from typing import Any

import click

from pydiar.cli import _options
from pydiar.cli._options import PATH


@click.command("attribute")
@click.argument("transcript", metavar="TRANSCRIPT_OR_FOLDER", type=PATH)
@click.argument("turns", metavar="RTTM_STORE_OR_AUDIO", type=_options.AUDIO)
@_options.output
@_options.transcript_format
@click.option(
    "--keep", is_flag=True, help="Put the words in the store, in place of any that it has there."
)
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
    transcript: str,
    turns: Any,
    output: str | None,
    format: str | None,
    recording: str | None,
    offset: float | None,
    keep: bool,
) -> None:
    """Put speakers on a recogniser's JSON, SRT or VTT transcript, or on a folder of them."""
    from pathlib import Path

    from pydiar.cli._notes import shown_notes
    from pydiar.io.folders import AUDIO_SUFFIXES
    from pydiar.io.output import check_output, print_text
    from pydiar.transcripts.transcript import transcript_format
    from pydiar.words.attribution import attribute, store_of

    path = Path(turns) if isinstance(turns, str) else None
    is_audio = path is None or (path.suffix.lower() in AUDIO_SUFFIXES and not path.is_dir())
    if keep:
        store_of(turns)
    if Path(transcript).is_dir():
        from pydiar.cli._failures import exit_on
        from pydiar.words.folders import Attributions

        if recording is not None or is_audio:
            raise click.UsageError("--recording and audio go with one transcript, not a folder")
        with shown_notes():
            (job := Attributions(transcript, turns, output, offset, keep)).write(format)
        return exit_on(job.batch.failures)
    format = transcript_format(output, format, as_text=output is None)
    if output is not None:
        check_output(output, "transcript", [transcript, path])
    if is_audio:
        from pydiar.api import diarize

        turns = diarize(turns)
    with shown_notes():
        result = attribute(transcript, turns, recording=recording, offset=offset, keep=keep)
    if output is None:
        print_text([result.to_text(format)])
    else:
        result.write(output, format)
