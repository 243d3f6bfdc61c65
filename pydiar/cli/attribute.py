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
def command(
    transcript: str, turns: str, output: str | None, format: str | None, recording: str | None
) -> None:
    """Put speakers on a Whisper JSON, SRT or VTT transcript."""
    from pathlib import Path

    from pydiar.io.folders import AUDIO_SUFFIXES
    from pydiar.io.output import check_output, print_text
    from pydiar.transcripts.attribution import attribute, named_by
    from pydiar.transcripts.transcript import transcript_format

    format = transcript_format(output, format)
    if output is not None:
        check_output(output, [transcript, turns])
    if Path(turns).is_dir():
        from pydiar.store import Store

        store = Store(turns)  # Even if it holds one recording, that may be another transcript's.
        result = attribute(transcript, store, recording=recording or named_by(transcript, store))
    elif Path(turns).suffix.lower() in AUDIO_SUFFIXES:
        from pydiar.api import diarize

        result = attribute(transcript, diarize(turns), recording=recording)
    else:
        result = attribute(transcript, turns, recording=recording)
    if output is None:
        print_text([result.to_text(format)])
    else:
        result.write(output, format)
