import json
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import click

from pydiar.cli import _options
from pydiar.cli._options import PATH

if TYPE_CHECKING:
    from pydiar import Stream, Turn


@click.command("live")
@click.argument("where", metavar="SOURCE")
@click.option(
    "--latency",
    type=float,
    default=2,
    metavar="S",
    help="The longest that speech waits for its speaker, from 0.5 s.  [default: 2]",
)
@click.option("--store", metavar="FOLDER", type=PATH, help="Recognise this store's people.")
@click.option("--json", "as_json", is_flag=True, help="Print lines of JSON, not of RTTM.")
@click.option("--recording", metavar="ID", help="Its id.  [default: the file's name, or live]")
@click.option("--add", is_flag=True, help="At the end, diarize it offline and add it to the store.")
@click.option(
    "--offline", metavar="FILE", type=PATH, help="At the end, diarize it offline into this file."
)
@click.option("--speakers", metavar="N", type=int, help="The most who speak.")
@click.option("--input-format", metavar="NAME", help="FFmpeg's name for it, such as alsa or mulaw.")
@click.option(
    "--rate",
    metavar="HZ",
    type=click.IntRange(1),
    help="That of raw samples, which are 16-bit unless --input-format differs, or of a device.",
)
@click.option("--channels", metavar="N", type=click.IntRange(1), help="Of the same.")
@click.option(
    "--wait",
    metavar="S",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=10,
    help="A file or an address has ended after so long without new data.  [default: 10]",
)
@_options.embedding
def command(
    where: str,
    latency: float,
    as_json: bool,
    recording: str | None,
    add: bool,
    offline: str | None,
    speakers: int | None,
    input_format: str | None,
    rate: int | None,
    channels: int | None,
    wait: float,
    **options: Any,
) -> None:
    """Print who is speaking, as the audio arrives.

    SOURCE is - for standard input, a file that may still grow, or an address or a device that
    FFmpeg can open.
    """
    from pydiar._utils.blas import blas_threads
    from pydiar.errors import InputError
    from pydiar.io.exports import check_export
    from pydiar.io.folders import safe_id
    from pydiar.store import database
    from pydiar.streaming.sources import Source
    from pydiar.streaming.stream import Stream

    if add and not options["store"]:
        raise click.UsageError("--add needs --store.")
    if where == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("- stands for standard input, but nothing is piped in.")
    source = Source(where, wait, input_format, rate, channels)
    recording = safe_id(recording or (source.path.stem if source.path else "live"))
    if offline:
        inputs = [Path(one) for one in (source.path, options["model"]) if one]
        check_export(offline, None, [recording], inputs)
    options = {name: value for name, value in options.items() if value is not None}
    if speakers is not None:
        options["speakers"] = 1, speakers
    own: dict[str, Any] = options | {"latency": latency, "keep_audio": bool(add or offline)}
    if add and not database.exists(Path(options["store"]).expanduser()):
        del own["store"]  # This recording will be its first.

    stream, failure, started = Stream(**own), None, False  # Refuses bad options at once.
    with _stopping() as stop, blas_threads(1):
        try:
            for samples, own_rate in source.blocks(stop):
                if not started:
                    stream, started = Stream(own_rate, **own), True
                _print(stream.feed(samples), stream, recording, as_json)
        except InputError as error:
            failure = error
        _print(stream.close(), stream, recording, as_json)
    if started and (add or offline):
        _keep(stream, recording, offline, add, options)
    if failure:
        raise failure
    if stop.is_set():
        raise KeyboardInterrupt


@contextmanager
def _stopping() -> Iterator[Event]:
    """The first Ctrl-C only sets the event, so that no piece is left half done."""
    stop = Event()

    def handle(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _print(turns: Sequence["Turn"], stream: "Stream", recording: str, as_json: bool) -> None:
    from pydiar.io.output import print_text
    from pydiar.io.rttm import rttm_lines

    if as_json:
        timed = [(one.time, "recognition", one._asdict()) for one in stream.events]
        timed += [(one.start, "turn", one._asdict()) for one in turns]
        print_text(
            json.dumps({"type": kind, "recording": recording, **fields}, ensure_ascii=False) + "\n"
            for _, kind, fields in sorted(timed, key=lambda line: line[:2])
        )
    else:
        for time, speaker, person, _ in stream.events:
            click.echo(f"From {time:.2f} s, {speaker} is {person or 'unknown again'}.", err=True)
        if turns:
            print_text(rttm_lines({recording: turns}))
    stream.events.clear()


def _keep(
    stream: "Stream", recording: str, offline: str | None, add: bool, options: dict[str, Any]
) -> None:
    from pydiar.api import link

    result = stream.diarization(recording)
    try:
        if add:
            for result in link(result, only_new=True, **options).values():  # noqa: B020
                click.echo(f"Added {result.recording} to the store.", err=True)
    finally:
        if offline:
            result.write(offline)
