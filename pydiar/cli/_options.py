"""Options that several commands share."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from pydiar.cli._streams import STREAM_OPTIONS

Function = TypeVar("Function", bound=Callable[..., Any])

PATH = click.Path(readable=False)
"""Left for the library to check, whose messages are the same in Python and here."""


class _Audio(click.Path):
    """A path, or `-` for the bytes on standard input."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value != "-":
            return super().convert(value, param, ctx)
        from pydiar.io.sources import as_file

        if sys.stdin is None or sys.stdin.isatty():
            self.fail("- stands for standard input, but nothing is piped in", param, ctx)
        return as_file(sys.stdin.buffer)


AUDIO = _Audio(readable=False)


def _bound_blas(_context: click.Context, _option: click.Parameter, jobs: int | None) -> int | None:
    """BLAS starts its threads as it loads, so it must be told before NumPy is imported."""
    if jobs is not None:
        for library in "OPENBLAS_NUM", "MKL_NUM", "OMP_NUM", "VECLIB_MAXIMUM":
            os.environ[f"{library}_THREADS"] = str(jobs)
    return jobs


def _count_or_range(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> int | tuple[int, int] | None:
    if text is None:
        return None
    if match := re.fullmatch(r"\s*(\d{1,9})\s*(?:[-\u2013]\s*(\d{1,9})\s*)?", text):
        least, most = int(match[1]), int(match[2] or match[1])
        if 1 <= least <= most:
            return (least, most) if match[2] else least
    raise click.BadParameter(f"{text!r} is neither a count such as 4 nor a range such as 2-6")


def _dash_is_none(
    _context: click.Context, _option: click.Parameter, path: str | None
) -> str | None:
    return None if path == "-" else path


output = click.option(
    "-o",
    "--output",
    type=PATH,
    callback=_dash_is_none,
    help="Where to write. The suffix picks the format.  [default: standard output]",
)
jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    callback=_bound_blas,
    help="The most threads to use.  [default: every usable core]",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
transcript_format = click.option(
    "--format", metavar="NAME", help="json, srt, vtt, txt, md or docx.  [default: txt]"
)
audio_track = click.option(
    "--audio-track",
    type=int,
    metavar="N",
    help="Read only this audio track, counted from 1.  [default: all but dubs and commentary]",
)

store = click.option(
    "--store", metavar="FOLDER", type=PATH, required=True, help="As given to `pydiar link`."
)

_MODEL = (
    click.option(
        "--preset", metavar="NAME", help="fast, neural or paper.  [default: a store's own, or fast]"
    ),
    click.option("--model", type=PATH, help="A model from `pydiar fit` or `pydiar train`."),
    click.option(
        "--embedder",
        metavar="ONNX",
        help="The neural preset's speaker model: a file, a folder or a hub name.",
    ),
    click.option(
        "--provider",
        metavar="NAME",
        help="Where the neural preset's networks run, such as cuda.  [default: cpu]",
    ),
)
_DIARIZING = (
    click.argument("inputs", metavar="AUDIO_OR_FOLDER...", nargs=-1, type=AUDIO),
    output,
    click.option(
        "--format",
        metavar="NAME",
        help="rttm, json, csv, audacity, textgrid, lhotse or kaldi.  [default: rttm]",
    ),
    click.option(
        "--speakers",
        metavar="N|N-M",
        callback=_count_or_range,
        help="How many speak in each recording, such as 4 or 2-6.",
    ),
    click.option("--speech", metavar="RTTM", type=PATH, help="Speech regions, if you have them."),
    audio_track,
    *_MODEL,
    *STREAM_OPTIONS,
    jobs,
    scheduler,
)


def diarizing(function: Function) -> Function:
    """The inputs and options of `diarize` and `link`."""
    return _with(_DIARIZING, function)


def embedding(function: Function) -> Function:
    """The options that decide how embeddings are taken."""
    return _with(_MODEL, function)


def _with(options: Sequence[Callable[[Any], Any]], function: Function) -> Function:
    for option in reversed(options):
        function = option(function)
    return function
